"""An exam in a patient's history, and ids that do not depend on when it was loaded."""

import json
from dataclasses import dataclass
from datetime import date
from uuid import UUID, uuid5

from extractor.records.record import Record

_NAMESPACE = UUID("7f1d3c52-6a0e-4b8f-9d47-2c5e8b1a9f30")


@dataclass(frozen=True)
class Exam:
    patient_id: str | None
    exam_date: date | None
    record: Record

    @property
    def report_id(self) -> str:
        return self.record.report_id


@dataclass(frozen=True)
class Followed:
    """What a nodule and a tumour have in common. `report_id` is the first report."""

    report_id: str
    patient_id: str | None
    standalone: bool
    side: str | None
    lobe: str | None
    first_date: date | None
    last_date: date | None
    exam_count: int


def followed(exams: list[Exam], side: str | None, lobe: str | None, *, standalone: bool) -> Followed:
    first = exams[0]
    last_date = max((exam.exam_date for exam in exams if exam.exam_date), default=None)
    return Followed(first.report_id, first.patient_id, standalone, side, lobe, first.exam_date, last_date, len(exams))


def by_date(exam: Exam) -> tuple[date, str]:
    """Undated exams come last."""
    return exam.exam_date or date.max, exam.report_id


def days_between(earlier: Exam, later: Exam) -> int:
    """0 where either has no date."""
    return (later.exam_date - earlier.exam_date).days if earlier.exam_date and later.exam_date else 0


def stable_id(*names: str | int | None) -> UUID:
    return uuid5(_NAMESPACE, json.dumps(names))
