"""A model that release 0.1.0 retrained still loads, tags and gives facts."""

import json

import pytest

from extractor.tagging.folder import version
from tests.site import ctreg

TEXT = "CT chest. There is a 25 mm mass in the left lower lobe."


@pytest.fixture
def answer(release, tmp_path):
    def answer(command: str) -> dict:
        (tmp_path / "r1.txt").write_text(TEXT)
        done = ctreg(command, str(tmp_path / "r1.txt"), "--model", str(release / "model"))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return answer


def test_it_keeps_the_version_under_which_registries_store_it(release):
    assert version(release / "model") == "cc8fda035a3d"


def test_both_of_its_heads_tag(answer):
    found = {(each["label"], TEXT[slice(*each["spans"][0])]) for each in answer("tag")["entities"]}
    assert found >= {("Mass", "mass"), ("Size", "25 mm"), ("Location", "left lower lobe"), ("Measure", "25 mm")}


def test_it_gives_facts(answer):
    assert [(each["lobe"], each["long_mm"]) for each in answer("extract")["lesions"]] == [("LLL", 25)]


def test_its_weights_load_into_the_present_network(release):
    from safetensors.torch import load_file

    from extractor.tagging.network import Network

    stored, loaded = load_file(release / "model" / "weights.safetensors"), Network.load(release / "model").state_dict()
    assert stored and all(loaded[name].equal(weights.float()) for name, weights in stored.items())
