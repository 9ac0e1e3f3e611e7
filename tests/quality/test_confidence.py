import math
from pathlib import Path

import pytest

from extractor.labelled.fact_scoring import read_labelled, rows_right
from extractor.quality.confidence import rate_report
from extractor.quality.report_signs import Sign
from extractor.records.record import Record
from extractor.source.report import Report

WEIGHTS = {"unstaged": {"any": 0.01, "great": 0.5, "slight": 0.02}}


def rated(*reasons):
    record = Record(report_id="r")
    rate_report(record, [Sign(reason, 1.0, [(at, at + 1)]) for at, reason in enumerate(reasons)], WEIGHTS)
    return record


def test_the_reasons_are_the_signs_that_make_the_risk():
    record = rated("slight", "unknown", "great")
    assert record.risk == pytest.approx(1 - math.exp(-0.53), abs=0.001)
    assert (record.needs_review, record.review_reasons, record.review_evidence) == (
        True,
        ["great"],
        {"great": [(2, 3)]},
    )


def test_a_small_risk_needs_no_review_unless_a_cancer_may_be_hidden():
    assert not rated("slight").needs_review
    assert rated("slight", "cancer_unsure").review_reasons == ["cancer_unsure"]


def test_a_reason_points_into_the_text_as_it_came_in(pipeline):
    text = "<p>CT chest.</p><p>4 cm RUL mass, consistent with lung cancer. No adenopathy.</p><p>Stage T4 N0 M0.</p>"
    (record,) = pipeline.extract([Report("r", text)])
    assert [text[start:end] for start, end in record.review_evidence["stated_stage_differs"]] == ["T4 N0 M0"]


def test_sure_rows_are_right_more_often_than_the_rest(pipeline):
    files = (Path(__file__).parents[2] / "benchmarks" / "reports").glob("*.jsonl")
    labelled = [each for file in files for each in read_labelled(file)]
    records = pipeline.extract(each.report for each in labelled)
    rows = [pair for each, record in zip(labelled, records, strict=True) for pair in rows_right(each.gold, record)]
    sure, unsure = ([right for row, right in rows if (row.confidence >= 0.95) == high] for high in (True, False))
    assert len(sure) > 0.6 * len(rows)
    assert sum(sure) / len(sure) > 0.975 > 0.95 > sum(unsure) / len(unsure)
