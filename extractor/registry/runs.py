"""The log of runs, and the registry's bond to its source."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, text

from extractor.errors import RefusedError
from extractor.registry.connection import claim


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


@dataclass(frozen=True)
class Run:
    run_id: int
    started_at: datetime
    model_version: str
    rules_version: str
    counts: Counts


def bind_source(connection: Connection, identity: str, *, rebind: bool) -> None:
    """Ties a new registry to its source. Another source's ids would overwrite and delete this one's reports."""
    bound = connection.scalar(text("SELECT identity FROM registry.source"))
    if bound == identity:
        return
    if not rebind and connection.scalar(text("SELECT EXISTS (SELECT FROM registry.reports)")):
        raise RefusedError(
            f"This registry is filled from {bound}, not from {identity}. "
            "Use another registry or, if the same source has moved, give --rebind."
        )
    connection.execute(text("DELETE FROM registry.source"))
    connection.execute(text("INSERT INTO registry.source (identity) VALUES (:identity)"), {"identity": identity})


def start_run(connection: Connection, model_version: str, rules_version: str, dates: Dates | None) -> Run:
    kind = "backfill" if dates else "run"
    claim(connection, kind)
    # With the claim ours, any such job still marked as running has died.
    connection.execute(
        text("UPDATE registry.runs SET status = 'interrupted' WHERE status = 'running' AND kind = :kind"),
        {"kind": kind},
    )
    first, last = dates or (None, None)
    run_id, started_at = connection.execute(
        text("""
            INSERT INTO registry.runs (kind, model_version, rules_version, from_date, to_date)
            VALUES (:kind, :model, :rules, :first, :last) RETURNING run_id, started_at
        """),
        {"kind": kind, "model": model_version, "rules": rules_version, "first": first, "last": last},
    ).one()
    return Run(run_id, started_at, model_version, rules_version, Counts())


def save_counts(connection: Connection, run: Run) -> None:
    counts = asdict(run.counts)
    assignments = ", ".join(f"{name} = :{name}" for name in counts)
    connection.execute(text(f"UPDATE registry.runs SET {assignments} WHERE run_id = :id"), {"id": run.run_id, **counts})


def finish_run(
    connection: Connection, run: Run, status: Literal["succeeded", "failed", "interrupted"], error: str | None = None
) -> None:
    connection.execute(
        text("UPDATE registry.runs SET status = :status, error = :error, finished_at = now() WHERE run_id = :id"),
        {"id": run.run_id, "status": status, "error": error},
    )
