"""Cases and follow-ups from records that the test writes: each rule on both sides of its bound."""

from datetime import date, timedelta

import pytest

from extractor.guidelines.derivation import derive_record
from extractor.history.exam import Exam
from extractor.history.patient import History, history_of
from extractor.history.rulings import Anchor, Decision, Outcome, Outside
from extractor.records.course import Recommendation, Statement
from extractor.records.report_facts import ReportFacts, Stated
from extractor.records.rows import Node
from extractor.source.report import Report
from tests.site import cancer, lesion


def on(day: int) -> date:
    return date(2020, 1, 1) + timedelta(days=day)


def exam(day: int, *lesions, says=(), advises=(), category=None, indication=None, **parts) -> Exam:
    facts = ReportFacts(
        list(lesions), statements=list(says), recommendations=list(advises), context={"full_report"}, **parts
    )
    facts.stated_lung_rads = category and Stated(category, [])
    report = Report(f"r{day}", "", exam_date=on(day))
    return Exam("p", on(day), derive_record(report, "en", facts, "screening" if category else indication, 8))


def placed(lobe: str | None) -> dict:
    return {"side": lesion(lobe).side, "lobe": lobe, "evidence": []}


def said(kind: str, lobe: str | None = None) -> Statement:
    return Statement(kind=kind, **placed(lobe))


def advice(action: str, months: int | None = None, lobe: str | None = None) -> Recommendation:
    return Recommendation(action=action, latest=months, unit=months and "months", **placed(lobe))


def outcome(day: int, result: str, lobe: str | None = None) -> Outcome:
    return Outcome(day, on(day), result, lesion(lobe).side, lobe)


def column(rows: list[dict], *names: str) -> list:
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in rows]


def history(*exams: Exam, **outside) -> History:
    return history_of(exams, Outside(**outside))


@pytest.mark.parametrize(
    ("first", "reasons"),
    [
        (exam(0, lesion("RUL", 30)), []),
        (exam(0, lesion("RUL", 31)), ["mass"]),
        (exam(0, lesion("RUL", 31, suspicion="benign", suspicion_assertion="probable")), []),
        (exam(0, lesion("RUL", 31, suspicion="benign", suspicion_assertion="possible")), ["mass"]),
        (exam(0, lesion("RUL", 9, suspicion="primary", suspicion_assertion="possible")), ["possible_cancer"]),
        (exam(0, lesion("RUL", 14), category="4A"), []),
        (exam(0, lesion("RUL", 14), category="4X"), ["lung_rads"]),
        (exam(0, category="4B"), ["lung_rads"]),
        (exam(0, lesion("RUL", 6), advises=[advice("biopsy")]), ["biopsy_advised"]),
        (exam(0, lesion("RUL", 5), advises=[advice("biopsy")]), []),
        (exam(0, lesion("RUL", 9), advises=[advice("pet_ct", lobe="LLL")]), []),
        (exam(0, cancer("RUL", 25), cancer("LLL", 9, traits=["only_called_malignant"])), ["called_cancer"]),
        (exam(0, cancer("RUL", 25), cancer("RUL", 20)), ["called_cancer"]),
        (exam(0, cancer("RUL", 45), lesion("LLL", 35)), ["called_cancer", "mass"]),
    ],
)
def test_what_opens_a_case(first, reasons):
    assert column(history(first).cases, "opened_for") == reasons
    assert not (reasons and first.record.fleischner)


@pytest.mark.parametrize(
    ("then_mm", "now_mm", "stated", "row", "lobes"),
    [
        (5, 10, None, ("4A", "work_up", on(366)), ["RUL"]),  # 4B for its growth
        (4, 7, None, ("3", "ct", on(456)), []),  # 4A
        (10, 10, None, ("4A", "ct", on(456)), []),
        (5, 10, "4A", ("4A", "ct", on(456)), []),
    ],
)
def test_earlier_exams_raise_a_screen_that_states_no_category(then_mm, now_mm, stated, row, lobes):
    found = history(
        exam(0, lesion("RUL", then_mm), indication="screening"),
        exam(366, lesion("RUL", now_mm), indication="screening", category=stated),
    )
    assert column(found.follow_ups, "category", "action", "due_date")[1] == row
    assert column(found.cases, "lobe") == lobes


def test_a_case_has_its_dates_and_its_links():
    exams = exam(0, lesion("RUL", 6)), exam(300, lesion("RUL", 32)), exam(320, cancer("RUL", 33))
    found = history(*exams, outcomes=[outcome(340, "confirmed")])
    dates = column(found.cases, "first_seen_date", "suspected_date", "confirmed_date", "days_to_diagnosis")
    assert dates == [(on(0), on(300), on(340), 40)]
    assert column(found.cases, "nodule_id", "tumor_id") == [
        (found.nodules[0].nodule_id, found.tumor_cases[0]["tumor_id"])
    ]
    assert column(found.follow_ups, "closed_on", "closed_by") == [
        (on(300), "later_ct"),
        (on(320), "later_ct"),
        (on(340), "confirmed"),
    ]


def test_the_spread_in_a_report_is_not_given_to_a_synchronous_cancer():
    node = Node(region="subcarinal", evidence=[])
    tumors = history(exam(0, cancer("RUL", 35), cancer("LLL", 15), nodes=[node])).tumor_cases
    assert column(tumors, "t", "n", "stage_group", "synchronous") == [
        ("T2a", "N2", "IIIA", False),
        ("T1b", "NX", None, True),
    ]


@pytest.mark.parametrize(("day", "long_mm", "cancers"), [(120, 37, 1), (121, 37, 2), (20, 15, 2)])
def test_one_tumour_that_two_reports_put_in_two_lobes_is_one(day, long_mm, cancers):
    assert len(history(exam(0, cancer("RUL", 35)), exam(day, cancer("RML", long_mm))).tumor_cases) == cancers


def test_ruling_out_one_cancer_leaves_the_id_of_the_next():
    exams = exam(0, cancer("RUL", 35)), exam(900, cancer("LLL", 15))
    ids = column(history(*exams).tumor_cases, "tumor_id")
    assert column(history(*exams, outcomes=[outcome(30, "benign")]).tumor_cases, "tumor_id") == ids[1:]


def test_an_exam_that_is_staged_for_its_indication_does_not_revive_a_resolved_case():
    later = exam(60, lesion("LLL", 4), says=[said("resolved", "RUL")], indication="staging")
    found = history(exam(0, cancer("RUL", 55)), later, exam(200, lesion("LLL", 4), indication="staging"))
    assert (column(found.cases, "status"), found.tumor_cases) == (["ruled_out"], [])


def ruled_out_on(day: int) -> Decision:
    anchor = Anchor(report_id="r0", exam_date=on(0), side="right", lobe="RUL", long_mm=25, evidence=[])
    return Decision(1, "rule_out", [anchor], "ana", on(day))


@pytest.mark.parametrize(
    ("outside", "standing"),
    [
        ({}, ("confirmed", "report", False)),
        ({"outcomes": [outcome(50, "benign")]}, ("ruled_out", "outcome", True)),
        ({"outcomes": [outcome(-5, "benign")]}, ("confirmed", "report", False)),  # of something earlier
        ({"outcomes": [outcome(20, "confirmed"), outcome(50, "benign")]}, ("confirmed", "outcome", False)),
        ({"outcomes": [outcome(50, "confirmed")], "decisions": [ruled_out_on(50)]}, ("ruled_out", "registrar", True)),
        ({"outcomes": [outcome(51, "confirmed")], "decisions": [ruled_out_on(50)]}, ("confirmed", "outcome", True)),
    ],
)
def test_whose_word_stands(outside, standing):
    found = history(exam(0, cancer("RUL", 25)), exam(40, cancer("RUL", 25), says=[said("known")]), **outside)
    assert column(found.cases, "status", "status_source", "disputed") == [standing]


@pytest.mark.parametrize(
    ("day", "lobe", "cases"),
    [
        (-120, None, [("RUL", "confirmed")]),
        (-121, None, [("RUL", "suspected")]),
        (30, "LLL", [("RUL", "suspected"), ("LLL", "confirmed")]),  # a nodule that nobody suspected
        (30, "LUL", [("RUL", "suspected")]),
    ],
)
def test_which_case_an_outcome_confirms(day, lobe, cases):
    found = history(exam(0, cancer("RUL", 25), lesion("LLL", 7)), outcomes=[outcome(day, "confirmed", lobe)])
    assert column(found.cases, "lobe", "status") == cases


@pytest.mark.parametrize(
    ("later", "outside", "closing"),
    [
        (exam(44), {}, (None, None)),
        (exam(45), {}, (on(45), "later_ct")),  # the second half of 91 days
        (exam(3, lesion("RUL", 9)), {}, (None, None)),
        (exam(3, lesion("RUL", 9, change="stable")), {}, (on(3), "later_ct")),
        (exam(3, lesion("LLL", 4, change="stable")), {}, (None, None)),
        (exam(3, says=[said("resolved", "RUL")]), {}, (on(3), "later_ct")),
        (exam(3), {"preliminary_dates": [on(10), on(80)]}, (on(80), "later_ct")),
        (exam(3), {"death_date": on(200)}, (on(200), "death")),
        (exam(3), {"death_date": on(-1)}, (None, None)),
        (exam(3), {"outcomes": [outcome(20, "benign", "RUL")]}, (on(20), "ruled_out")),
        (exam(3), {"outcomes": [outcome(20, "benign", "LLL")]}, (None, None)),
    ],
)
def test_what_closes_a_follow_up_ct(later, outside, closing):
    found = history(exam(0, lesion("RUL", 9), category="4A"), later, **outside)
    assert column(found.follow_ups, "closed_on", "closed_by")[0] == closing


@pytest.mark.parametrize(
    ("later", "closed_on"),
    [
        (exam(400), None),
        (exam(400, lesion("LLL", 4)), None),
        (exam(3, lesion("RUL", None, change="stable")), None),
        (exam(3, lesion("RUL", 20)), on(3)),
        (exam(3, lesion("RUL", None, change="smaller")), on(3)),
    ],
)
def test_only_a_ct_that_addresses_the_lesion_closes_work_up(later, closed_on):
    assert column(history(exam(0, cancer("RUL", 20)), later).follow_ups, "closed_on")[0] == closed_on


@pytest.mark.parametrize(
    ("lesions", "advises", "row"),
    [
        ([lesion("RUL", 7)], [], ("ct", "guideline", on(366), on(366))),
        ([lesion("RUL", 7)], [advice("ct")], ("ct", "guideline", on(366), on(366))),
        ([lesion("RUL", 7)], [advice("ct", 18), advice("ct", 3)], ("ct", "radiologist", on(91), on(366))),
        ([lesion("RUL", 7)], [advice("none")], ("none", "radiologist", None, on(366))),
        ([lesion("RUL", 7)], [advice("none", lobe="LLL")], ("ct", "guideline", on(366), on(366))),
        (
            [lesion("RUL", 7)],
            [advice("none").model_copy(update={"side": "bilateral"})],
            ("ct", "guideline", on(366), on(366)),
        ),
        ([], [advice("ct", 3)], ("ct", "radiologist", on(91), None)),
        ([cancer("RUL", 12)], [advice("none")], ("work_up", "guideline", on(0), on(0))),
        ([cancer("RUL", 12)], [advice("ct", 3)], ("work_up", "radiologist", on(91), on(0))),
        ([cancer("RUL", 12)], [advice("ct", 3), advice("biopsy")], ("work_up", "guideline", on(0), on(0))),
        ([cancer("RUL", 12), lesion("LLL", 5)], [advice("ct", 3)], ("work_up", "guideline", on(0), on(0))),
    ],
)
def test_the_radiologists_advice_wins_and_both_are_kept(lesions, advises, row):
    rows = history(exam(0, *lesions, advises=advises)).follow_ups
    assert column(rows, "action", "due_by", "due_date", "guideline_due_date") == [row]


def test_another_nodules_follow_up_is_left_when_the_mass_is_ruled_out():
    first = exam(0, lesion("RUL", 45), lesion("LLL", 7), advises=[advice("biopsy"), advice("ct", 3, "LLL")])
    rows = history(first, outcomes=[outcome(20, "benign", "RUL")]).follow_ups
    assert column(rows, "action", "due_date", "closed_on") == [("ct", on(91), None)]
