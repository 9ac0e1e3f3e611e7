import json
import subprocess
import sys
from pathlib import Path

import pytest

from extractor.errors import InputError
from extractor.labelled.fact_scoring import Matches, mark, read_labelled, score_reports
from extractor.records.record import Record
from extractor.resources import REGRESSION_SET
from extractor.runtime.pipeline import Pipeline
from tests.site import lesion, stage

EFFUSION = {"finding": "pleural_effusion", "assertion": "present"}
HILAR = {"region": "hilar", "assertion": "present"}
NODULE = {"side": "right", "lobe": "RUL", "long_mm": 8}


def record(**lists) -> Record:
    rows = {name: [{"evidence": [(0, 1)], **row} for row in rows] for name, rows in lists.items()}
    return Record(report_id="r1", **rows)


@pytest.mark.parametrize(
    ("name", "gold", "found", "expected"),
    [
        ("lesions", [NODULE, NODULE], [NODULE], Matches(1, 1, 0)),
        ("lesions", [NODULE], [NODULE | {"long_mm": 9}], Matches(0, 1, 1)),
        ("lesions", [NODULE | {"optional": True}], [], Matches()),
        ("lesions", [NODULE | {"optional": True}], [NODULE, NODULE], Matches(0, 0, 1)),
        ("findings", [EFFUSION | {"side": "bilateral"}], [EFFUSION | {"side": "left"}], Matches(1, 1, 0)),
        ("findings", [EFFUSION], [EFFUSION | {"assertion": "absent"}], Matches(0, 1, 0)),
        ("findings", [EFFUSION], [EFFUSION | {"assertion": "possible"}], Matches(1, 0, 0)),
        ("findings", [{"finding": "emphysema", "side": "left"}], [EFFUSION | {"finding": "emphysema"}], Matches(1)),
        ("findings", [{"finding": "pneumothorax"}], [], Matches()),
        ("nodes", [HILAR | {"side": "left"}], [HILAR | {"side": "left"}, HILAR], Matches(1, 0, 0)),
        ("nodes", [HILAR | {"side": "left"}, HILAR], [HILAR | {"side": "right"}], Matches(0, 1, 1)),
        ("metastases", [{"site": "bone"}], [{"site": "liver", "assertion": "probable"}], Matches(0, 1, 1)),
    ],
)
def test_rows_match_as_facts(name, gold, found, expected):
    assert mark({name: gold}, record(**{name: found})).facts == expected


def test_a_list_that_the_gold_leaves_out_is_not_scored():
    assert mark({"nodes": []}, Record(report_id="r1", lesions=[lesion()])).facts == Matches()


def test_the_stage_is_scored_whole_and_by_the_eighth_edition():
    staged = Record(report_id="r1", stage=stage("IIB", edition=9, n="N2a"), other_edition_stage=stage("IIIA", n="N2"))
    golds = [{"t": ["T2a", "T2b"], "n": n, "m": "M0"} for n in ("N2", "N2a")] + [{"t": "T2a"}, None]
    assert [mark({"stage": gold}, staged).tnm_is_right for gold in golds] == [True, False, None, None]


@pytest.mark.parametrize("line", ["MARKER", '{"text": "MARKER"}', '{"gold": {"lesions": [{"long_mm": "MARKER"}]}}'])
def test_a_bad_line_is_named_and_not_quoted(tmp_path, line):
    (path := tmp_path / "labelled.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match="line 2") as caught:
        read_labelled(path)
    assert "MARKER" not in str(caught.value)


def test_the_figures_agree_with_the_reference_scorer(dev_data, tmp_path):
    pipeline = Pipeline(edition=8)
    paths = [*REGRESSION_SET.glob("*.jsonl"), *dev_data.glob("*.jsonl")]
    scores = score_reports(pipeline, paths)
    for path in paths:
        records = pipeline.extract(each.report for each in read_labelled(path))
        (output := tmp_path / "records.jsonl").write_text("\n".join(map(Record.model_dump_json, records)), "utf-8")
        command = [sys.executable, dev_data.parents[1] / "score.py", path, output, "--json"]
        theirs, ours = json.loads(subprocess.check_output(command)), scores[str(path)]
        for name in ("fact", "lesion"):
            counts = [ours[f"{name}s_{outcome}"] for outcome in ("right", "missed", "extra")]
            figure = [round(ours[f"{name}_f1"], 4), *counts] if any(counts) else []
            assert figure == list(theirs.get(f"{name}s_f1", {}).values())
        joint = {"value": round(ours["tnm_joint"], 4), "of": ours["stages"]} if ours["stages"] else None
        assert joint == theirs.get("tnm_joint")
    assert scores["all"]["facts_right"] == sum(scores[str(path)]["facts_right"] for path in paths)


def test_the_manuals_example_is_all_right(pipeline, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "gold.md").read_text(encoding="utf-8")
    (file := tmp_path / "gold.jsonl").write_text(manual.split("```")[1].removeprefix("json").replace("\n", ""))
    figures = score_reports(pipeline, [file])["all"]
    assert (figures["facts_right"], figures["fact_f1"], figures["tnm_joint"]) == (2, 1, 1)
