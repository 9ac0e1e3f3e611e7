"""One patient's history as rows. It is a function of their exams, outcomes and decisions, and of nothing else."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from extractor.guidelines.lung_rads import Grade, grade_with_history, raised
from extractor.guidelines.topography import icd_o_3_site
from extractor.history import growth
from extractor.history.case_finding import find_cases
from extractor.history.case_rows import case_exam_rows, case_row
from extractor.history.exam import Exam, Followed, by_date, days_between, followed
from extractor.history.follow_ups import FollowUps
from extractor.history.matching import Match, Sighting, Track, follow_nodules
from extractor.history.rulings import Outside
from extractor.history.tumors import Row, tumor_ids, tumor_rows
from extractor.records.record import Record


@dataclass(frozen=True)
class Nodule(Followed):
    nodule_id: UUID
    density: str | None
    multiple: bool
    last_report_id: str
    first_long_mm: float | None
    long_mm: float | None
    growth_mm: float | None
    doubling_days: float | None
    ambiguous: bool
    icd_o_3_site: str


@dataclass(frozen=True)
class LesionHistory:
    report_id: str
    position: int
    nodule_id: UUID
    match: Match
    prior_report_id: str | None = None
    interval_days: int | None = None
    growth_mm: float | None = None
    doubling_days: float | None = None
    recist_like: growth.Response | None = None


@dataclass(frozen=True)
class ExamHistory:
    report_id: str
    tumor_id: UUID | None
    category_with_history: str | None


class History(NamedTuple):
    """The rows of the registry's tables of these names, in the order in which they can be written."""

    nodules: list[Nodule]
    lesion_history: list[LesionHistory]
    tumor_cases: list[Row]
    stage_reasons: list[Row]
    exam_history: list[ExamHistory]
    cases: list[Row]
    case_exams: list[Row]
    follow_ups: list[Row]


def history_of(patient_exams: Iterable[Exam], outside: Outside | None = None) -> History:
    exams = sorted(patient_exams, key=by_date)
    tracks, outside = follow_nodules(exams), outside or Outside()
    earlier: dict[tuple[str, int], list[Sighting]] = {}
    lesions = []
    for track in tracks:
        for now in track.sightings:
            before = [then for then in track.sightings if days_between(then.exam, now.exam) > 0]
            earlier[now.exam.report_id, now.position] = before
            lesions.append(_lesion_history(track.nodule_id, now, before))
    grades = {exam.report_id: _grade(exam, exams[0], earlier) for exam in exams}
    judged = {exam.report_id: _judged(exam, grades[exam.report_id]) for exam in exams}
    cases = find_cases(exams, judged, tracks, outside)
    ids = tumor_ids(cases)
    tumors = [tumor_rows(case, tumor_id) for case, tumor_id in ids.items()]
    tumor_of = {each.exam.report_id: ids[case] for case in ids for each in case.staged if not each.is_lesser}
    exam_rows = [
        ExamHistory(exam.report_id, tumor_of.get(exam.report_id), _category(exam, grades[exam.report_id]))
        for exam in exams
        if exam.record.stage or exam.record.lung_rads
    ]
    return History(
        nodules=[_nodule(track) for track in tracks],
        lesion_history=lesions,
        tumor_cases=[tumor for tumor, _ in tumors],
        stage_reasons=[reasons for _, reasons in tumors],
        exam_history=exam_rows,
        cases=[case_row(case, ids.get(case)) for case in cases],
        case_exams=[row for case in cases for row in case_exam_rows(case)],
        follow_ups=FollowUps(exams, judged, tracks, cases, outside).rows(),
    )


def _lesion_history(nodule_id: UUID, now: Sighting, before: list[Sighting]) -> LesionHistory:
    key = now.exam.report_id, now.position, nodule_id, now.match
    if not before or now.match == "ambiguous":
        return LesionHistory(*key)
    measured = [then for then in before if _is_measured(then)]
    prior = (measured or before)[-1]
    days = days_between(prior.exam, now.exam)
    return LesionHistory(
        *key,
        prior_report_id=prior.exam.report_id,
        interval_days=days,
        growth_mm=growth.growth_mm(prior.lesion, now.lesion),
        doubling_days=growth.doubling_days(prior.lesion, now.lesion, days),
        recist_like=growth.recist_like([mm for then in before if (mm := then.lesion.long_mm)], now.lesion.long_mm),
    )


def _grade(exam: Exam, first: Exam, earlier: dict[tuple[str, int], list[Sighting]]) -> Grade | None:
    if exam.record.lung_rads is None:
        return None
    lesions = exam.record.lesions
    sightings = [earlier[exam.report_id, position] for position in range(len(lesions))]
    priors = [(before[-1].lesion, days_between(before[-1].exam, exam)) if before else None for before in sightings]
    return grade_with_history(lesions, priors, first_exam=days_between(first, exam) == 0, base=exam.record.lung_rads)


def _category(exam: Exam, grade: Grade | None) -> str | None:
    base = exam.record.lung_rads
    return grade.category if grade else base.derived_category if base else None


def _judged(exam: Exam, grade: Grade | None) -> Record:
    """Its record as work-up and follow-up go by it: earlier exams may raise its Lung-RADS, and never lower it."""
    record = exam.record
    higher = record.lung_rads and raised(record.lung_rads, grade, exam.exam_date)
    return record.model_copy(update={"lung_rads": higher}) if higher else record


def _nodule(track: Track) -> Nodule:
    exams = [sighting.exam for sighting in track.sightings]
    measured = [sighting for sighting in track.sightings if _is_measured(sighting)] or track.sightings[:1]
    first, last = measured[0], measured[-1]
    days = days_between(first.exam, last.exam)
    ambiguous = any(sighting.match == "ambiguous" for sighting in track.sightings)
    comparable = days > 0 and not ambiguous
    return Nodule(
        **vars(followed(exams, track.side, track.lobe, standalone=track.standalone)),
        nodule_id=track.nodule_id,
        density=track.latest("density"),
        multiple=track.latest("multiple"),
        last_report_id=exams[-1].report_id,
        first_long_mm=first.lesion.long_mm,
        long_mm=track.latest("long_mm"),
        growth_mm=growth.growth_mm(first.lesion, last.lesion) if comparable else None,
        doubling_days=growth.doubling_days(first.lesion, last.lesion, days) if comparable else None,
        ambiguous=ambiguous,
        icd_o_3_site=icd_o_3_site(track.lobe, {trait for each in track.sightings for trait in each.lesion.traits}),
    )


def _is_measured(sighting: Sighting) -> bool:
    return bool(sighting.lesion.long_mm or sighting.lesion.volume_mm3)
