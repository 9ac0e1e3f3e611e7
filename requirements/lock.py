"""Writes base.txt, airflow.txt and dev.txt: the installed version of everything that pyproject.toml needs."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

FOLDER = Path(__file__).parent
# The last versions that have a wheel for Intel Macs.
ON_INTEL_MACS = {"cryptography": "48.0.1", "onnxruntime": "1.23.2"}


def pins(wanted: list[str]) -> list[str]:
    versions = {}
    seen = set()
    waiting = [Requirement(line) for line in wanted]
    markers = {canonicalize_name(each.name): each.marker for each in waiting if each.marker}
    while waiting:
        requirement = waiting.pop()
        if requirement in seen:
            continue
        seen.add(requirement)
        installed = distribution(requirement.name)
        # Without a local part such as +cpu, which only one index has.
        versions[canonicalize_name(requirement.name)] = Version(installed.version).public
        for needed in map(Requirement, installed.requires or []):
            if not needed.marker or any(
                needed.marker.evaluate({"extra": extra}) for extra in ("", *requirement.extras)
            ):
                waiting.append(needed)
    return [line for name, version in sorted(versions.items()) for line in pinned(name, version, markers.get(name))]


def pinned(name: str, version: str, marker: Marker | None) -> list[str]:
    if name in ON_INTEL_MACS:
        return [
            f'{name}=={version}; sys_platform != "darwin" or platform_machine != "x86_64"',
            f'{name}=={ON_INTEL_MACS[name]}; sys_platform == "darwin" and platform_machine == "x86_64"',
        ]
    return [f"{name}=={version}" + f"; {marker}" * bool(marker)]


def main() -> None:
    project = tomllib.loads((FOLDER.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    base, extras = project["dependencies"], project["optional-dependencies"]
    airflow = [*base, *extras["train"], *extras["airflow"]]  # one of the DAGs trains
    for name, wanted in {"base": base, "airflow": airflow, "dev": [*airflow, *extras["dev"]]}.items():
        (FOLDER / f"{name}.txt").write_text("\n".join(["# Written by `make lock`.", *pins(wanted), ""]))


if __name__ == "__main__":
    main()
