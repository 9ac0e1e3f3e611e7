"""A patient's cases: each lesion that calls for work-up goes to the case that it shows, or opens one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from extractor.guidelines.staging import lesser_stage, untreated
from extractor.guidelines.work_up import work_up
from extractor.history import growth, settling
from extractor.history.case import WORK_UP_DAYS, Case, Showing
from extractor.history.exam import Exam, days_between, stable_id
from extractor.history.matching import Track
from extractor.history.rulings import Outside
from extractor.records.course import Statement, may_be_at
from extractor.records.record import Record


def find_cases(
    exams: Sequence[Exam], judged: Mapping[str, Record], tracks: Sequence[Track], outside: Outside
) -> list[Case]:
    """Of one patient's exams, which are in date order. What was settled by then decides where an exam goes."""
    track_of = {(each.exam.report_id, each.position): track for track in tracks for each in track.sightings}
    cases: list[Case] = []
    outcomes = sorted(outside.outcomes, key=lambda each: (each.outcome_date, not each.lobe, not each.side, each.result))
    decisions = settling.anchored(outside.decisions, exams, track_of)
    for exam in exams:
        outcomes = settling.hear_outcomes(cases, outcomes, before=exam.exam_date)
        for position, reason in work_up(judged[exam.report_id]).items():
            track = None if position is None else track_of[exam.report_id, position]
            _place(cases, _with_stages(Showing(exam, position, track, reason)))
        settling.hear_report(cases, exam)
        decisions = settling.hear_decisions(cases, decisions, exam)

    # Where no report suspected it, a cancer that is confirmed is a case all the same.
    for decision, seen in decisions:
        if decision.kind == "confirm" and (showing := next((each for each in seen if each.track), None)):
            case = next((case for case in cases if case.follows(showing.track)), None) or _open(cases, showing)
            case.decisions.append(decision)
    for outcome in settling.hear_outcomes(cases, outcomes):
        if settling.hear_outcomes(cases, [outcome]) and (showing := settling.unsuspected(cases, outcome, tracks)):
            _open(cases, showing).outcomes.append(outcome)
    return cases


def _with_stages(showing: Showing) -> Showing:
    record = showing.exam.record
    stages = tuple(filter(None, (record.stage, record.other_edition_stage)))
    if stages and showing.position != stages[0].primary:
        is_primary = showing.reason == "called_cancer"
        stages = tuple(lesser_stage(stage, record.lesions, showing.position or 0) for stage in stages if is_primary)
    return replace(showing, stages=stages)


def _place(cases: list[Case], showing: Showing) -> None:
    if case := _case_of(cases, showing):
        _add(case, showing)
        return
    if showing.stages and showing.reason != "called_cancer" and (case := _staged_anyway(cases, showing)):
        _add(case, replace(showing, position=None, track=None, reason="staged"))
        if showing.reason == "staged":
            return
        showing = replace(showing, stages=())
    lesion, is_alone = showing.lesion, not any(case.showing_in(showing.exam) for case in cases)
    # Beside another case, an unmeasured group is the impression's summary of both.
    if is_alone or lesion.long_mm or not lesion.multiple:
        _open(cases, showing)


def _case_of(cases: list[Case], showing: Showing) -> Case | None:
    lesion, exam = showing.lesion, showing.exam
    taking = [case for case in reversed(cases) if _may_take(case, showing)]
    is_second = bool(_said(showing, "second_primary"))
    if case := next((case for case in taking if case.follows(showing.track)), None):
        is_replaced = is_second and lesion.lobe and case.treated_on and not case.is_another
        return None if is_replaced else case
    there = [case for case in taking if may_be_at(case, lesion) and not (is_second and _is_distinct(case, showing))]
    if there:
        return max(there, key=lambda case: (case.status != "ruled_out", case.lobe == lesion.lobe))
    if is_second:
        return None
    cancers = [case for case in taking if case.status == "confirmed" or (case.staged and case.status == "suspected")]
    same_side = [case for case in cancers if case.side in (None, lesion.side) and not case.showing_in(exam)]
    if _said(showing, "recurrence"):
        return next(iter(same_side or cancers), None)
    if case := next((case for case in same_side if _is_misplaced(case, showing)), None):
        return case
    # After a lobectomy, the cancer can come back only in another lobe.
    return next(iter(same_side), None) if showing.is_treated and lesion.change != "new" else None


def _is_misplaced(case: Case, showing: Showing) -> bool:
    """Two readers may put one tumour in two lobes. Then it is of the same size soon after, and alone."""
    last, lesion = case.showings[-1], showing.lesion
    is_alone = not any(track.sighting_in(showing.exam) for track in case.tracks)
    is_soon = days_between(last.exam, showing.exam) <= WORK_UP_DAYS
    return is_alone and is_soon and lesion.change != "new" and growth.is_same_size(last.lesion.long_mm, lesion.long_mm)


def _is_distinct(case: Case, showing: Showing) -> bool:
    """Of a lesion that is called a second primary, in the very lobe of the case."""
    return bool(showing.lesion.long_mm and (case.showing_in(showing.exam) or not case.is_another))


def _may_take(case: Case, showing: Showing) -> bool:
    """Ruling out covers the lesion as it then was: not one that comes later, and not its growth."""
    ruling, day, lesion = case.ruling, showing.exam.exam_date, showing.lesion
    if not (ruling and ruling.status == "ruled_out" and day and ruling.seen_until and day > ruling.seen_until):
        return True
    if ruling.reason == "resolved" or not case.follows(showing.track):
        return False
    days = ((each.lesion.long_mm, each.exam.exam_date) for each in case.showings)
    then = [mm for mm, seen in days if mm and seen and seen <= ruling.seen_until]
    return lesion.change != "growing" and not growth.has_progressed(then[-1:], lesion.long_mm)


def _staged_anyway(cases: list[Case], showing: Showing) -> Case | None:
    """An exam is staged for its indication, whatever it shows. That makes no second cancer, and revives none."""
    live = [case for case in cases if case.status != "ruled_out"]
    staged = [case for case in live if case.staged or case.status == "confirmed"]
    if showing.reason != "staged":
        return staged[-1] if staged else None
    same_side = [case for case in staged if case.side == showing.lesion.side]
    is_known = any(each.kind in settling.CONFIRMING for each in showing.exam.record.statements)
    return next(reversed(same_side or staged or ([] if is_known else live or cases)), None)


def _open(cases: list[Case], showing: Showing) -> Case:
    exam, lesion = showing.exam, showing.lesion
    firsts = [case.showings[0].lesion for case in cases]
    turn = sum((each.side, each.lobe) == (lesion.side, lesion.lobe) for each in firsts)
    owner = exam.patient_id, None if exam.patient_id else exam.report_id
    case = Case(stable_id("case", *owner, lesion.side, lesion.lobe, turn), _is_another(cases, showing))
    case.is_fresh = case.is_another and _is_fresh(cases, showing)
    _add(case, showing)
    cases.append(case)
    return case


def _earlier(cases: list[Case], exam: Exam) -> list[Case]:
    return [case for case in cases if case.showings[0].exam is not exam and case.status != "ruled_out"]


def _told_before(exam: Exam) -> list[Statement]:
    return [each for each in exam.record.statements if each.kind in ("known", "treated", "resected")]


def _is_another(cases: list[Case], showing: Showing) -> bool:
    lesion, told = showing.lesion, _told_before(showing.exam)
    if _said(showing, "recurrence") or showing.position is None:
        return False
    earlier = _earlier(cases, showing.exam)
    if any(case.status == "confirmed" or (told and case.staged) for case in earlier):
        return True
    if _said(showing, "second_primary"):
        return bool(told or earlier)
    is_named = any(each.side and may_be_at(each, lesion) for each in told)
    return any(
        each.kind == "resected" or lesion.change == "new" or not (is_named or may_be_at(each, lesion)) for each in told
    )


def _is_fresh(cases: list[Case], showing: Showing) -> bool:
    """Of another cancer: whether it is plain that the first one's treatment was not of this."""
    lesion, exam = showing.lesion, showing.exam
    sides = {case.side for case in _earlier(cases, exam)} | {each.side for each in _told_before(exam)}
    is_in_other_lung = bool(lesion.side and sides - {None} and lesion.side not in sides)
    return is_in_other_lung or lesion.change == "new" or bool(_said(showing, "second_primary"))


def _add(case: Case, showing: Showing) -> None:
    lesion = showing.lesion
    if case.is_fresh and not case.staged and not case.treated_on:
        showing = replace(showing, stages=tuple(map(untreated, showing.stages)))
    if not case.showing_in(showing.exam):  # or else it is one tumour, told twice
        case.showings.append(showing)
    if showing.track and not case.follows(showing.track):
        case.tracks.append(showing.track)
    if case.lobe is None and case.side in (None, lesion.side):
        case.side, case.lobe = lesion.side, lesion.lobe


def _said(showing: Showing, kind: str) -> list[Statement]:
    return [each for each in showing.exam.record.statements if each.kind == kind and may_be_at(each, showing.lesion)]
