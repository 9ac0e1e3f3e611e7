"""People's decisions on cases and follow-ups. The caller holds the transaction, in `connection.writing`.

Each function that decides returns the decision's id, and leaves the patient's cases, tumours and follow-ups current.
"""

import json
from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, text

from extractor.errors import InputError, RefusedError
from extractor.history.rulings import Anchor
from extractor.registry.history import rebuild_owners
from extractor.registry.outside import DECISIONS, named, owner_of
from extractor.source.fields import storable

_LONGEST_REASON = 1000
_SHOWINGS = text("""
    SELECT r.patient_id, r.report_id, r.exam_date, l.side, l.lobe, l.long_mm, l.evidence
    FROM registry.case_exams e
    JOIN registry.reports r USING (report_id)
    LEFT JOIN registry.lesion_facts l USING (report_id, position)
    WHERE case_id = :id ORDER BY r.exam_date, r.report_id
""")
_INSERT = text("""
    INSERT INTO registry.decisions (kind, patient_id, report_ids, anchors, reason, effective_date, made_by)
    VALUES (:kind, :patient_id, :report_ids, :anchors, :reason, :on, :by) RETURNING decision_id
""")


class Logged(NamedTuple):
    """A decision, as a patient's history lists it."""

    decision_id: int
    kind: str  # confirm, rule_out, close_ct or close_work_up
    report_ids: list[str]
    anchors: list[dict[str, Any]]  # each with report_id, exam_date, side, lobe and long_mm
    reason: str | None
    effective_date: date | None
    made_by: str
    made_at: datetime
    undone_by: str | None
    undone_at: datetime | None


def confirm_case(
    connection: Connection, case_id: UUID | str, by: str, reason: str | None = None, on: date | None = None
) -> int:
    """`on` is the day of the diagnosis, where it is known."""
    return _decide_case(connection, "confirm", case_id, by, reason, on)


def rule_out_case(
    connection: Connection, case_id: UUID | str, by: str, reason: str | None = None, on: date | None = None
) -> int:
    return _decide_case(connection, "rule_out", case_id, by, reason, on)


def close_follow_up(connection: Connection, report_id: str, by: str, reason: str, on: date | None = None) -> int:
    """Closes the follow-up that this report asked for."""
    if not reason.strip():
        raise InputError("Give a reason for closing the follow-up.")
    query = text("SELECT * FROM registry.follow_ups WHERE report_id = :id")
    row = connection.execute(query, {"id": storable(report_id)}).first()
    if not row or not row.due_date:
        raise InputError(f"Report {report_id} has no follow-up that falls due.")
    if row.closed_on:
        raise RefusedError(f"The follow-up of report {report_id} was already closed on {row.closed_on}.")
    anchors = [Anchor(report_id=report_id, exam_date=row.exam_date)]
    return _decide(connection, f"close_{row.action}", row.patient_id, anchors, by, reason, on)


def take_back(connection: Connection, decision_id: int, by: str) -> None:
    """Whatever stood before the decision stands again. It stays on record, with who took it back."""
    undo = text("""
        UPDATE registry.decisions SET undone_by = :by, undone_at = clock_timestamp()
        WHERE decision_id = :id AND undone_at IS NULL RETURNING report_ids
    """)
    if (report_ids := connection.scalar(undo, {"id": decision_id, "by": by})) is None:
        raise RefusedError(f"There is no decision {decision_id} that stands. It may have been taken back already.")
    _rebuild(connection, report_ids)


def read_decisions(connection: Connection, patient_id: str | None, report_id: str | None = None) -> list[Logged]:
    """Oldest first, those taken back too. A report that has no patient is named by its own id."""
    owner = owner_of(patient_id, report_id)
    return [
        Logged(*(getattr(row, name) for name in Logged._fields))
        for row in connection.execute(text(DECISIONS), named([owner]))
        if owner_of(row.owner_id, row.owner_report_id) == owner
    ]


def read_cases(
    connection: Connection, patient_id: str | None = None, status: str | None = None
) -> list[dict[str, Any]]:
    """The longest suspected first."""
    query = text("""
        SELECT case_id, patient_id, side, lobe, long_mm, suspected_date, status, status_reason, decided_by
        FROM registry.cases WHERE (:patient IS NULL OR patient_id = :patient) AND (:status IS NULL OR status = :status)
        ORDER BY suspected_date, patient_id, case_id
    """)
    return [dict(row) for row in connection.execute(query, {"patient": patient_id, "status": status}).mappings()]


def case_named(connection: Connection, name: str) -> UUID | str:
    """The id of the only case of the patient with this id. Any other name is taken for a case's id."""
    cases = read_cases(connection, name)
    if len(cases) > 1:
        raise InputError(f"Patient {name} has {len(cases)} cases. `ctreg cases list --patient` gives their ids.")
    return cases[0]["case_id"] if cases else name


def _decide_case(
    connection: Connection, kind: str, case_id: UUID | str, by: str, reason: str | None, on: date | None
) -> int:
    try:
        rows = connection.execute(_SHOWINGS, {"id": str(UUID(str(case_id)))}).all()
    except ValueError:
        raise InputError("No case has that id. `ctreg cases list` gives their ids.") from None
    if not rows:
        raise RefusedError(f"There is no case {case_id}. If its reports have changed meanwhile, look at it again.")
    anchors = [Anchor(**{name: getattr(row, name) for name in Anchor.model_fields}) for row in rows]
    return _decide(connection, kind, rows[0].patient_id, anchors, by, reason, on)


def _decide(
    connection: Connection, kind: str, patient_id: str | None, anchors: list[Anchor], by: str, reason: str | None,
    on: date | None,
) -> int:  # fmt: skip
    if len(reason or "") > _LONGEST_REASON:
        raise InputError(f"A reason has at most {_LONGEST_REASON:,} characters.")
    if on and on > date.today():
        raise InputError(f"{on} is in the future.")
    report_ids = [anchor.report_id for anchor in anchors]
    values = {
        "kind": kind,
        "patient_id": patient_id,
        "report_ids": report_ids,
        "anchors": json.dumps([anchor.model_dump(mode="json") for anchor in anchors]),
        "reason": storable(reason or "").strip() or None,
        "on": on,
        "by": by,
    }
    decision_id = int(connection.scalar(_INSERT, values))
    _rebuild(connection, report_ids)
    return decision_id


def _rebuild(connection: Connection, report_ids: list[str]) -> None:
    query = text(
        "SELECT patient_id, coalesce(replaced_by, report_id) FROM registry.reports WHERE report_id = ANY(:ids)"
    )
    rebuild_owners(connection, [owner_of(*row) for row in connection.execute(query, {"ids": report_ids})])
