import json

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import ConfigError, InputError

MARKUP = "[[hepato|A]megalia|F]\nvía biliar [intra|A#1] y [extra|A#2][hepática|A#1#2]\n"


def ctreg(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, env={"COLUMNS": "100"}).stdout


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.txt").write_text(MARKUP, "utf-8")
    return tmp_path / "gold.txt"


def test_a_chain_of_conversions_agrees_with_its_start(gold, tmp_path):
    assert "Every entity is kept (4)." in ctreg("convert", gold, "-o", tmp_path / "brat")
    ctreg("convert", tmp_path / "brat", "-o", tmp_path / "copy.jsonl")
    scores = json.loads(ctreg("compare", gold, tmp_path / "copy.jsonl", "--json"))
    assert scores["exact"]["micro"] == {"precision": 1, "recall": 1, "f1": 1, "support": 4}
    assert (scores["documents"], scores["kappa"]["all"]) == (2, 1)


def test_what_conll_loses_is_reported_and_is_what_compare_misses(gold, tmp_path):
    flat = tmp_path / "flat.conll"
    assert ctreg("convert", gold, "-o", flat, "--columns", 1).splitlines()[1:] == [
        "2 of 4 entities (50.0%) cannot be represented:",
        f"  1 overlapping, with no free column (first in {gold}, line 1)",
        f"  1 discontinuous (first in {gold}, line 2)",
    ]
    table = [line.split()[:2] for line in ctreg("compare", gold, flat).splitlines()]
    assert table[1:4] == [["precision", "1.000"], ["recall", "0.500"], ["f1", "0.667"]]
    assert json.loads(ctreg("compare", gold, flat, "--discontinuous", "--json"))["exact"]["micro"]["support"] == 1
    assert json.loads(ctreg("convert", gold, "-o", flat, "--json"))["lost"] == {"discontinuous": 1}


def test_labels_are_not_overwritten(gold, tmp_path):
    for output in (tmp_path, gold):
        with pytest.raises(ConfigError, match="--output"):
            ctreg("convert", gold, "-o", output, "--format", "brat" if output.is_dir() else "conll")
    assert gold.read_text("utf-8") == MARKUP


def test_a_text_that_one_side_lacks_is_not_passed_over_unasked(gold, tmp_path):
    (part := tmp_path / "part.txt").write_text("[[hepato|A]megalia|Big]", "utf-8")
    with pytest.raises(InputError, match=r"gold\.txt, line 2\)\. Add --shared"):
        ctreg("compare", gold, part)
    for option, f1 in (("--kinds", 0.5), ("--no-kinds", 1)):
        assert json.loads(ctreg("compare", gold, part, "--shared", option, "--json"))["exact"]["micro"]["f1"] == f1
