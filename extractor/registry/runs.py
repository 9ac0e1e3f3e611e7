"""The log of runs."""

from dataclasses import asdict, dataclass, fields
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Connection, text

from extractor.errors import RefusedError
from extractor.registry.connection import claim, share_claim

Kind = Literal["run", "backfill", "release", "retry"]
# Which reports to extract again: those that changed, also those made by another model or rules version, or all.
Redo = Literal["changed", "outdated", "all"]


class Dates(NamedTuple):
    """A range of exam dates, both ends included."""

    first: date
    last: date


@dataclass
class Counts:
    """Reports, by what a run did with them."""

    stored: int = 0
    quarantined: int = 0
    set_aside: int = 0
    unchanged: int = 0
    deleted: int = 0
    missed: int = 0
    held: int = 0
    deletions_waiting: int = 0


@dataclass(frozen=True)
class Run:
    run_id: int
    kind: Kind
    redo: Redo
    started_at: datetime
    model_version: str
    rules_version: str


_RUN = ", ".join(field.name for field in fields(Run))
_COUNTS = [field.name for field in fields(Counts)]


def start_run(
    connection: Connection, kind: Kind, redo: Redo, model_version: str, rules_version: str, dates: Dates | None = None
) -> Run:
    """The caller holds the write lock."""
    claim(connection, kind, shareable=True)
    # With the claim ours, no process is at work on such a run: it has died, or a scheduler has it between two steps.
    values = {"kind": kind, "redo": redo, "model": model_version, "rules": rules_version}
    connection.execute(
        text("UPDATE registry.runs SET status = 'interrupted' WHERE status = 'running' AND kind = :kind"), values
    )
    first, last = dates or (None, None)
    started = text(f"""
        INSERT INTO registry.runs (kind, redo, model_version, rules_version, from_date, to_date)
        VALUES (:kind, :redo, :model, :rules, :first, :last) RETURNING {_RUN}
    """)
    return Run(*connection.execute(started, values | {"first": first, "last": last}).one())


def note_failed_start(connection: Connection, kind: Kind, redo: Redo, error: str) -> None:
    """It claims nothing, so a job of its kind that is under way goes on."""
    query = text("""
        INSERT INTO registry.runs (kind, redo, status, finished_at, model_version, rules_version, error)
        VALUES (:kind, :redo, 'failed', clock_timestamp(), '', '', :error)
    """)
    connection.execute(query, {"kind": kind, "redo": redo, "error": error})


def join_run(connection: Connection, run_id: int) -> Run:
    """A run that another process started. The caller holds the write lock."""
    query = text(f"SELECT status, {_RUN} FROM registry.runs WHERE run_id = :id")
    found = connection.execute(query, {"id": run_id}).first()
    if found is None or found.status != "running":
        raise RefusedError(f"Run {run_id} has ended, or a later one has taken over its work. Start a new run.")
    share_claim(connection, found.kind)
    return Run(*found[1:])


def note_source(connection: Connection, run: Run, utc_offset: timedelta) -> None:
    """Analysts may read `runs` and not `source`, and their `ctreg status` needs these."""
    query = text("""
        UPDATE registry.runs
        SET (read_from, nightly_cursor) = (SELECT identity, cursor FROM registry.source), utc_offset = :utc_offset
        WHERE run_id = :id
    """)
    connection.execute(query, {"id": run.run_id, "utc_offset": utc_offset})


def add_counts(connection: Connection, run: Run, counts: Counts) -> None:
    sums = ", ".join(f"{name} = {name} + :{name}" for name in _COUNTS)
    connection.execute(
        text(f"UPDATE registry.runs SET {sums} WHERE run_id = :id"), {"id": run.run_id, **asdict(counts)}
    )


def read_counts(connection: Connection, run_id: int) -> Counts:
    query = text(f"SELECT {', '.join(_COUNTS)} FROM registry.runs WHERE run_id = :id")
    return Counts(*connection.execute(query, {"id": run_id}).one())


def finish_run(
    connection: Connection, run_id: int, status: Literal["succeeded", "failed", "interrupted"], error: str | None = None
) -> None:
    connection.execute(
        text("""
            UPDATE registry.runs SET status = :status, error = :error, finished_at = now()
            WHERE run_id = :id AND status = 'running'
        """),
        {"id": run_id, "status": status, "error": error},
    )
