"""Remembering which patient an id was merged into, since outcomes come with the id alone."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, text

_UNDO = text("DELETE FROM registry.patient_merges WHERE former_id = ANY(:ids) RETURNING patient_id")
_WITH_REPORTS = text("""
    SELECT id FROM unnest(CAST(:ids AS text[])) id
    WHERE EXISTS (SELECT FROM registry.reports WHERE patient_id = id)
       OR EXISTS (SELECT FROM registry.reports WHERE shared_patient_id = id)
""")
_MERGE = text("""
    UPDATE registry.patient_merges SET patient_id = :patient_id WHERE patient_id = :former_id;
    INSERT INTO registry.patient_merges VALUES (:former_id, :patient_id)
""")


def note_merges(connection: Connection, moves: Collection[tuple[str | None, str | None]]) -> set[str]:
    """Takes the former and the present patient of each report just written. Returns those who lose outcomes."""
    # An id that has reports again is a patient of its own.
    parted = set(connection.scalars(_UNDO, {"ids": list({now for _, now in moves if now})}))
    targets = defaultdict(set)
    for former, now in moves:
        if former and former != now:
            targets[former].add(now)
    staying = set(connection.scalars(_WITH_REPORTS, {"ids": list(targets)})) if targets else set()
    for former, (now, *others) in targets.items():
        if now and not others and former not in staying:
            connection.execute(_MERGE, {"former_id": former, "patient_id": now})
    return parted
