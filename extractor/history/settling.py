"""Which case a report's statement, an outcome or a person's decision is about."""

from collections.abc import Mapping, Sequence
from datetime import date

from extractor.history.case import WORK_UP_DAYS, Case, Showing
from extractor.history.exam import Exam
from extractor.history.matching import Track
from extractor.history.rulings import Decision, Outcome, Ruling
from extractor.records.course import Statement, may_be_at
from extractor.resources import schema

Anchored = tuple[Decision, list[Showing]]

CONFIRMING = ("treated", "recurrence", "known")  # the first that a report says is the reason
_REMNANT_MM = schema("guidelines/cases")["remnant_under_mm"]
_UNSPOKEN = ("mass", "lung_rads", "staged")  # reasons for work-up that need no word of suspicion


def hear_report(cases: list[Case], exam: Exam) -> None:
    day, statements = exam.exam_date, exam.record.statements
    # A stage that a registrar marked as treated, or that was stored before statements were read.
    if not statements and exam.record.stage and "treated" in exam.record.stage.flags:
        statements = [Statement(kind="treated", evidence=[])]
    for statement in (each for kind in CONFIRMING for each in statements if each.kind == kind):
        for case in _known_cases(cases, statement, exam):
            if not (case.reported and case.reported.status == "confirmed"):
                reason = "known_cancer" if statement.kind == "known" else "treated_cancer"
                case.reported = Ruling("confirmed", "report", reason, day, day, exam.report_id)
            case.treated_on = case.treated_on or (None if statement.kind == "known" else day)
    for statement in (each for each in statements if each.kind in ("resolved", "benign")):
        cleared = [case for case in cases if not case.reported and _clears(statement, case, exam)]
        # "The biopsy was benign" does not say of which lesion.
        for case in cleared if statement.side or statement.kind == "resolved" or len(cleared) == 1 else ():
            reason = "resolved" if statement.kind == "resolved" else "proven_benign"
            case.reported = Ruling("ruled_out", "report", reason, day, day, exam.report_id)


def _known_cases(cases: list[Case], statement: Statement, exam: Exam) -> list[Case]:
    shown = {case: showing for case in cases if (showing := case.showing_in(exam))}
    there = [
        case for case in cases
        if (may_be_at(case, statement) and case.status != "ruled_out")
        or (case in shown and may_be_at(shown[case].lesion if shown[case].lesion.side else case, statement))
    ]  # fmt: skip

    def likelihood(case: Case) -> tuple[bool | date, ...]:
        is_lesser = bool(case.staged) and case.staged[-1].is_lesser
        last_day = case.showings[-1].exam.exam_date or date.min
        return case.lobe == statement.lobe, case.status == "confirmed", bool(case.staged), last_day, not is_lesser

    firsts = [case for case in there if not case.is_another]
    if statement.side == "bilateral":
        return firsts
    if firsts:
        return [max(firsts, key=likelihood)]
    # The history of a patient with a new lesion tells of the old cancer, so the new one must be named by its place.
    return [case for case in there if statement.side and not _was_told_at_opening(case, statement)][-1:]


def _was_told_at_opening(case: Case, statement: Statement) -> bool:
    told = case.showings[0].exam.record.statements
    return any(each.kind == "resected" and each.side and may_be_at(each, statement) for each in told)


def _clears(statement: Statement, case: Case, exam: Exam) -> bool:
    showing = case.showing_in(exam)
    is_later = case.showings[0].exam is not exam
    if not (is_later and may_be_at(case, statement)) or (showing and showing.reason not in _UNSPOKEN):
        return False
    if statement.kind == "benign":
        return bool(statement.side or not showing or showing.reason == "staged")
    left = [sighting.lesion for track in case.tracks if (sighting := track.sighting_in(exam))]
    is_gone = all((each.long_mm or _REMNANT_MM) < _REMNANT_MM and each.change in (None, "smaller") for each in left)
    was_cut_out = any(each.kind == "resected" and may_be_at(each, case) for each in exam.record.statements)
    return is_gone and not was_cut_out


def hear_outcomes(cases: list[Case], outcomes: Sequence[Outcome], before: date | None = None) -> list[Outcome]:
    """Gives each outcome up to that day to its case, if just one fits. Returns the others."""
    waiting = []
    for outcome in outcomes:
        fitting = [] if before and outcome.outcome_date >= before else [case for case in cases if _fits(case, outcome)]
        open_ones = [case for case in fitting if case.status == "suspected"]
        fitting = open_ones or [case for case in fitting if case.status == "confirmed"] or fitting
        if len(fitting) == 1:
            fitting[0].outcomes.append(outcome)
        else:
            waiting.append(outcome)
    return waiting


def _fits(case: Case, outcome: Outcome) -> bool:
    if not may_be_at(case, outcome):
        return False
    if outcome.result == "benign":  # of a lesion that had been suspected by then, and not treated as a cancer
        since = case.showings[0].exam.exam_date or date.min
        return since <= outcome.outcome_date < (case.treated_on or date.max)
    came_known = case.reported and case.reported.report_id == case.showings[0].exam.report_id
    return bool(came_known) or _could_be_seen(case.first_exam, outcome)


def _could_be_seen(first: Exam, outcome: Outcome) -> bool:
    """A biopsy may come before the CT that stages it, but a lesion that appears years later is another."""
    return not first.exam_date or (first.exam_date - outcome.outcome_date).days <= WORK_UP_DAYS


def unsuspected(cases: list[Case], outcome: Outcome, tracks: Sequence[Track]) -> Showing | None:
    """For a confirmed cancer that fits no case, the largest nodule in its place."""
    if outcome.result != "confirmed" or any(_fits(case, outcome) for case in cases):
        return None
    there = [
        track for track in tracks
        if may_be_at(track, outcome) and _could_be_seen(track.sightings[0].exam, outcome)
        and track.latest("density") != "calcified" and not any(case.follows(track) for case in cases)
    ]  # fmt: skip
    if not (track := max(there, key=lambda each: each.latest("long_mm") or 0, default=None)):
        return None
    until = [each for each in track.sightings if (each.exam.exam_date or date.min) <= outcome.outcome_date]
    sighting = until[-1] if until else track.sightings[0]
    return Showing(sighting.exam, sighting.position, track, "outcome")


def anchored(
    decisions: Sequence[Decision], exams: Sequence[Exam], track_of: Mapping[tuple[str, int], Track]
) -> list[Anchored]:
    """Each decision on a case, with what has become of the lesions that the person saw."""
    found = []
    for decision in (each for each in decisions if each.kind in ("confirm", "rule_out")):
        seen = []
        for anchor in decision.anchors:
            if exam := anchor.exam_among(exams):
                position = anchor.position_in(exam)
                track = None if position is None else track_of[exam.report_id, position]
                # Where its lesion has been removed, the decision must not pass to a neighbour.
                if track or anchor.evidence is None or not exam.record.lesions:
                    seen.append(Showing(exam, position, track, "registrar"))
        found.append((decision, seen))
    return found


def hear_decisions(cases: list[Case], decisions: Sequence[Anchored], exam: Exam) -> list[Anchored]:
    """Gives the decisions that were made on this exam to their cases. Returns the others."""
    waiting = []
    for decision, seen in decisions:
        own = [
            case for each in seen if each.exam is exam
            for case in (reversed(cases) if each.track else cases)
            if (case.follows(each.track) if each.track else case.showing_in(exam))
        ]  # fmt: skip
        if own:
            own[0].decisions.append(decision)
        else:
            waiting.append((decision, seen))
    return waiting
