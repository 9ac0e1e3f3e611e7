"""Where loading stands, from the registry alone."""

from typing import Any

from sqlalchemy import Connection, text

_RUNS_SHOWN = 10
# From what the analyst's role may read. The nightly run has values of its own, so that no backfill hides its failure.
_OVERVIEW = """
    SELECT bound.source, bound.cursor, last_success,
           round(extract(epoch FROM now() - last_success) / 3600, 1)::float AS hours_since_success,
           round(extract(epoch FROM bound.clock - bound.cursor) / 3600, 1)::float AS lag_hours,
           nightly.status AS nightly_status, nightly.error AS nightly_error
    FROM (SELECT max(finished_at) AS last_success FROM registry.runs WHERE kind = 'run' AND status = 'succeeded') run
    LEFT JOIN (
        SELECT read_from AS source, max(nightly_cursor) OVER (PARTITION BY read_from) AS cursor,
               coalesce(timezone('UTC', now()) + utc_offset, localtimestamp) AS clock
        FROM registry.runs WHERE read_from IS NOT NULL ORDER BY run_id DESC LIMIT 1
    ) bound ON true
    LEFT JOIN (SELECT status, error FROM registry.runs WHERE kind = 'run' ORDER BY run_id DESC LIMIT 1) nightly ON true
"""
_LISTS = {
    "reports": "SELECT status, count(*) AS reports FROM registry.reports GROUP BY 1 ORDER BY 2 DESC, 1",
    "quarantine": "SELECT code, count(*) AS reports FROM registry.quarantine GROUP BY 1 ORDER BY 2 DESC, 1",
    "versions": """
        SELECT model_version, rules_version, count(*) AS reports FROM registry.reports
        GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
    """,
    "shared_patient_ids": """
        SELECT shared_patient_id, count(*) AS reports FROM registry.reports WHERE shared_patient_id IS NOT NULL
        GROUP BY 1 ORDER BY 2 DESC, 1
    """,
    "held_batches": "SELECT batch_id, run_id, reports, reason FROM registry.held_batches ORDER BY 1",
    "last_runs": f"""
        SELECT run_id, kind, status, started_at, stored, quarantined, deleted, held, error
        FROM registry.runs ORDER BY run_id DESC LIMIT {_RUNS_SHOWN}
    """,
}


def read_status(connection: Connection) -> dict[str, Any]:
    """Single values, and lists of rows. The caller holds the transaction."""
    status = dict(connection.execute(text(_OVERVIEW)).mappings().one())
    for name, query in _LISTS.items():
        status[name] = [dict(row) for row in connection.execute(text(query)).mappings()]
    return status
