"""One possible lung cancer: the exams that show it, and whose word on it stands."""

from dataclasses import dataclass, field
from datetime import date
from uuid import UUID

from extractor.guidelines.topography import icd_o_3_site
from extractor.history.exam import Exam, days_between
from extractor.history.matching import Track
from extractor.history.rulings import Decision, Outcome, Ruling, Status
from extractor.records.guideline_results import Stage
from extractor.records.rows import Lesion
from extractor.resources import schema

WORK_UP_DAYS: int = schema("guidelines/cases")["work_up_days"]


@dataclass(frozen=True)
class Showing:
    """An exam that stages a case or calls for its work-up."""

    exam: Exam
    position: int | None
    track: Track | None
    reason: str
    stages: tuple[Stage, ...] = ()  # the edition in force first

    @property
    def lesion(self) -> Lesion:
        return Lesion(evidence=[]) if self.position is None else self.exam.record.lesions[self.position]

    @property
    def is_lesser(self) -> bool:
        """Whether the report's own stage is of another primary."""
        return bool(self.stages and self.exam.record.stage and self.stages[0].primary != self.exam.record.stage.primary)

    @property
    def is_treated(self) -> bool:
        return any("treated" in stage.flags for stage in self.stages)


@dataclass(eq=False)
class Case:
    case_id: UUID
    is_another: bool = False  # than a cancer that the patient had before
    is_fresh: bool = False  # and untreated, though its reports speak of that one's treatment
    showings: list[Showing] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    side: str | None = None
    lobe: str | None = None
    reported: Ruling | None = None
    treated_on: date | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def staged(self) -> list[Showing]:
        return [showing for showing in self.showings if showing.stages]

    @property
    def first_exam(self) -> Exam:
        """The first that shows its lesion, though nobody may have suspected it then."""
        first = self.showings[0]
        return first.track.sightings[0].exam if first.track else first.exam

    @property
    def icd_o_3_site(self) -> str:
        return icd_o_3_site(self.lobe, {trait for showing in self.showings for trait in showing.lesion.traits})

    @property
    def morphology(self) -> str | None:
        """The latest, since a resection tells more than the biopsy before it."""
        given = [each for each in self.outcomes if each.morphology and each.result == "confirmed"]
        return max(given, key=lambda each: each.outcome_date).morphology if given else None

    def follows(self, track: Track | None) -> bool:
        return any(each is track for each in self.tracks)

    def showing_in(self, exam: Exam) -> Showing | None:
        return next((showing for showing in reversed(self.showings) if showing.exam is exam), None)

    def staging(self) -> Showing | None:
        """The first exam before treatment, or a later one of the work-up if only that gives a stage group."""
        untreated: list[Showing] = []
        for showing in self.staged:
            if showing.is_treated or (untreated and days_between(untreated[0].exam, showing.exam) > WORK_UP_DAYS):
                break
            untreated.append(showing)
        return next((showing for showing in untreated if showing.stages[0].group), next(iter(untreated), None))

    def rulings(self) -> list[Ruling]:
        """The one that stands first. A person's gives way only to an outcome that is dated after it."""
        outcome, person = self._outcome(), self._person()
        is_overtaken = outcome and outcome.day and person and person.decision and outcome.day > person.decision.made_on
        return [each for each in (*((outcome, person) if is_overtaken else (person, outcome)), self.reported) if each]

    @property
    def ruling(self) -> Ruling | None:
        return next(iter(self.rulings()), None)

    @property
    def status(self) -> Status:
        return ruling.status if (ruling := self.ruling) else "suspected"

    @property
    def settled_on(self) -> date | None:
        """The day that a registrar gave, else an outcome's, else the first on which anyone said so."""
        agreeing = [each for each in self.rulings() if each.status == self.status]
        given = [each for each in agreeing if each.source == "outcome" or _is_dated(each.decision)]
        return given[0].day if given else min((each.day for each in agreeing if each.day), default=None)

    def _outcome(self) -> Ruling | None:
        """A benign sample does not undo a malignant one."""
        if not (
            first := min(self.outcomes, key=lambda each: (each.result == "benign", each.outcome_date), default=None)
        ):
            return None
        status: Status = "confirmed" if first.result == "confirmed" else "ruled_out"
        return Ruling(status, "outcome", f"outcome_{first.result}", first.outcome_date, first.outcome_date)

    def _person(self) -> Ruling | None:
        if not (last := max(self.decisions, key=lambda each: each.decision_id, default=None)):
            return None
        status: Status = "confirmed" if last.kind == "confirm" else "ruled_out"
        seen_until = max((anchor.exam_date for anchor in last.anchors if anchor.exam_date), default=None)
        return Ruling(status, "registrar", f"registrar_{status}", last.day, seen_until, decision=last)


def _is_dated(decision: Decision | None) -> bool:
    return bool(decision and decision.effective_date)
