"""What a batch of the source would change in the registry. Nothing here writes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, text

from extractor.registry.runs import Run
from extractor.registry.source_reports import read_source_reports
from extractor.source.exams import Placed, place_in_exams
from extractor.source.report import Report
from extractor.source.versions import content_hash


@dataclass(frozen=True)
class Changes:
    read: Sequence[Report]
    gone: Collection[str]
    copies: list[Report]  # those read that differ from the registry's copy
    stale: list[Placed]  # whose rows must be written: reports that were read, and others of their exams
    unjoined: dict[str, Report]  # these without their addenda
    stored: dict[str, Any]  # the rows of `reports` for the stale and the gone

    @property
    def to_extract(self) -> list[Report]:
        return [placed.report for placed in self.stale if not placed.set_aside]


def find_changes(connection: Connection, run: Run, read: Sequence[Report] = (), gone: Collection[str] = ()) -> Changes:
    before = read_source_reports(connection, "report_id", [*(report.report_id for report in read), *gone])
    copies = [report for report in read if before.get(report.report_id) != report]
    old = [before[report_id] for report_id in (*(report.report_id for report in copies), *gone) if report_id in before]
    of_interest = copies if run.redo == "changed" else read
    accessions = {report.accession for report in (*of_interest, *old) if report.accession}
    reports = read_source_reports(connection, "accession", accessions)
    reports |= {report.report_id: report for report in of_interest}
    for report_id in gone:
        reports.pop(report_id, None)
    stored = _stored(connection, [*reports, *gone])
    stale = [
        placed
        for placed in place_in_exams(reports.values())
        if _is_stale(placed, stored.get(placed.report.report_id), run)
    ]
    return Changes(read, gone, copies, stale, reports, stored)


def _stored(connection: Connection, report_ids: list[str]) -> dict[str, Any]:
    query = text("""
        SELECT report_id, status, replaced_by, patient_id, content_hash, model_version, rules_version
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
