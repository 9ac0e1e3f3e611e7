from datetime import date, timedelta

import pytest

from extractor.history.exam import Exam
from extractor.history.patient import history_of
from extractor.records.record import Record
from tests.site import cancer, lesion, stage


def exam(day: int | None, *lesions, **parts) -> Exam:
    when = None if day is None else date(2020, 1, 1) + timedelta(days=day)
    return Exam("p", when, Record(report_id=f"r{day}", lesions=list(lesions), **parts))


@pytest.mark.parametrize(
    ("then", "now", "same"),
    [
        (lesion("RUL", 5), lesion("RUL", 14), True),
        (lesion("RUL", 5), lesion("RLL", 5), False),
        (lesion("RUL", 5), lesion(None, 5, side="right"), True),
        (lesion("RUL", 5), lesion(None, 5, side="left"), False),
        (lesion("RUL", 5), lesion("RUL", 5, change="new"), False),
        (lesion("RUL", 8, density="ground_glass"), lesion("RUL", 11, density="part_solid"), True),
        (lesion("RUL", 3, density="calcified"), lesion("RUL", 12, density="solid"), False),
        (lesion("LUL", 5, segment="S1+2"), lesion("LUL", 12, segment="S1"), True),
        (lesion("RUL", 5, segment="S1"), lesion("RUL", 12, segment="S3"), False),
        (lesion("RUL", 5, segment="S1"), lesion("RUL", 12, segment="S3", prior_long_mm=5), True),
    ],
)
def test_whether_two_lesions_are_one_nodule(then, now, same):
    assert len(history_of([exam(0, then), exam(365, now)]).nodules) == (1 if same else 2)


def test_a_quoted_prior_size_picks_the_nodule_that_grew():
    first = exam(0, lesion("RUL", 4), lesion("RUL", 8))
    second = exam(365, lesion("RUL", 9, prior_long_mm=4), lesion("RUL", 8))
    assert [nodule.growth_mm for nodule in history_of([first, second]).nodules] == [5, 0]


def test_an_undated_exam_joins_its_cancer_but_gives_no_growth():
    history = history_of(exam(day, cancer("RUL", mm), stage=stage("IB")) for day, mm in [(0, 35), (None, 39)])
    assert [(tumor["report_id"], tumor["exam_count"]) for tumor in history.tumor_cases] == [("r0", 2)]
    assert [(nodule.standalone, nodule.growth_mm) for nodule in history.nodules] == [(False, None), (True, None)]


@pytest.mark.parametrize(
    ("later", "flags", "cancers"),
    [
        (cancer("RLL", 20), [], 2),
        (cancer("RLL", 20), ["treated"], 1),
        (cancer("LLL", 20), ["treated"], 2),
        (lesion("LLL", 20), [], 1),
        (lesion("LLL", 20, suspicion="metastasis", suspicion_assertion="present"), [], 1),
    ],
)
def test_what_makes_a_second_cancer(later, flags, cancers):
    exams = [exam(0, cancer("RUL", 35), stage=stage("IB")), exam(700, later, stage=stage("IA2", *flags))]
    assert len(history_of(exams).tumor_cases) == cancers


@pytest.mark.parametrize(("day", "flags", "chosen"), [(120, [], "r120"), (121, [], "r0"), (30, ["treated"], "r0")])
def test_only_the_work_up_completes_a_stage_that_has_no_group(day, flags, chosen):
    exams = [exam(0, stage=stage(None, primary=None)), exam(day, cancer("RUL", 35), stage=stage("IB", *flags))]
    assert [tumor["stage_report_id"] for tumor in history_of(exams).tumor_cases] == [chosen]
