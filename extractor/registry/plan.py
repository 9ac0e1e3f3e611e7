"""Which reports a job must read or delete. The lists live in temporary tables, so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, text

from extractor.registry.copying import copy_values
from extractor.registry.runs import Dates, Run
from extractor.source.database import NO_ID, Listed, SourceDatabase, Wanted

_LISTING = """
    CREATE TEMPORARY TABLE listing (
        report_id text COLLATE "C", key text, updated_at timestamp, patient_id text, exam_date date, accession text
    )
"""
# Comparing each report's own time finds a late commit however late. The window behind the cursor is for an edit
# that leaves the time as it was: one in the same tick of the clock, or on the same day where the time is a date.
_NEW_OR_CHANGED = """
    SELECT l.report_id
    FROM (SELECT report_id, max(updated_at) AS updated_at, count(*) FROM pg_temp.listing GROUP BY 1) l
    LEFT JOIN registry.source_reports s ON s.report_id = l.report_id
    CROSS JOIN registry.source
    WHERE :everything OR source.mapping IS DISTINCT FROM :mapping
       OR (l.updated_at = s.updated_at) IS NOT TRUE OR l.count <> s.row_count
       OR l.updated_at >= source.cursor - :overlap
"""
_IN_DATES = """
    SELECT report_id FROM pg_temp.listing WHERE exam_date BETWEEN :first AND :last
    UNION ALL SELECT report_id FROM registry.reports WHERE exam_date BETWEEN :first AND :last
    UNION ALL SELECT report_id FROM pg_temp.listing
    WHERE accession IN (SELECT accession FROM pg_temp.listing WHERE exam_date BETWEEN :first AND :last)
"""
# A patient's reports go in one batch, so that their history is worked out once.
_TO_READ = """
    CREATE TEMPORARY TABLE to_read AS
    SELECT row_number() OVER (ORDER BY min(patient_id), report_id) AS place,
           report_id, array_agg(DISTINCT key) AS keys, count(*)
    FROM pg_temp.listing WHERE report_id IN ({ids}) GROUP BY report_id
"""
# What another job has stored since this one started may be newer than the listing.
_TO_DELETE = """
    CREATE TEMPORARY TABLE to_delete AS
    SELECT row_number() OVER () AS place, report_id FROM registry.source_reports s
    WHERE NOT EXISTS (SELECT FROM pg_temp.listing l WHERE l.report_id = s.report_id) AND read_at < :started_at
      AND (NOT :keep_deleted OR report_id = :no_id) AND (:first IS NULL OR exam_date BETWEEN :first AND :last)
"""
# A time in the future is a typing error, and would carry the window away from the present.
_ADVANCE = """
    UPDATE registry.source SET mapping = :mapping,
        cursor = (SELECT max(updated_at) FROM pg_temp.listing WHERE updated_at < localtimestamp + interval '2 days')
"""
_HANDFUL = 10
_USUAL_SHARE_DELETED = 0.01


@dataclass(frozen=True)
class Plan:
    to_read: int
    to_delete: int
    stored: int

    @property
    def deletes_too_much(self) -> bool:
        """What an emptied, half-restored or wrong source looks like."""
        return self.to_delete > max(_HANDFUL, self.stored * _USUAL_SHARE_DELETED) or 0 < self.to_delete == self.stored


def make_plan(
    connection: Connection, source: SourceDatabase, run: Run, dates: Dates | None, *, everything: bool
) -> Plan:
    first, last = dates or (None, None)
    values = {
        "first": first,
        "last": last,
        "everything": everything,
        "mapping": source.mapping,
        "overlap": timedelta(hours=source.settings.overlap_hours),
        "keep_deleted": source.settings.keep_deleted,
        "started_at": run.started_at,
        "no_id": NO_ID,
    }
    with connection.begin():
        connection.execute(text(_LISTING))
        for page in source.listing(with_exams=dates is not None):
            copy_values(connection, "pg_temp.listing", Listed._fields, page)
        connection.execute(text("ANALYZE pg_temp.listing"))
        to_read = connection.execute(text(_TO_READ.format(ids=_IN_DATES if dates else _NEW_OR_CHANGED)), values)
        to_delete = connection.execute(text(_TO_DELETE), values)
        for table in ("to_read", "to_delete"):
            connection.execute(text(f"CREATE INDEX ON pg_temp.{table} (place)"))
        stored = connection.scalar(text("SELECT count(*) FROM registry.reports")) if to_delete.rowcount else 0
        return Plan(to_read.rowcount, to_delete.rowcount, stored)


def batches_to_read(connection: Connection, size: int) -> Iterator[list[Wanted]]:
    return ([Wanted(*row[1:]) for row in page] for page in _pages(connection, "to_read", size))


def batches_to_delete(connection: Connection, size: int) -> Iterator[list[str]]:
    return ([row.report_id for row in page] for page in _pages(connection, "to_delete", size))


def advance_cursor(connection: Connection, source: SourceDatabase) -> None:
    connection.execute(text(_ADVANCE), {"mapping": source.mapping})


def _pages(connection: Connection, table: str, size: int) -> Iterator[list[Row[*tuple[Any, ...]]]]:
    query = text(f"SELECT * FROM pg_temp.{table} WHERE place > :done AND place <= :done + :size ORDER BY place")
    done = 0
    while True:
        with connection.begin():
            page = list(connection.execute(query, {"done": done, "size": size}))
        if not page:
            return
        yield page
        done += size
