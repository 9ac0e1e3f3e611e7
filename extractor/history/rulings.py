"""What is said of a patient apart from the reports: outcomes from outside, and people's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from extractor.history.exam import Exam
from extractor.history.growth import is_same_size
from extractor.records.course import may_be_at
from extractor.records.rows import Model, Span, spans_overlap

Status = Literal["suspected", "confirmed", "ruled_out"]


@dataclass(frozen=True)
class Outcome:
    outcome_id: int
    outcome_date: date
    result: Literal["confirmed", "benign"]
    side: str | None = None
    lobe: str | None = None
    morphology: str | None = None


class Anchor(Model):
    """An exam, and a lesion of it, as a person saw them. Ids and positions change, so a decision keeps these."""

    report_id: str
    exam_date: date | None
    side: str | None = None
    lobe: str | None = None
    long_mm: float | None = None
    evidence: list[Span] | None = None  # None where there was no lesion

    def exam_among(self, exams: Sequence[Exam]) -> Exam | None:
        """Its own report, or else the one that has taken its place."""
        same_day = [exam for exam in exams if exam.exam_date and exam.exam_date == self.exam_date]
        return next((exam for exam in exams if exam.report_id == self.report_id), next(iter(same_day), None))

    def position_in(self, exam: Exam) -> int | None:
        """A correction may change a lesion's place or size, and an amended text its words, but hardly both."""
        fits = []
        for position, lesion in enumerate(exam.record.lesions if self.evidence is not None else []):
            same_words = spans_overlap(self.evidence or [], lesion.evidence)
            apart = abs(lesion.long_mm - self.long_mm) if lesion.long_mm and self.long_mm else 0
            same_place = may_be_at(self, lesion)
            if same_words or (same_place and (not apart or is_same_size(self.long_mm, lesion.long_mm))):
                fits.append((same_place, same_words, -apart, -position))
        return -max(fits)[-1] if fits else None


@dataclass(frozen=True)
class Decision:
    decision_id: int
    kind: Literal["confirm", "rule_out", "close_ct", "close_work_up"]
    anchors: Sequence[Anchor]
    made_by: str
    made_on: date
    effective_date: date | None = None

    @property
    def day(self) -> date:
        return self.effective_date or self.made_on


@dataclass(frozen=True)
class Outside:
    """All of it for one patient."""

    outcomes: Sequence[Outcome] = ()
    decisions: Sequence[Decision] = ()  # those that stand, oldest first
    death_date: date | None = None
    preliminary_dates: Sequence[date] = ()  # of the CTs that have no final report yet


@dataclass(frozen=True)
class Ruling:
    """One word on whether a case is a cancer."""

    status: Status
    source: Literal["report", "outcome", "registrar"]
    reason: str
    day: date | None
    seen_until: date | None  # it knew nothing of later exams
    report_id: str | None = None
    decision: Decision | None = None
