"""A run's batches on their way: planned, extracted, passed or held, and published."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, fields
from typing import Literal, NamedTuple

from sqlalchemy import Connection, text

from extractor.quality.batch_rules import Tally
from extractor.quality.suites import Result
from extractor.registry.copying import copy_rows
from extractor.source.interface import Wanted

Status = Literal["planned", "extracted", "passed", "held", "published", "discarded", "superseded"]
UNDER_WAY: tuple[Status, ...] = ("planned", "extracted", "passed")

_WAITING = ("pending_reports", "pending_records")
# A discarded batch keeps its list, which tells the next run what to read again.
_SPENT = {"discarded": _WAITING, "published": (*_WAITING, "batch_reports"), "superseded": (*_WAITING, "batch_reports")}
_USUAL_BATCHES = 20
_TALLY = [field.name for field in fields(Tally)]


class Batch(NamedTuple):
    batch_id: int
    size: int
    deletes: bool


class Held(NamedTuple):
    batch_id: int
    run_id: int
    reports: int
    reason: str


def batches_of(connection: Connection, run_id: int, statuses: Collection[Status] = UNDER_WAY) -> list[Batch]:
    """Deletions come last, so that a report that replaces a deleted one is there first."""
    query = text("""
        SELECT batch_id, size, deletes FROM registry.batches WHERE run_id = :id AND status = ANY(:statuses)
        ORDER BY deletes, batch_id
    """)
    return [Batch(*row) for row in connection.execute(query, {"id": run_id, "statuses": list(statuses)})]


def is_at(connection: Connection, batch_id: int, status: Status) -> bool:
    """Asked under the write lock, it makes a step happen once, however often a scheduler delivers it."""
    query = text("SELECT status FROM registry.batches WHERE batch_id = :id")
    return bool(connection.scalar(query, {"id": batch_id}) == status)


def move_to(connection: Connection, batch_id: int, status: Status, reason: str | None = None) -> None:
    connection.execute(
        text("""
            UPDATE registry.batches
            SET status = :status, reason = coalesce(:reason, reason), moved_at = clock_timestamp()
            WHERE batch_id = :id
        """),
        {"id": batch_id, "status": status, "reason": reason},
    )
    for table in _SPENT.get(status, ()):
        connection.execute(text(f"DELETE FROM registry.{table} WHERE batch_id = :id"), {"id": batch_id})


def split_off(connection: Connection, batch_id: int, report_ids: Collection[str]) -> int:
    """Moves these reports of a batch to a new one of the same run."""
    values = {"id": batch_id, "ids": list(report_ids), "size": len(report_ids)}
    new = text("""
        INSERT INTO registry.batches (batch_id, run_id, size, deletes, status)
        SELECT nextval('registry.batch_ids'), run_id, :size, deletes, status FROM registry.batches WHERE batch_id = :id
        RETURNING batch_id
    """)
    new_id: int = connection.execute(new, values).scalar_one()
    connection.execute(text("UPDATE registry.batches SET size = size - :size WHERE batch_id = :id"), values)
    for table in (*_WAITING, "batch_reports"):
        move = text(f"UPDATE registry.{table} SET batch_id = :new WHERE batch_id = :id AND report_id = ANY(:ids)")
        connection.execute(move, values | {"new": new_id})
    return new_id


def forget(connection: Connection, batch_id: int) -> None:
    connection.execute(text("DELETE FROM registry.batches WHERE batch_id = :id"), {"id": batch_id})


def forget_abandoned(connection: Connection) -> None:
    """What ended runs left undone. They moved no cursor, so the next plan finds it again."""
    connection.execute(
        text("""
            DELETE FROM registry.batches b USING registry.runs r
            WHERE r.run_id = b.run_id AND r.status <> 'running' AND b.status = ANY(:statuses)
        """),
        {"statuses": list(UNDER_WAY)},
    )


def close_emptied(connection: Connection) -> None:
    """Held batches whose reports have all been read again since, or deleted."""
    query = (
        "SELECT batch_id FROM registry.batches WHERE status = 'held' EXCEPT SELECT batch_id FROM registry.held_batches"
    )
    for batch_id in connection.scalars(text(query)).all():
        move_to(connection, batch_id, "superseded")


def wanted_by(connection: Connection, batch_id: int) -> list[Wanted]:
    query = text("SELECT report_id, keys, row_count FROM registry.batch_reports WHERE batch_id = :id ORDER BY 1")
    return [Wanted(*row) for row in connection.execute(query, {"id": batch_id})]


def save_tally(connection: Connection, batch_id: int, tally: Tally) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in _TALLY)
    query = text(f"UPDATE registry.batches SET {assignments} WHERE batch_id = :id")
    connection.execute(query, {"id": batch_id, **asdict(tally)})


def usual_tally(connection: Connection) -> Tally:
    sums = ", ".join(f"coalesce(sum({name}), 0)" for name in _TALLY)
    query = text(f"""
        SELECT {sums} FROM (
            SELECT * FROM registry.batches WHERE status = 'published' AND judged > 0 ORDER BY batch_id DESC LIMIT :count
        ) latest
    """)
    return Tally(*connection.execute(query, {"count": _USUAL_BATCHES}).one())


def save_results(connection: Connection, run_id: int, batch_id: int | None, results: Sequence[Result]) -> None:
    rows = [
        {"run_id": run_id, "batch_id": batch_id, "rule": rule, "checked": checked, "failed": len(failing)}
        for rule, _, checked, failing in results
    ]
    copy_rows(connection, "quality_results", rows)


def held_batches(connection: Connection) -> list[Held]:
    query = text(f"SELECT {', '.join(Held._fields)} FROM registry.held_batches ORDER BY 1")
    return [Held(*row) for row in connection.execute(query)]
