"""Editing a sheet: what follows from a change, and what is refused."""

import json
import unicodedata
from pathlib import Path

import pytest

from extractor.errors import InputError
from extractor.guidelines.derivation import record_of_sheet
from extractor.records.sheet import Sheet
from extractor.registry.corrections import StoredText
from extractor.resources import REGRESSION_SET, schema
from extractor.review.editing import disputed, edit_row, merged, with_rows_of
from extractor.review.entities import Tagging
from extractor.review.fields import fields_of
from extractor.review.suggestions import suggested_values
from extractor.review.wording import TAGS, WORDING
from extractor.source.report import Report

SPREAD = (
    "CT chest. There is a 25 mm mass in the right upper lobe, consistent with lung cancer. "
    "A 9 mm nodule in the left lower lobe is a metastasis. No enlarged lymph nodes."
)
SCREEN = "Low-dose CT chest for lung cancer screening. There is a 5 mm solid nodule in the right upper lobe."
INCIDENTAL = "CT chest. There is a 5 mm solid nodule in the right upper lobe."


def sheet_of(pipeline, text: str) -> Sheet:
    return Sheet.of(pipeline.facts(next(pipeline.tag([Report("r", text)]))))


def edited(pipeline, text, *edits):
    sheet = sheet_of(pipeline, text)
    for part, at, changes in edits:
        edit_row(sheet, part, None if at is None else sheet.rows(part)[at].model_dump(mode="json"), changes, len(text))
    return record_of_sheet(sheet, Report("r", ""), 8)


def test_a_sheet_that_nobody_changed_gives_the_extractors_record(pipeline):
    files = sorted(Path(REGRESSION_SET).glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()[::3]]
    reports = [
        Report(str(number), unicodedata.normalize("NFD", row["text"]), indication=row.get("indication"))
        for number, row in enumerate(rows)
    ]
    assert len(reports) > 10
    for reading, record in zip(pipeline.tag(reports), pipeline.extract(reports), strict=True):
        read = Sheet.of(pipeline.facts(reading))
        if record.status == "ok":
            sheet = Sheet.model_validate_json(with_rows_of(record, read).model_dump_json())
            derived = record_of_sheet(sheet, reading.report, None)
            assert derived.unrated().model_dump() == record.unrated().model_dump() | {"language": None}
            assert disputed(read, sheet) == []
            for field in (field for part in WORDING["parts"] for field in fields_of(part) if field.name == "context"):
                assert set(sheet.exam[0].context) <= set(field.choices)


@pytest.mark.parametrize(
    ("edits", "tnm", "lung"),
    [
        ([], "T1c N0 M1a", ["present"]),
        ([("lesions", 1, None)], "T1c N0 M0", []),
        ([("lesions", 1, {"lobe": "RLL"})], "T4 N0 M0", ["present"]),
        ([("lesions", 1, {"lobe": "RUL", "suspicion": "satellite"})], "T3 N0 M0", []),
        ([("lesions", 1, {"suspicion": "benign"})], "T1c N0 M0", []),
        ([("lesions", 1, {"suspicion_assertion": "possible"})], "T1c N0 M0", ["possible"]),
        ([("lesions", 1, {"evidence": [[0, 2]]}), ("lesions", 1, None)], "T1c N0 M0", []),
        ([("metastases", 0, None)], "T1c N0 M0", []),
        ([("metastases", 0, {"assertion": "possible"})], "T1c N0 M0", ["possible"]),
        ([("metastases", 0, {"site": "liver", "number": "single"})], "T1c N0 M1b", []),
        ([("spread", 0, None)], "T1c N0 M0", []),
        ([("nodes", None, {"region": "hilar", "side": "left", "evidence": [[0, 2]]})], "T1c N3 M1a", ["present"]),
        (
            [("lesions", 0, {"long_mm": None}), ("stated", None, {"value": "T3", "evidence": [[0, 2]]})],
            "T3 N0 M1a",
            ["present"],
        ),
    ],
)
def test_the_stage_and_the_lung_metastasis_follow_a_change(pipeline, edits, tnm, lung):
    record = edited(pipeline, SPREAD, *edits)
    assert f"{record.stage.t} {record.stage.n} {record.stage.m}" == tnm
    assert [row.assertion for row in record.metastases if row.site == "lung"] == lung


@pytest.mark.parametrize("written", [47, "47", "47mm", "47.0 MM", "4,7 cm", "４７毫米", "4.7厘米", "47 milímetros"])
def test_a_size_is_taken_as_a_report_writes_it(pipeline, written):
    assert edited(pipeline, SPREAD, ("lesions", 0, {"long_mm": written})).lesions[0].long_mm == 47


@pytest.mark.parametrize(
    ("stations", "place", "n"),
    [
        (["4l"], ("mediastinal", "left"), "N3"),
        (["4"], ("mediastinal", "right"), "N2"),
        (["4R", "2L"], ("mediastinal", "bilateral"), "N3"),
        (["5"], ("mediastinal", None), "N3"),
        (["7"], ("subcarinal", None), "N2"),
        (["1R"], ("supraclavicular", "right"), "N3"),
    ],
)
def test_a_nodes_place_follows_its_stations(pipeline, stations, place, n):
    added = ("nodes", None, {"stations": ["10R"], "evidence": [[0, 2]]})
    record = edited(pipeline, SPREAD, added, ("nodes", 0, {"stations": stations}))
    assert ((record.nodes[0].region, record.nodes[0].side), record.stage.n) == (place, n)


@pytest.mark.parametrize(
    ("part", "words", "values"),
    [
        ("nodes", "a 4L node of 1.8 x 1.2 cm", ["mediastinal", "left", 12, ["4L"]]),
        ("nodes", "the right lower paratracheal node", ["mediastinal", "right", ["4R"]]),
        ("nodes", "the left hilar node of 11 mm", ["hilar", "left", 11]),
        ("nodes", "隆突下淋巴结，短径12mm", ["subcarinal", 12, ["7"]]),
        ("nodes", "the nodes at 4R and 7", []),
        ("lesions", "nódulo sólido de 9 x 7 mm en el lóbulo inferior izquierdo", ["left", "LLL", "solid", 9, 7]),
        ("lesions", "右肺上叶磨玻璃结节", ["right", "RUL", "ground_glass"]),
        ("findings", "there is a left pleural effusion", ["left", "pleural_effusion"]),
        ("metastases", "a spot in the liver", ["liver"]),
    ],
)
def test_a_new_rows_form_is_filled_from_its_words(pipeline, part, words, values):
    tagging = Tagging(StoredText(Report("r", words), ""), pipeline, None)
    assert sorted(suggested_values(tagging, part, (0, len(words))).values(), key=str) == sorted(
        [float(each) if isinstance(each, int) else each for each in values], key=str
    )


def test_the_screening_categories_follow_a_change(pipeline):
    assert edited(pipeline, SCREEN).lung_rads.category == "2"
    assert edited(pipeline, SCREEN, ("lesions", 0, {"long_mm": 9})).lung_rads.category == "4A"
    stated = edited(pipeline, SCREEN, ("stated", None, {"value": "3S", "evidence": [[0, 3]]})).lung_rads
    assert (stated.category, stated.s_modifier, stated.source) == ("3", True, "stated")
    unscreened = edited(pipeline, SCREEN, ("exam", 0, {"indication": "neither"}), ("lesions", 0, {"long_mm": 7}))
    assert (unscreened.lung_rads, unscreened.fleischner.rule) == (None, "solid_single_from_6_mm")
    assert edited(pipeline, INCIDENTAL, ("exam", 0, {"indication": "screening"})).lung_rads.category == "2"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("lesions", 0, {"long_mm": "nan"}), "above 0"),
        (("lesions", 0, {"solid_mm": -1}), "above 0"),
        (("lesions", 0, {"long_mm": "3 x 2 cm"}), "Long axis, mm takes one number"),
        (("lesions", 0, {"long_mm": "3 inches"}), "such as 47, 47 mm"),
        (("lesions", 0, {"volume_mm3": "1,200"}), "takes one number"),
        (("nodes", None, {"region": None, "evidence": [[0, 2]]}), "Region needs an answer"),
        (("nodes", None, {"region": "hilar", "stations": ["4L"]}), "4L is mediastinal, not hilar"),
        (("nodes", None, {"side": "right", "stations": ["4L"]}), "4L is on the left"),
        (("nodes", None, {"side": "right", "stations": ["5"]}), "5 is on the left"),
        (("nodes", None, {"side": "left", "stations": ["4L", "4R"]}), "on both sides"),
        (("nodes", None, {"side": "left", "stations": ["7"]}), "7 has no side"),
        (("nodes", None, {"stations": ["7", "4R"]}), "different regions"),
        (("lesions", 0, {"side": "left"}), "not on that side"),
        (("lesions", 0, {"traits": ["右肺"]}), "short English code"),
        (("lesions", 0, {"evidence": [[5, 9999]]}), "needs evidence"),
        (("findings", None, {"finding": "emphysema"}), "needs evidence"),
        (("metastases", 0, {"assertion": "absent"}), "one of present, probable, possible"),
        (("metastases", None, {"site": "lung", "evidence": [[0, 2]]}), "already such a metastasis"),
        (("nodes", None, {"region": "hilar", "stations": ["40"], "evidence": [[0, 2]]}), "as 4R"),
        (("recommendations", None, {"action": "ct", "latest": "3"}), "needs its unit"),
        (("recommendations", None, {"action": "ct", "latest": "1.5", "unit": "months"}), "a whole number"),
        (("stated", None, {"value": "T9", "evidence": [[0, 2]]}), "must be one of"),
        (("exam", 0, None), "neither added nor removed"),
    ],
)
def test_a_bad_value_is_named(pipeline, edit, message):
    with pytest.raises(InputError, match=message):
        edited(pipeline, SPREAD, edit)


def test_a_change_of_entities_neither_brings_back_a_removed_row_nor_doubles_an_added_one(pipeline):
    after = sheet_of(pipeline, SPREAD)
    before = after.model_copy(deep=True)
    before.lesions[0].long_mm, before.spread, before.metastases = 52, [], []
    own = before.model_copy(deep=True)
    added = before.lesions.pop().model_copy(update={"long_mm": 8, "lobe": "RLL", "side": "right"})
    own.lesions = [added]
    sheet = merged(before, after, own)
    assert (sheet.lesions, [each.lobe for each in sheet.spread]) == ([added], ["RLL"])


def test_every_tag_and_part_has_its_words():
    assert (set(TAGS), set(WORDING["parts"])) == (set(schema("labels")["tags"]), set(Sheet.model_fields))
