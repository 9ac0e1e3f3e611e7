"""What a batch of the source would change in the registry. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, text

from extractor.quality.admission import refusal_before_cleaning, refusal_before_reading
from extractor.registry.runs import Run
from extractor.registry.source_reports import read_exams, read_source_reports
from extractor.source.exams import Placed, place_in_exams
from extractor.source.report import Report
from extractor.source.versions import content_hash
from extractor.text.cleaning import Cleaned


@dataclass(frozen=True)
class Changes:
    read: Sequence[Report]
    gone: Collection[str]
    copies: list[Report]  # those read that differ from the registry's copy
    stale: list[Placed]  # whose rows must be written: reports that were read, and others of their exams
    unjoined: dict[str, Report]  # these without their addenda
    stored: dict[str, Any]  # the rows of `reports` for the stale and the gone
    on_trial: list[Report]  # all this holds only if each of these can be read by itself

    @property
    def to_extract(self) -> list[Report]:
        return [placed.report for placed in self.stale if not placed.set_aside]


def find_changes(
    connection: Connection, run: Run, read: Sequence[Report] = (), gone: Collection[str] = (),
    refused: Collection[str] = (),
) -> Changes:  # fmt: skip
    """`refused` has the ids of reports that were on trial and could not be read."""
    before = read_source_reports(connection, [*(report.report_id for report in read), *gone])
    read = [_remembering(report, before.get(report.report_id)) for report in read]
    copies = [report for report in read if before.get(report.report_id) != report]
    old = [before[report_id] for report_id in (*(report.report_id for report in copies), *gone) if report_id in before]
    of_interest = copies if run.redo == "changed" else read
    reports, crowded = read_exams(connection, [*of_interest, *old], before.keys())
    reports |= {report.report_id: report for report in of_interest}
    for report_id in gone:
        reports.pop(report_id, None)
    stored = _stored(connection, [*reports, *gone])
    unreadable = {each for each, report in reports.items() if _is_unreadable(report, stored.get(each), run)}
    placings = list(place_in_exams(reports.values(), {*refused, *unreadable}, crowded))
    stale = [placed for placed in placings if _is_stale(placed, stored.get(placed.report.report_id), run)]
    stale_exams = set(map(_exam_of, stale))
    on_trial = [reports[each.report.report_id] for each in placings if each.on_trial and _exam_of(each) in stale_exams]
    return Changes(read, gone, copies, stale, reports, stored, on_trial)


def _remembering(report: Report, before: Report | None) -> Report:
    """Once it is cancelled, a row no longer says that it was an addendum."""
    if before and report.report_status == "cancelled" and (before.is_addendum or before.report_status == "addendum"):
        return replace(report, is_addendum=True)
    return report


def _is_unreadable(report: Report, stored: Any, run: Run) -> bool:
    """As far as can be told without extracting it."""
    if not report.accession:  # then nothing depends on it
        return False
    if report.report_status == "addendum":  # never read by itself, and it would take its report into quarantine
        refusal = refusal_before_cleaning(report) or refusal_before_reading(Cleaned(report.text).decoded)
        return bool(refusal and not refusal.startswith("empty"))
    return bool(stored and stored.status == "quarantined" and not _is_stale(Placed(report), stored, run))


def _exam_of(placed: Placed) -> str:
    return placed.replaced_by or placed.report.report_id


def _stored(connection: Connection, report_ids: list[str]) -> dict[str, Any]:
    query = text("""
        SELECT report_id, status, replaced_by, coalesce(patient_id, shared_patient_id) AS patient_id, content_hash,
               model_version, rules_version
        FROM registry.reports WHERE report_id = ANY(:ids)
    """)
    return {row.report_id: row for row in connection.execute(query, {"ids": report_ids})}


def _is_stale(placed: Placed, stored: Any, run: Run) -> bool:
    if stored is None or run.redo == "all":
        return True
    is_outdated = (stored.model_version, stored.rules_version) != (run.model_version, run.rules_version)
    if run.redo == "outdated" and is_outdated:
        return True
    was_set_aside = None if stored.status in ("ok", "quarantined") else stored.status
    now = placed.set_aside, placed.replaced_by, content_hash(placed.report)
    return now != (was_set_aside, stored.replaced_by, stored.content_hash)
