"""Which reports a job must read or delete, cut into batches. The lists stay in the database, so memory stays flat."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, text

from extractor.registry.connection import writing
from extractor.registry.copying import copy_columns
from extractor.registry.runs import Counts, Dates, Kind, Redo, Run, add_counts
from extractor.source.interface import Source

# Such an entry is of a row or a file that could not be read. When it goes, no report has aged out.
STANDS_FOR_A_ROW = "split_part(fault, ':', 1) IN ('no_id', 'bad_report_id', 'bad_row', 'bad_file')"
_LISTING = """
    CREATE TEMPORARY TABLE listing (
        report_id text COLLATE "C", key text, updated_at timestamp, patient_id text COLLATE "C", exam_date date,
        accession text COLLATE "C", checksum bigint
    )
"""
_DIFFERS = "(l.updated_at, l.row_count, l.checksum) IS DISTINCT FROM (s.updated_at, s.row_count, s.checksum)"
# Every report that is new, changed, recent or no longer listed: on most nights, few. Comparing each report's own time
# finds a late commit however late. The window behind the cursor is for an edit that leaves the time as it was: one in
# the same tick of the clock, or on the same day where the time is a date. Both sides are put in order so that they are
# merged, which takes half the time of hashing them, and no memory.
_NOTABLE = f"""
    CREATE TEMPORARY TABLE notable AS
    SELECT report_id, l.row_count IS NOT NULL AS is_listed
    FROM (
        SELECT report_id, count(*) AS row_count, max(updated_at) AS updated_at,
               CAST(sum(checksum) AS bigint) AS checksum
        FROM pg_temp.listing GROUP BY 1 ORDER BY 1
    ) l
    FULL JOIN (
        SELECT report_id COLLATE "C" AS report_id, updated_at, row_count, checksum
        FROM registry.source_reports ORDER BY 1
    ) s USING (report_id)
    WHERE {_DIFFERS} OR l.updated_at IS NULL OR l.updated_at >= (SELECT cursor - :overlap FROM registry.source)
"""
# What another job has stored since this one started may be newer than the listing.
_GONE = f"""
    CREATE TEMPORARY TABLE gone AS
    SELECT n.report_id FROM pg_temp.notable n JOIN registry.source_reports s ON s.report_id = n.report_id
    WHERE NOT is_listed AND read_at < :started_at
      AND (NOT :keep_deleted OR {STANDS_FOR_A_ROW}) AND (:first IS NULL OR exam_date BETWEEN :first AND :last)
"""
_WITHDRAW_GONE = """
    DELETE FROM registry.pending_reports p
    WHERE NOT EXISTS (SELECT FROM pg_temp.listing l WHERE l.report_id = p.report_id) AND read_at < :started_at
      AND NOT :keep_deleted
"""
_SET_BACK = """
    SELECT report_id FROM registry.batch_reports JOIN registry.batches USING (batch_id) WHERE status = 'discarded'
"""
_NEW_OR_CHANGED = f"SELECT report_id FROM pg_temp.notable WHERE is_listed UNION {_SET_BACK}"
_ALL_LISTED = f"SELECT report_id FROM pg_temp.listing UNION {_SET_BACK}"
_IN_DATES = """
    SELECT report_id FROM pg_temp.listing WHERE exam_date BETWEEN :first AND :last
    UNION SELECT report_id FROM registry.reports WHERE exam_date BETWEEN :first AND :last
    UNION SELECT report_id FROM pg_temp.listing
    WHERE (accession, patient_id) IN (
        SELECT accession, patient_id FROM pg_temp.listing WHERE exam_date BETWEEN :first AND :last
    )
    UNION SELECT report_id FROM pg_temp.listing
    WHERE patient_id IS NULL
      AND accession IN (SELECT accession FROM pg_temp.listing WHERE exam_date BETWEEN :first AND :last)
"""
_OUTDATED = """
    SELECT report_id FROM registry.reports WHERE :everything OR (model_version, rules_version) <> (:model, :rules)
"""
# The gates judge a batch as a whole. So new reports are neither thinned out by unchanged ones nor mixed with those
# that were held before, and batches are of even size, with no small last one. A report that has aged out of the
# source has no keys. A patient's reports go together, so that their history is worked out once.
_WORK = f"""
    CREATE TEMPORARY TABLE work AS
    WITH listed AS (
        SELECT report_id, array_agg(DISTINCT coalesce(key, to_json(report_id)::text)) AS keys, count(*) AS row_count,
               max(updated_at) AS updated_at, sum(checksum) AS checksum, min(patient_id) AS patient_id
        FROM pg_temp.listing WHERE report_id IN (SELECT report_id FROM pg_temp.wanted) GROUP BY report_id
    ), sorted AS (
        SELECT w.report_id, coalesce(l.keys, '{{}}') AS keys, coalesce(l.row_count, 0) AS row_count,
               coalesce(l.patient_id, s.patient_id) AS patient_id,
               CASE WHEN h.report_id IS NOT NULL THEN 'held'
                    WHEN l.report_id IS NOT NULL AND {_DIFFERS} THEN 'new' ELSE 'seen' END AS lot
        FROM pg_temp.wanted w
        LEFT JOIN listed l ON l.report_id = w.report_id
        LEFT JOIN registry.source_reports s ON s.report_id = w.report_id
        LEFT JOIN (
            {_SET_BACK}
            UNION SELECT report_id FROM registry.pending_reports JOIN registry.batches USING (batch_id)
            WHERE status = 'held'
        ) h ON h.report_id = w.report_id
        WHERE coalesce(l.report_id, s.report_id) IS NOT NULL
          AND NOT EXISTS (SELECT FROM pg_temp.gone g WHERE g.report_id = w.report_id)
        UNION ALL SELECT report_id, '{{}}', 0, NULL, 'gone' FROM pg_temp.gone WHERE :deletes
    ), placed AS (
        SELECT *, row_number() OVER (PARTITION BY lot ORDER BY patient_id, report_id) - 1 AS place,
               count(*) OVER (PARTITION BY lot) AS total
        FROM sorted
    )
    SELECT report_id, keys, row_count, lot, place * ((total + :size - 1) / :size) / total AS part FROM placed
"""
_BATCHES = """
    WITH parts AS (
        SELECT nextval('registry.batch_ids') AS batch_id, * FROM (
            SELECT lot, part, count(*) AS size FROM pg_temp.work GROUP BY 1, 2 ORDER BY 1, 2
        ) in_order
    ), made AS (
        INSERT INTO registry.batches (batch_id, run_id, size, deletes, status)
        SELECT batch_id, :run_id, size, lot = 'gone', CASE lot WHEN 'gone' THEN 'passed' ELSE 'planned' END FROM parts
    )
    INSERT INTO registry.batch_reports (batch_id, report_id, keys, row_count)
    SELECT batch_id, report_id, keys, row_count FROM pg_temp.work JOIN parts USING (lot, part) ORDER BY batch_id
"""
# A time in the future is a typing error, and would carry the window away from the present.
_PROPOSE_CURSOR = """
    UPDATE registry.source SET next_mapping = :mapping, next_cursor = (
        SELECT max(updated_at) FROM pg_temp.listing WHERE updated_at < localtimestamp + interval '2 days'
    )
"""
_HANDFUL = 10
_USUAL_SHARE_DELETED = 0.01


@dataclass(frozen=True)
class Scope:
    """For a nightly run, `everything` compares every report; for a backfill, it extracts every one again."""

    backfill: bool = False
    dates: Dates | None = None
    everything: bool = False

    @property
    def kind(self) -> Kind:
        return "backfill" if self.backfill else "run"

    @property
    def redo(self) -> Redo:
        return "changed" if not self.backfill else "all" if self.everything else "outdated"


def make_plan(
    connection: Connection, source: Source, run: Run, scope: Scope, batch_size: int, *, allow_deletions: bool
) -> None:
    first, last = scope.dates or (None, None)
    values = {
        "first": first,
        "last": last,
        "everything": scope.everything,
        "mapping": source.mapping,
        "overlap": timedelta(hours=source.settings.overlap_hours),
        "keep_deleted": source.settings.keep_deleted,
        "started_at": run.started_at,
        "model": run.model_version,
        "rules": run.rules_version,
        "run_id": run.run_id,
        "size": batch_size,
    }
    with connection.begin():
        _copy_listing(connection, source, with_exams=scope.dates is not None)
        connection.execute(text(_NOTABLE), values)
        connection.execute(text("ANALYZE pg_temp.notable"))
        gone = connection.execute(text(_GONE), values).rowcount
        connection.execute(text(f"CREATE TEMPORARY TABLE wanted AS {_ids_to_read(connection, source, scope)}"), values)
        connection.execute(text("ANALYZE pg_temp.gone, pg_temp.wanted"))
        deletes = allow_deletions or source.settings.keep_deleted or not _is_too_many(connection, gone)
        connection.execute(text(_WORK), values | {"deletes": deletes})
        connection.execute(text(_BATCHES), values)
    with writing(connection):
        if deletes:
            connection.execute(text(_WITHDRAW_GONE), values)
        else:
            add_counts(connection, run, Counts(deletions_waiting=gone))
        if not scope.backfill:
            connection.execute(text(_PROPOSE_CURSOR), values)
        connection.execute(
            text("DROP TABLE pg_temp.listing, pg_temp.notable, pg_temp.gone, pg_temp.wanted, pg_temp.work")
        )


def advance_cursor(connection: Connection, run: Run) -> None:
    """Once each batch of a nightly run is published or held, which settles those discarded before it too."""
    connection.execute(text("UPDATE registry.source SET cursor = next_cursor, mapping = next_mapping"))
    note = text("UPDATE registry.runs SET nightly_cursor = (SELECT cursor FROM registry.source) WHERE run_id = :id")
    connection.execute(note, {"id": run.run_id})
    settled = text("""
        DELETE FROM registry.batch_reports r USING registry.batches b
        WHERE b.batch_id = r.batch_id AND b.status = 'discarded' AND b.moved_at < :started_at
    """)
    connection.execute(settled, {"started_at": run.started_at})


def _copy_listing(connection: Connection, source: Source, *, with_exams: bool) -> None:
    """Each page is written while the source finds the next."""
    connection.execute(text(_LISTING))
    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(lambda: None)
        for page in source.listing(with_exams=with_exams):
            written.result()
            written = writer.submit(copy_columns, connection, "pg_temp.listing", page._asdict())
        written.result()
    connection.execute(text("ANALYZE pg_temp.listing (report_id, exam_date, accession)"))


def _ids_to_read(connection: Connection, source: Source, scope: Scope) -> str:
    if scope.backfill:
        return _IN_DATES if scope.dates else _OUTDATED
    is_remapped = connection.scalar(text("SELECT mapping FROM registry.source")) != source.mapping
    return _ALL_LISTED if scope.everything or is_remapped else _NEW_OR_CHANGED


def _is_too_many(connection: Connection, gone: int) -> bool:
    """What an emptied, half-restored or wrong source looks like."""
    if not gone:
        return False
    stored = connection.scalar(text("SELECT count(*) FROM registry.reports"))
    return bool(gone > max(_HANDFUL, stored * _USUAL_SHARE_DELETED) or gone == stored)
