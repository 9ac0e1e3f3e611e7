"""One accession is one exam: which of its reports gives the facts, and from what text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from extractor.source.headings import heading
from extractor.source.report import Report

_TAKEN_FROM_ANY_PART = ("patient_id", "exam_date", "language", "indication", "age", "birth_date", "sex", "death_date")


@dataclass(frozen=True, slots=True)
class Placed:
    """A report and its part in its exam. One that is not set aside is extracted, with its addenda joined to it."""

    report: Report
    set_aside: Literal["superseded", "joined", "cancelled"] | None = None
    replaced_by: str | None = None


def place_in_exams(reports: Iterable[Report]) -> Iterator[Placed]:
    """One result a report, whatever their order. All reports of an accession must be given together."""
    exams: dict[tuple[bool, str], list[Report]] = defaultdict(list)
    for report in reports:
        # An unreadable addendum, or a report of unknown status, is quarantined alone and displaces nothing.
        apart = report.fault is not None and report.report_status in (None, "addendum")
        exams[(True, report.report_id) if apart or not report.accession else (False, report.accession)].append(report)
    for members in exams.values():
        yield from _place(sorted(members, key=_saved_order))


def _saved_order(report: Report) -> tuple[datetime, str]:
    # Padding puts r9 before r10.
    return report.updated_at or datetime.min, re.sub(
        r"\d+", lambda digits: digits[0].zfill(20), report.report_id
    ) + report.report_id


def _place(members: list[Report]) -> Iterator[Placed]:
    # A cancellation takes away what was saved before it. A report issued afterwards stands.
    cancelled = max((count for count, one in enumerate(members, 1) if one.report_status == "cancelled"), default=0)
    yield from (Placed(report, "cancelled") for report in members[:cancelled])
    if not (live := members[cancelled:]):
        return
    bodies = [report for report in live if report.report_status != "addendum"] or live[:1]
    finals = [report for report in bodies if report.report_status != "preliminary"]
    body = (finals or bodies)[-1]
    addenda = [report for report in live if report not in bodies]
    yield from (Placed(report, "superseded", body.report_id) for report in bodies if report is not body)
    yield from (Placed(report, "joined", body.report_id) for report in addenda)
    for addendum in addenda:
        body = _joined(body, addendum)
    yield Placed(body)


def _joined(body: Report, addendum: Report) -> Report:
    if body.text.strip() in addendum.text:  # many systems reissue the whole report with its addendum
        text = addendum.text
    elif addendum.text.strip() in body.text:
        text = body.text
    else:
        text = f"{body.text}\n\n{heading('addendum', body.text)}\n{addendum.text}"
    unstated = {field: getattr(addendum, field) for field in _TAKEN_FROM_ANY_PART if getattr(body, field) is None}
    return replace(body, text=text, **unstated)
