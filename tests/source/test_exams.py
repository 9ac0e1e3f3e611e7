from dataclasses import replace
from datetime import date, datetime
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
    [
        ("It is 9 mm.", "A nodule.\n\nAddendum:\nIt is 9 mm."),
        ("A nodule.\nAddendum: 9 mm.", "A nodule.\nAddendum: 9 mm."),
        ("A nodule.\nIt is 9 mm.", "A nodule.\n\nAddendum:\nIt is 9 mm."),
        ("Findings:\nA nodule.\n\nIMPRESSION: It is 9 mm.", "A nodule.\n\nAddendum:\nIt is 9 mm."),
        ("诊断意见：\n位于左肺。", "A nodule.\n\nAddendum:\n位于左肺。"),
        (" ", "A nodule."),
    ],
)
def test_an_addendum_joins_its_report_without_repeating_it(addendum, read):
    placed = place_in_exams(exam("final", "addendum", texts=["A nodule.", addendum]))
    assert [one.report.text for one in placed if not one.set_aside] == [read]


MASS = "CT chest. There is a 42 mm mass in the right upper lobe, consistent with lung cancer."
AMENDMENT = "The mass is in the left upper lobe."


def parts(reports, **options) -> list[str | None]:
    found = {placed.report.report_id: placed.set_aside for placed in place_in_exams(reports, **options)}
    return [found[report.report_id] for report in reports]


def changed(reports, **values) -> list[Report]:
    """Each keyword has a value for each report."""
    return [replace(each, **dict(zip(values, own))) for each, *own in zip(reports, *values.values(), strict=True)]  # noqa: B905


@pytest.mark.parametrize("status", ["final", "addendum", "cancelled"])
@pytest.mark.parametrize(
    "shared",
    [
        {"patient_id": ["p", "q"]},
        {"patient_id": ["p", "p"], "accession": ["0", "0"], "exam_date": [date(2023, 1, 1), date(2024, 1, 1)]},
        {"accession": ["UNK", "UNK"]},
        {"procedure": ["CT CHEST", "CT ABDOMEN"]},
    ],
)
def test_a_shared_accession_does_not_make_one_exam(status, shared):
    reports = changed(exam("final", status, texts=[MASS, MASS]), **shared)
    assert parts(reports) == [None, "cancelled" if status == "cancelled" else None]


def test_an_addendum_without_a_patient_joins_only_where_it_is_plain_whose_it_is():
    reports = changed(exam("final", "addendum", "final"), patient_id=["p", None, "q"])
    assert (parts(reports[:2]), parts(reports)) == ([None, "joined"], [None] * 3)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("Results were phoned.", [None, "joined"]),
        ("CT chest. The 42 mm mass was discussed with Dr. Lee at 14:05.", [None, "joined"]),
        ("危急值已电话通知临床。", [None, "joined"]),
        ("Se comunica el resultado por teléfono.", [None, "joined"]),
        ("CT chest. The lungs are clear. Results were phoned.", ["superseded", None]),
        ("Results were phoned. She knows of the 42 mm mass.", [None, "joined"]),
        (f"ADDENDUM: {AMENDMENT}", [None, "joined"]),
        ("CT chest\nLungs: clear\nPleura: normal\nSigned by A. Lee", ["superseded", None]),
        ("Normal study.", ["superseded", None]),
        ("Lung cancer MDT on 5 March.", [None, "joined"]),
        (
            "Comparison with the outside CT is now available: the mass is unchanged, with no new nodule.",
            [None, "joined"],
        ),
        ("The right upper lobe mass measures 24 mm.", [None, "joined"]),
        ("更正：肿块大小应为24mm。", [None, "joined"]),
        ("患者因右肺肿块已转胸外科。", [None, "joined"]),
        ("Corrección: la masa está en el lóbulo superior izquierdo.", [None, "joined"]),
        ("The lungs show a 5 mm nodule.", ["superseded", None]),
        ("Impression: Left lower lobe pneumonia.", ["superseded", None]),
        ("左肺下叶见结节。", ["superseded", None]),
        ("Nódulo de 8 mm en el lóbulo inferior izquierdo.", ["superseded", None]),
    ],
)
def test_only_a_report_supersedes_a_report(later, expected):
    assert parts(exam("final", "final", texts=[MASS, later])) == expected


@pytest.mark.parametrize(
    ("cancelled", "expected"),
    [
        *((text, ["cancelled"] * 3) for text in ("", "Wrong patient.", MASS, MASS.replace("42", "24"), "已作废")),
        *((text, [None, "cancelled", "cancelled"]) for text in (AMENDMENT, "The addendum is withdrawn.")),
        *((text, [None, "joined", "cancelled"]) for text in ("It measures 24 mm.", "Results were phoned.")),
    ],
)
def test_what_a_cancelled_row_takes_with_it(cancelled, expected):
    assert parts(exam("final", "addendum", "cancelled", texts=[MASS, AMENDMENT, cancelled])) == expected


def test_a_final_report_supersedes_its_draft_however_terse():
    assert parts(exam("preliminary", "final", texts=[MASS, "Left lower lobe pneumonia."])) == ["superseded", None]


def test_cancelling_the_final_report_does_not_bring_back_its_draft_or_its_addendum():
    reports = exam("preliminary", "addendum", "cancelled", texts=["A nodule.", AMENDMENT, "A 42 mm mass."])
    assert parts(reports) == ["cancelled"] * 3
