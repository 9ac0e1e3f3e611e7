"""A report going in."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Report:
    report_id: str
    text: str
    patient_id: str | None = None
    exam_date: date | None = None
    updated_at: datetime | None = None
    language: str | None = None
    indication: str | None = None
    accession: str | None = None
    report_status: str | None = None
    age: int | None = None
    procedure: str | None = None
    birth_date: date | None = None
    sex: str | None = None  # female, male or other
    death_date: date | None = None
    # Why the row could not be read in full. Such a report is quarantined with this reason.
    fault: str | None = None
    # How many rows of a database it was made from. A line that is deleted changes no time, but it changes this.
    row_count: int = 1
    # Of those rows' short columns, which a merge of patients changes without touching updated_at.
    checksum: int | None = None
    # Of a cancelled report: it is known to have been an addendum.
    is_addendum: bool = False
