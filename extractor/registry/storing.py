"""Writing a batch's changes to the registry. The caller holds the transaction."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import psycopg2
from sqlalchemy import Connection, text

from extractor.quality.row_rules import quarantined
from extractor.records.record import Record
from extractor.registry import absences, layouts
from extractor.registry.changes import Changes
from extractor.registry.copying import Row, copy_rows
from extractor.registry.history import rebuild_history
from extractor.registry.merges import note_merges
from extractor.registry.records import record_rows
from extractor.registry.reviews import publish, reapply_reviews
from extractor.registry.runs import Counts, Run
from extractor.registry.shared_ids import set_shared_ids_aside
from extractor.registry.source_reports import replace_source_reports
from extractor.source.exams import Placed
from extractor.source.versions import content_hash

_REJECTIONS = (psycopg2.IntegrityError, psycopg2.DataError)
_AS_GIVEN = (
    "patient_id", "exam_date", "accession", "report_status", "age", "procedure", "birth_date", "sex", "death_date",
)  # fmt: skip


@dataclass(frozen=True)
class _Entry:
    placed: Placed
    record: Record
    has_addenda: bool


def store_changes(connection: Connection, run: Run, changes: Changes, records: Iterable[Record]) -> Counts:
    """Replaces the rows of the reports read or gone, and of whatever they affect: their exams and their patients."""
    touched = [*(placed.report.report_id for placed in changes.stale), *changes.gone]
    layouts.note_layouts(connection, touched)
    replace_source_reports(connection, changes.copies, changes.gone)
    record_by_id = {record.report_id: record for record in records}
    entries = []
    for placed in changes.stale:
        report_id = placed.report.report_id
        record = Record(report_id=report_id) if placed.set_aside else record_by_id[report_id]
        entries.append(_Entry(placed, record, has_addenda=placed.report.text != changes.unjoined[report_id].text))

    written = {entry.record.report_id for entry in entries}
    replaced = [report_id for report_id in touched if report_id in changes.stored]
    connection.execute(text("DELETE FROM registry.reports WHERE report_id = ANY(:ids)"), {"ids": replaced})
    entries = _write_or_quarantine(connection, run, entries)
    owners = [*(changes.stored[report_id] for report_id in replaced), *(placed.report for placed in changes.stale)]
    patients = {each.patient_id for each in owners if each.patient_id}
    former = {report_id: changes.stored[report_id].patient_id for report_id in replaced}
    moves = {(former.get(each.report.report_id), each.report.patient_id) for each in changes.stale}
    patients |= note_merges(connection, moves)
    reassigned = set(set_shared_ids_aside(connection, patients)) - written
    rebuild_history(connection, patients, {entry.record.report_id: entry.record for entry in entries})
    if reassigned:
        publish(connection, reassigned)
    absences.mark_missing(connection, touched)
    layouts.follow_texts(connection, touched)
    reapply_reviews(connection, written)

    statuses = [entry.record.status for entry in entries if not entry.placed.set_aside]
    return Counts(
        stored=statuses.count("ok"),
        quarantined=statuses.count("quarantined"),
        set_aside=len(entries) - len(statuses),
        unchanged=sum(report.report_id not in written for report in changes.read),
        deleted=len(changes.gone),
    )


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
    record = quarantined(entry.record.report_id, f"rejected: a fact of the report breaks the registry's rule {rule}")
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
            **{field: getattr(report, field) for field in _AS_GIVEN},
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
