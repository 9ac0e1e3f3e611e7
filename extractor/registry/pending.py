"""Reports and records that wait for the quality gates, out of analysts' sight.

Several batches may hold versions of one report. Reads are numbered in turn, one that another has overtaken is made
again, and a later read withdraws the earlier ones once it is settled. So no batch overwrites a newer version.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, text

from extractor.quality.batch_rules import Outcome
from extractor.records.record import Record
from extractor.registry.copying import copy_values
from extractor.registry.source_reports import COLUMNS, cells_of
from extractor.source.report import Report
from extractor.source.versions import content_hash


class Extracted(NamedTuple):
    made_from: str  # the content and the versions, so that a record is never taken for another's
    text_length: int
    measures_a_lesion: bool
    record: Record


def reads_of(connection: Connection, report_ids: Collection[str]) -> set[tuple[str, datetime]]:
    """Changes whenever any job stores or deletes a version of one of these reports."""
    query = text("""
        SELECT report_id, read_at FROM registry.source_reports WHERE report_id = ANY(:ids)
        UNION ALL SELECT report_id, read_at FROM registry.pending_reports WHERE report_id = ANY(:ids)
    """)
    return {(row.report_id, row.read_at) for row in connection.execute(query, {"ids": list(report_ids)})}


def put_reports(connection: Connection, batch_id: int, reports: Sequence[Report]) -> None:
    connection.execute(text("DELETE FROM registry.pending_reports WHERE batch_id = :id"), {"id": batch_id})
    rows = ((batch_id, content_hash(report), *cells_of(report)) for report in reports)
    copy_values(connection, "registry.pending_reports", ["batch_id", "content_hash", *COLUMNS], rows)


def reports_of(connection: Connection, batch_id: int) -> list[Report]:
    query = text(f"SELECT {', '.join(COLUMNS)} FROM registry.pending_reports WHERE batch_id = :id ORDER BY turn")
    return [Report(*row) for row in connection.execute(query, {"id": batch_id})]


def without_held(connection: Connection, reports: Sequence[Report]) -> list[Report]:
    """Leaves out those that wait in a held batch just as they are now."""
    query = text("""
        SELECT content_hash FROM registry.pending_reports JOIN registry.batches USING (batch_id)
        WHERE status = 'held' AND report_id = ANY(:ids)
    """)
    held = set(connection.scalars(query, {"ids": [report.report_id for report in reports]}))
    return [report for report in reports if not held or content_hash(report) not in held]


def withdraw(connection: Connection, report_ids: Collection[str]) -> None:
    connection.execute(
        text("DELETE FROM registry.pending_reports WHERE report_id = ANY(:ids)"), {"ids": list(report_ids)}
    )


def withdraw_earlier(connection: Connection, batch_id: int) -> None:
    """Takes from other batches what they read of this batch's reports before it did."""
    # A batch is read in one go. A join would compare every pair, since the table is empty whenever it is analysed.
    query = text("""
        DELETE FROM registry.pending_reports
        WHERE turn < (SELECT min(turn) FROM registry.pending_reports WHERE batch_id = :id)
          AND report_id = ANY(ARRAY(SELECT report_id FROM registry.pending_reports WHERE batch_id = :id))
    """)
    connection.execute(query, {"id": batch_id})


def put_records(connection: Connection, batch_id: int, extracted: Iterable[Extracted]) -> None:
    """In place of any that the batch has of the same reports."""
    rows = [(batch_id, each.record.report_id, *each[:-1], each.record.model_dump_json()) for each in extracted]
    connection.execute(
        text("DELETE FROM registry.pending_records WHERE batch_id = :id AND report_id = ANY(:ids)"),
        {"id": batch_id, "ids": [row[1] for row in rows]},
    )
    copy_values(connection, "registry.pending_records", ["batch_id", "report_id", *Extracted._fields], rows)


def records_of(connection: Connection, batch_id: int) -> list[Extracted]:
    query = text(f"SELECT {', '.join(Extracted._fields)} FROM registry.pending_records WHERE batch_id = :id")
    return [
        Extracted(made_from, text_length, measured, Record.model_validate_json(record))
        for made_from, text_length, measured, record in connection.execute(query, {"id": batch_id})
    ]


def outcomes(connection: Connection, extracted: Sequence[Extracted]) -> list[Outcome]:
    query = text("""
        SELECT report_id,  -- a lesion that a registrar added is not one that the extractor has lost
               review_status IS NULL AND EXISTS (SELECT FROM registry.lesion_facts l WHERE l.report_id = r.report_id),
               reason
        FROM registry.reports r WHERE report_id = ANY(:ids)
    """)
    found = connection.execute(query, {"ids": [each.record.report_id for each in extracted]})
    before = {report_id: (had_lesions, reason) for report_id, had_lesions, reason in found}
    return [
        Outcome(each.record, each.measures_a_lesion, *before.get(each.record.report_id, (False, None)))
        for each in extracted
    ]
