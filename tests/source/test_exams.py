from datetime import datetime
from itertools import permutations

import pytest

from extractor.source.exams import place_in_exams
from extractor.source.report import Report


def exam(*statuses, texts=()) -> list[Report]:
    texts = texts or [f"Text {day}." for day in range(len(statuses))]
    return [
        Report(f"r{9 - day}", text, accession="A", report_status=status, updated_at=datetime(2024, 1, day + 1))
        for day, (status, text) in enumerate(zip(statuses, texts, strict=True))
    ]


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        (["preliminary", "final"], ["superseded", None]),
        (["final", "preliminary"], [None, "superseded"]),
        (["final", None], ["superseded", None]),
        (["preliminary", "addendum", "final"], ["superseded", "joined", None]),
        (["addendum", "addendum"], [None, "joined"]),
        (["final", "addendum", "cancelled"], ["cancelled"] * 3),
        (["cancelled", "final"], ["cancelled", None]),
    ],
)
def test_which_report_gives_the_facts_in_any_order(statuses, expected):
    reports = exam(*statuses)
    for shuffled in permutations(reports):
        found = {placed.report.report_id: placed.set_aside for placed in place_in_exams(shuffled)}
        assert [found[report.report_id] for report in reports] == expected


def test_without_times_the_higher_id_is_the_later():
    reports = [Report(report_id, "Text.", accession="A") for report_id in ("r10", "r9")]
    assert [placed.report.report_id for placed in place_in_exams(reports) if not placed.set_aside] == ["r10"]


@pytest.mark.parametrize(
    ("addendum", "read"),
    [("It is 9 mm.", "A nodule.\n\nAddendum:\nIt is 9 mm."), ("A nodule.\nAdded: 9 mm.", "A nodule.\nAdded: 9 mm.")],
)
def test_an_addendum_joins_its_report_without_repeating_it(addendum, read):
    placed = place_in_exams(exam("final", "addendum", texts=["A nodule.", addendum]))
    assert [one.report.text for one in placed if not one.set_aside] == [read]
