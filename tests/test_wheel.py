"""The wheel holds all that it needs, and runs away from the checkout."""

import ast
import json
import os
import subprocess
import sys
from importlib.metadata import Distribution, packages_distributions
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PLACES = {"ctreg": ".", "extractor": ".", **dict.fromkeys(["schemas", "sql", "corpus", "dags"], "extractor")}


@pytest.fixture(scope="module")
def installed(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    with ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_it_holds_every_file_and_the_licence(installed):
    wanted = [
        installed / place / file.relative_to(ROOT)
        for name, place in PLACES.items()
        for file in (ROOT / name).rglob("[!.]*.*")
        if file.suffix != ".pyc"
    ]
    assert installed / "ctreg" / "py.typed" in wanted
    assert [file for file in wanted if not file.exists()] == []
    assert "Apache License" in next(installed.glob("*.dist-info/licenses/LICENSE")).read_text()


def test_it_declares_every_library_that_it_imports(installed):
    requirements = map(Requirement, Distribution.at(next(installed.glob("*.dist-info"))).requires)
    declared = {
        canonicalize_name(each.name)
        for each in requirements
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("train", "airflow"))
    }
    imported = set()
    for file in installed.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    # Airflow's own package is an empty one that requires its parts.
    libraries = imported - sys.stdlib_module_names - {"ctreg", "extractor", "airflow"}
    assert [
        name for name in libraries if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    ] == []


def test_it_extracts_and_loads_its_samples_away_from_the_checkout(installed, postgres, tmp_path):
    def ctreg(*arguments: str, given: str = "") -> str:
        # Without `site`, the editable install does not put the checkout on the path.
        path = os.pathsep.join([str(installed), *(each for each in sys.path if each.endswith("site-packages"))])
        command = [sys.executable, "-S", "-m", "ctreg", *arguments]
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "input": given, "encoding": "utf-8"}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    record = json.loads(ctreg("extract", "-", given="右肺上叶肿块，约42mm，考虑肺癌。"))
    assert record["stage"]["t"] == "T2b"
    assert ctreg("samples", postgres.fresh_database("source")) == "Loaded the sample reports.\n"
