"""Which edits of rows become labels for the linker, judged by the rows that the labels give."""

import pytest

from extractor.records.rows import Finding
from extractor.retraining.material import Accepted
from extractor.retraining.rehearsal import Rehearsal
from extractor.retraining.row_lessons import Search
from extractor.source.report import Report

NODULE = "CT chest. There is a 14 mm nodule in the right upper lobe."


@pytest.fixture(scope="module")
def edited(pipeline):
    """The facts that the labels give once a text's record is edited, or None where there is no lesson."""
    rehearsal = Rehearsal()

    def edited(text, edit):
        (reading,) = pipeline.tag([Report("r1", text)])
        edit(record := pipeline.interpret(reading))
        search = Search(Accepted(reading, record), rehearsal, pipeline.lexicon(reading.language))
        return search.read(search.explain())[0] if any(each.labels for each in search.lessons()) else None

    return edited


def change(part, at=0, **values):
    def edit(record):
        rows = getattr(record, part)
        rows[at] = rows[at].model_copy(update=values)

    return edit


def test_a_removed_row_goes_with_all_its_mentions_and_other_rows_stay(edited):
    text = f"{NODULE} There is emphysema.\nImpression: 14 mm right upper lobe nodule."
    facts = edited(text, lambda record: record.lesions.clear())
    assert (facts.lesions, [row.finding for row in facts.findings]) == ([], ["emphysema"])


def test_a_changed_size_takes_the_size_that_says_so(edited):
    facts = edited(f"{NODULE} A 31 mm cyst lies in the liver.", change("lesions", long_mm=31))
    assert [(row.lobe, row.long_mm) for row in facts.lesions] == [("RUL", 31)]


def test_a_changed_lobe_takes_the_place_that_says_so(edited):
    facts = edited(f"{NODULE} The left lower lobe is clear.", change("lesions", side="left", lobe="LLL"))
    assert [(row.lobe, row.long_mm) for row in facts.lesions] == [("LLL", 14)]


@pytest.mark.parametrize("values", [{}, {"long_mm": 16}, {"side": "left", "lobe": "LUL"}, {"lobe": "RLL"}])
def test_what_the_report_has_no_words_for_teaches_nothing(edited, values):
    assert edited(NODULE, change("lesions", **values)) is None


def test_a_changed_assertion_is_learnt_where_cleaning_moves_the_offsets(edited):
    text = f"CT chest.{' ' * 60}There is a left pleural effusion."
    assert [row.assertion for row in edited(text, change("findings", assertion="possible")).findings] == ["possible"]


def test_an_added_row_is_learnt_only_with_evidence(edited):
    text = "CT chest. There is no emphysema."

    def add(*evidence):
        return lambda record: record.findings.append(Finding(finding="emphysema", evidence=list(evidence)))

    assert [row.finding for row in edited(text, add((22, 31))).findings] == ["emphysema"]
    assert edited(text, add()) is None


def test_a_cancer_call_is_removed_and_added(edited):
    def uncall(record):
        change("lesions", suspicion=None, suspicion_assertion=None)(record)
        record.stage = None

    facts = edited(f"{NODULE} It is consistent with lung cancer.", uncall)
    assert [(row.long_mm, row.suspicion) for row in facts.lesions] == [(14, None)]

    def call(record):
        change("lesions", suspicion="primary", suspicion_assertion="present")(record)
        record.stage = object()

    facts = edited(f"{NODULE} Malignancy was discussed.", call)
    assert [(row.long_mm, row.suspicion) for row in facts.lesions] == [(14, "primary")]
