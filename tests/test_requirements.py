"""The pinned requirements, as pip reads them on other machines."""

from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

FOLDER = Path(__file__).parents[1] / "requirements"


def pins(name: str, **machine: str) -> dict[str, Version]:
    listed = [Requirement(line) for line in (FOLDER / name).read_text().splitlines() if not line.startswith("#")]
    chosen = [each for each in listed if not each.marker or each.marker.evaluate(machine)]
    assert len({each.name for each in chosen}) == len(chosen)
    return {each.name: Version(next(iter(each.specifier)).version) for each in chosen}


def test_an_intel_mac_gets_the_same_packages_in_versions_that_have_a_wheel_for_it():
    intel, arm = (pins("base.txt", sys_platform="darwin", platform_machine=each) for each in ("x86_64", "arm64"))
    assert intel.keys() == arm.keys()
    assert intel["onnxruntime"] < Version("1.24") <= arm["onnxruntime"] and intel["cryptography"] < Version("49")


@pytest.mark.parametrize("name", ["airflow.txt", "dev.txt"])
def test_gensim_is_left_out_where_it_has_no_wheel(name):
    assert pins(name, python_version="3.13").keys() - pins(name, python_version="3.14").keys() == {"gensim"}
