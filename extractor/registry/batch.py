"""Bringing the registry up to date with one batch of the source. The caller holds the transaction."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import psycopg2
from sqlalchemy import Connection, text

from extractor.record import Record
from extractor.registry.copying import Row, copy_rows
from extractor.registry.history import rebuild_history
from extractor.registry.records import record_rows
from extractor.registry.runs import Run
from extractor.registry.source_reports import read_source_reports, replace_source_reports
from extractor.source.exams import Placed, place_in_exams
from extractor.source.report import Report
from extractor.source.versions import content_hash

Extract = Callable[[Iterable[Report]], Iterator[Record]]
# Which reports to extract again: those that changed, also those made by another model or rules version, or all.
Redo = Literal["changed", "outdated", "all"]

_REJECTIONS = (psycopg2.IntegrityError, psycopg2.DataError)


@dataclass(frozen=True)
class _Entry:
    placed: Placed
    record: Record
    has_addenda: bool


def store_batch(
    connection: Connection, run: Run, extract: Extract, *,
    read: Sequence[Report] = (), gone: Collection[str] = (), redo: Redo = "changed",
) -> None:  # fmt: skip
    """Replaces the rows of the reports read or gone, and of whatever they affect: their exams and their patients."""
    reports = _update_copies(connection, read, gone, redo)
    stored = _stored(connection, [*reports, *gone])
    stale = [
        placed
        for placed in place_in_exams(reports.values())
        if _is_stale(placed, stored.get(placed.report.report_id), run, redo)
    ]
    records = extract(placed.report for placed in stale if not placed.set_aside)
    entries = []
    for placed in stale:
        report_id = placed.report.report_id
        record = Record(report_id=report_id) if placed.set_aside else next(records)
        entries.append(_Entry(placed, record, has_addenda=placed.report.text != reports[report_id].text))

    written = {entry.record.report_id for entry in entries}
    replaced = [report_id for report_id in (*written, *gone) if report_id in stored]
    connection.execute(text("DELETE FROM registry.reports WHERE report_id = ANY(:ids)"), {"ids": replaced})
    entries = _write_or_quarantine(connection, run, entries)
    patients = {stored[report_id].patient_id for report_id in replaced} | {one.report.patient_id for one in stale}
    rebuild_history(connection, patients - {None}, {entry.record.report_id: entry.record for entry in entries})

    counts = run.counts
    counts.deleted += len(gone)
    counts.unchanged += sum(report.report_id not in written for report in read)
    for entry in entries:
        if entry.placed.set_aside:
            counts.set_aside += 1
        elif entry.record.status == "ok":
            counts.stored += 1
        else:
            counts.quarantined += 1


def _update_copies(
    connection: Connection, read: Sequence[Report], gone: Collection[str], redo: Redo
) -> dict[str, Report]:
    """Saves what changed. Returns the reports to look at, with all others of their accessions, old and new."""
    before = read_source_reports(connection, "report_id", [*(report.report_id for report in read), *gone])
    changed = [report for report in read if before.get(report.report_id) != report]
    old = [before[report_id] for report_id in (*(report.report_id for report in changed), *gone) if report_id in before]
    replace_source_reports(connection, [report.report_id for report in old], changed)
    of_interest = changed if redo == "changed" else read
    accessions = {report.accession for report in (*of_interest, *old) if report.accession}
    return {report.report_id: report for report in of_interest} | read_source_reports(
        connection, "accession", accessions
    )


def _stored(connection: Connection, report_ids: list[str]) -> dict[str, Any]:
    query = text("""
        SELECT report_id, status, replaced_by, patient_id, content_hash, model_version, rules_version
        FROM registry.reports WHERE report_id = ANY(:ids)
    """)
    return {row.report_id: row for row in connection.execute(query, {"ids": report_ids})}


def _is_stale(placed: Placed, stored: Any, run: Run, redo: Redo) -> bool:
    if stored is None or redo == "all":
        return True
    if redo == "outdated" and (stored.model_version, stored.rules_version) != (run.model_version, run.rules_version):
        return True
    was_set_aside = None if stored.status in ("ok", "quarantined") else stored.status
    now = placed.set_aside, placed.replaced_by, content_hash(placed.report)
    return now != (was_set_aside, stored.replaced_by, stored.content_hash)


def _write_or_quarantine(connection: Connection, run: Run, entries: list[_Entry]) -> list[_Entry]:
    """One row that breaks a constraint fails the whole COPY, so halve the batch until its report is found."""
    try:
        with connection.begin_nested():
            _write(connection, run, entries)
        return entries
    except _REJECTIONS as error:
        rule = error.diag.constraint_name or type(error).__name__
    if len(entries) > 1:
        half = len(entries) // 2
        return [
            kept for part in (entries[:half], entries[half:]) for kept in _write_or_quarantine(connection, run, part)
        ]
    (entry,) = entries
    reason = f"rejected: a fact of the report breaks the registry's rule {rule}"
    record = Record(report_id=entry.record.report_id, status="quarantined", reason=reason)
    entries = [_Entry(entry.placed, record, entry.has_addenda)]
    _write(connection, run, entries)
    return entries


def _write(connection: Connection, run: Run, entries: list[_Entry]) -> None:
    rows: dict[str, list[Row]] = defaultdict(list)
    for entry in entries:
        report = entry.placed.report
        about = {
            "status": entry.placed.set_aside or entry.record.status,
            "replaced_by": entry.placed.replaced_by,
            "patient_id": report.patient_id,
            "exam_date": report.exam_date,
            "accession": report.accession,
            "report_status": report.report_status,
            "age": report.age,
            "content_hash": content_hash(report),
            "run_id": run.run_id,
            "model_version": run.model_version,
            "rules_version": run.rules_version,
        }
        for table, row in record_rows(entry.record, about):
            rows[table].append(row)
        if entry.has_addenda:
            rows["joined_texts"].append({"report_id": report.report_id, "text": report.text})
    for table, table_rows in rows.items():
        copy_rows(connection, table, table_rows)
