"""Keeping registrars' work for a while after its report has left the source. The caller holds the transaction."""

from collections.abc import Collection

from sqlalchemy import Connection, text

_DAYS_RESTORABLE = 30

# Corrections quote a report and its addenda, so they need all of these. A decision needs any one of its reports.
_MARKS = (
    """
    UPDATE registry.corrected_texts SET missing_since = CASE
        WHEN NOT made_from <@ ARRAY(SELECT report_id FROM registry.source_reports WHERE report_id = ANY(made_from))
        THEN coalesce(missing_since, now())
    END
    WHERE made_from && CAST(:ids AS text[])
    """,
    """
    UPDATE registry.decisions SET missing_since = CASE
        WHEN NOT EXISTS (SELECT FROM registry.source_reports WHERE report_id = ANY(report_ids))
        THEN coalesce(missing_since, now())
    END
    WHERE report_ids && CAST(:ids AS text[])
    """,
)


def mark_missing(connection: Connection, report_ids: Collection[str]) -> None:
    """After these reports have been written or deleted."""
    for mark in _MARKS:
        connection.execute(text(mark), {"ids": list(report_ids)})


def purge_missing(connection: Connection) -> None:
    for table in ("corrected_texts", "decisions"):
        purge = text(f"DELETE FROM registry.{table} WHERE missing_since < now() - make_interval(days => :days)")
        connection.execute(purge, {"days": _DAYS_RESTORABLE})
