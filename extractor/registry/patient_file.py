"""All that the registry holds of one patient, for a person to read. The caller holds the transaction."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, text

from extractor.errors import InputError
from extractor.registry.decisions import Logged, read_decisions
from extractor.registry.outside import Owner, named
from extractor.registry.worklists import Rows

_OWN = "report_id = ANY(ARRAY(SELECT report_id FROM registry.reports WHERE patient_id = ANY(:patients)) || :alone)"
_CASES = f"""
    SELECT c.*, concat_ws(' ', t.t, t.n, t.m) AS tnm, t.stage_group
    FROM (SELECT * FROM registry.cases WHERE {_OWN}) c LEFT JOIN registry.tumor_cases t USING (tumor_id)
    ORDER BY suspected_date DESC, c.long_mm DESC, c.case_id
"""
_QUERIES = {
    "exams": f"""
        SELECT report_id, r.exam_date, r.status, r.report_status, r.indication, r.needs_review,
               concat_ws(' ', s.t, s.n, s.m) AS tnm, s."group" AS stage_group, 'treated' = ANY(s.flags) AS treated,
               l.category, h.category_with_history
        FROM (SELECT * FROM registry.reports WHERE {_OWN} AND replaced_by IS NULL) r
        LEFT JOIN (SELECT * FROM registry.stage_editions WHERE in_force) s USING (report_id)
        LEFT JOIN registry.lung_rads_facts l USING (report_id)
        LEFT JOIN registry.exam_history h USING (report_id)
        ORDER BY r.exam_date, report_id
    """,
    "lesions": f"SELECT * FROM registry.lesions WHERE {_OWN} ORDER BY exam_date, report_id, position",
    "nodules": f"SELECT * FROM registry.nodules WHERE {_OWN} ORDER BY long_mm DESC NULLS LAST, nodule_id",
    "follow_ups": f"""
        SELECT f.*, current_date - due_date AS days_overdue, n.side, n.lobe, n.long_mm
        FROM (SELECT * FROM registry.follow_ups WHERE {_OWN}) f LEFT JOIN registry.nodules n USING (nodule_id)
        ORDER BY due_date, f.report_id
    """,
    "outcomes": """
        SELECT * FROM registry.outcomes
        WHERE patient_id = ANY(ARRAY(
            SELECT former_id FROM registry.patient_merges WHERE patient_id = ANY(:patients)) || :patients)
        ORDER BY outcome_date, outcome_id
    """,
}


class PatientFile(NamedTuple):
    owner: Owner
    details: Row[Any] | None
    cases: Rows  # the newest first, whatever their status, so that a decision does not move them
    decisions: list[Logged]
    exams: Rows
    lesions: Rows
    nodules: Rows
    follow_ups: Rows
    outcomes: Rows


def read_cases(connection: Connection, owner: Owner) -> Rows:
    return connection.execute(text(_CASES), named([owner])).all()


def read_patient_file(connection: Connection, owner: Owner) -> PatientFile:
    found = {name: connection.execute(text(query), named([owner])).all() for name, query in _QUERIES.items()}
    if not found["exams"]:
        raise InputError(f"The registry has no report of {owner.patient_id or owner.report_id!r}. Search for the id.")
    details = text("SELECT * FROM registry.patient_details WHERE patient_id = :id")
    return PatientFile(
        owner,
        connection.execute(details, {"id": owner.patient_id}).first(),
        read_cases(connection, owner),
        read_decisions(connection, *owner),
        **found,
    )
