"""What each exam asks to be done next, and what closed that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from extractor.guidelines.primary import is_called
from extractor.guidelines.work_up import graded_lesion, leading_lesion
from extractor.history.case import Case
from extractor.history.exam import Exam, days_between
from extractor.history.matching import Track
from extractor.history.rulings import Outside
from extractor.history.tumors import Row
from extractor.records.course import Recommendation, may_be_at
from extractor.records.record import Record

_YEARLY = ("1", "2")  # the next screen is of the patient, and of no one nodule


@dataclass(frozen=True)
class Need:
    action: Literal["work_up", "ct", "none"]
    guideline_due_date: date | None
    advice: Recommendation | None  # which wins
    track: Track | None
    case: Case | None = None

    @property
    def due_date(self) -> date | None:
        return self.advice.due_date if self.advice else self.guideline_due_date


class Closing(NamedTuple):
    day: date
    by: str
    decision_id: int | None = None


@dataclass(frozen=True)
class FollowUps:
    """Of one patient, whose exams are in date order."""

    exams: Sequence[Exam]
    judged: Mapping[str, Record]  # by report id, with the Lung-RADS that earlier exams raise it to
    tracks: Sequence[Track]
    cases: Sequence[Case]
    outside: Outside

    def rows(self) -> list[Row]:
        """One an exam that asks for anything. Of one day's reports under a guideline, the most urgent."""
        by_day: dict[tuple[str, date | None], list[Row]] = {}
        for row in filter(None, map(self._row, self.exams)):
            by_day.setdefault((row["guideline"], row["exam_date"]), []).append(row)
        rows, years = [], set()
        for (guideline, day), same_day in by_day.items():
            same_day.sort(key=lambda row: row["category"], reverse=True)
            row = min(same_day, key=lambda row: row["due_date"] or date.max)
            rows.append(row | {"first_of_year": (year := (guideline, day and day.year)) not in years})
            years.add(year)
        return rows

    def _row(self, exam: Exam) -> Row | None:
        """Of several needs, the most urgent that is still open."""
        needs = sorted(self._needs(exam), key=lambda need: need.due_date or date.max)
        closed = [(need, min(self._closings(exam, need), key=lambda each: each.day, default=None)) for need in needs]
        if not closed:
            return None
        need, closing = next((each for each in closed if each[0].due_date and not each[1]), closed[0])
        record, showing = exam.record, need.case and need.case.showing_in(exam)
        if record.lung_rads:
            guideline, category = "lung_rads", record.lung_rads.category
        elif showing:
            guideline, category = "work_up", showing.reason
        else:
            guideline, category = ("fleischner", record.fleischner.rule) if record.fleischner else ("radiologist", "ct")
        return {
            "report_id": exam.report_id,
            "patient_id": exam.patient_id,
            "exam_date": exam.exam_date,
            "guideline": guideline,
            "category": category,
            "action": need.action,
            "due_date": need.due_date,
            "due_by": "radiologist" if need.advice else "guideline",
            "guideline_due_date": need.guideline_due_date,
            "case_id": need.case and need.case.case_id,
            "nodule_id": need.track and need.track.nodule_id,
            **dict(zip(("closed_on", "closed_by", "decision_id"), closing or (None,) * 3, strict=True)),
        }

    def _needs(self, exam: Exam) -> Iterator[Need]:
        record = self.judged[exam.report_id]
        intervals = [each for each in record.recommendations if each.action == "ct" and each.latest]
        intervals.sort(key=lambda each: each.due_date or date.max)
        is_urgent = any(each.action not in ("ct", "none") for each in record.recommendations)
        worked_up = []
        for case in self.cases:
            showing = case.showing_in(exam)
            if showing and showing.reason not in ("outcome", "registrar"):
                worked_up.append(showing.position)
                if record.lung_rads or not _was_settled(case, exam):
                    # An interval puts work-up off only if it can be about no other lesion.
                    own = [each for each in intervals if _fitting(each, exam) == [showing.position] and not is_urgent]
                    yield Need("work_up", exam.exam_date, next(iter(own), None), showing.track, case)
        graded, position = record.lung_rads or record.fleischner, graded_lesion(record)
        if graded and position not in worked_up and not (worked_up and record.fleischner):
            is_yearly = record.lung_rads and record.lung_rads.category in _YEARLY
            position = None if is_yearly else position
            own = [each for each in [*intervals, *_dismissals(exam)] if _is_about(each, exam, position)]
            intervals = [each for each in intervals if each not in own]
            # A Lung-RADS category with no interval asks for more images or for work-up, at once.
            due_date = graded.due_date or (exam.exam_date if record.lung_rads else None)
            if record.lung_rads or due_date or (own and own[0].latest):
                action: Literal["ct", "none"] = "none" if own and not own[0].latest else "ct"
                yield Need(action, due_date, next(iter(own), None), self._track(exam, position))
        # "CT at 6 months, and again at 18": the later one is for the next report to ask.
        for advice in {(each.side, each.lobe): each for each in reversed(intervals)}.values():
            yield Need("ct", None, advice, self._track(exam, leading_lesion(record.lesions, advice)))

    def _track(self, exam: Exam, position: int | None) -> Track | None:
        sightings = ((track, each) for track in self.tracks for each in track.sightings)
        return next((track for track, each in sightings if each.exam is exam and each.position == position), None)

    def _closings(self, exam: Exam, need: Need) -> Iterator[Closing]:
        if not (day := exam.exam_date) or not need.due_date:
            return
        yield from self._settlements(day, need)
        half_way = day + (need.due_date - day) / 2
        for later in self.exams:
            is_in_time = need.action == "ct" and (later.exam_date or day) >= half_way
            if later.exam_date and days_between(exam, later) > 0 and (is_in_time or _addresses(later, need)):
                yield Closing(later.exam_date, "later_ct")
                break
        if need.action == "ct":
            drafts = self.outside.preliminary_dates
            yield from (Closing(each, "later_ct") for each in drafts if each > day and each >= half_way)
        # A death before the exam is a slip in the source, and must not hide a living patient.
        if self.outside.death_date and self.outside.death_date >= day:
            yield Closing(self.outside.death_date, "death")
        for decision in self.outside.decisions:
            is_its = any(each.report_id == exam.report_id or each.exam_date == day for each in decision.anchors)
            if is_its and decision.kind in ("close_work_up", f"close_{need.action}"):
                yield Closing(max(day, decision.day), "navigator", decision.decision_id)

    def _settlements(self, day: date, need: Need) -> Iterator[Closing]:
        own = need.case or next((case for case in reversed(self.cases) if case.follows(need.track)), None)
        for case in self.cases:
            if not (settled_on := case.settled_on):
                continue
            if case is own and (settled_on > day or not need.advice or need.case):
                yield Closing(max(day, settled_on), case.status)
            elif not need.case and case.status == "confirmed" and settled_on > day:  # the patient is in cancer care
                yield Closing(settled_on, case.status)
        for outcome in self.outside.outcomes if need.track and not own else ():
            is_taken = any(outcome in case.outcomes for case in self.cases)
            is_its = need.track and may_be_at(outcome, need.track) and outcome.outcome_date >= day
            if outcome.result == "benign" and is_its and not is_taken:
                yield Closing(outcome.outcome_date, "ruled_out")


def _was_settled(case: Case, exam: Exam) -> bool:
    return case.status != "suspected" and (case.settled_on or date.min) <= (exam.exam_date or date.max)


def _dismissals(exam: Exam) -> list[Recommendation]:
    return [each for each in exam.record.recommendations if each.action == "none"]


def _fitting(advice: Recommendation, exam: Exam) -> list[int]:
    return [position for position, lesion in enumerate(exam.record.lesions) if may_be_at(advice, lesion)]


def _is_about(advice: Recommendation, exam: Exam, position: int | None) -> bool:
    """Advice on "the other nodules in both lungs" is not about a single one."""
    if position is None:
        return not advice.side
    is_of_others = advice.side == "bilateral" and not exam.record.lesions[position].multiple
    return position in _fitting(advice, exam) and not is_of_others


def _addresses(later: Exam, need: Need) -> bool:
    """Whether it says what has become of the lesion, or what is to be done about it. A mere mention does neither."""
    record, case = later.record, need.case
    tracks = case.tracks if case else [need.track] if need.track else []
    seen = [sighting.lesion for track in tracks if (sighting := track.sighting_in(later))]
    place = case or need.track
    told = {each.kind for each in record.statements if place and may_be_at(each, place)}
    if "benign" in told or (told & {"resolved", "resected"} and not seen):
        return True
    has_advice = any(each.latest or each.action != "ct" for each in record.recommendations)
    if not case:
        return any(each.change or each.prior_long_mm or each.suspicion == "primary" or has_advice for each in seen)
    # "The mass is unchanged" leaves its work-up as due as it was.
    is_taken_over = has_advice or (record.fleischner and record.fleischner.due_date) or record.lung_rads
    is_eased = any(each.change == "smaller" or is_called(each, "benign", "metastasis") for each in seen)
    is_graded = record.lung_rads and record.lung_rads.source == "stated"
    return bool(case.showing_in(later) or (seen and is_taken_over) or is_eased or is_graded)
