"""Reading what bears on patients' histories apart from their final reports."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from extractor.history.rulings import Anchor, Decision, Outcome, Outside

# A decision goes with its reports. Should they part, it stays with the patient that it was made for.
DECISIONS = """
    SELECT d.*, owner.patient_id AS owner_id, owner.report_id AS owner_report_id
    FROM registry.decisions d, LATERAL (
        SELECT patient_id, coalesce(replaced_by, report_id) AS report_id FROM registry.reports
        WHERE report_id = ANY(d.report_ids)
        ORDER BY patient_id IS DISTINCT FROM d.patient_id, array_position(d.report_ids, report_id) LIMIT 1
    ) owner
    WHERE d.report_ids && ARRAY(
        SELECT report_id FROM registry.reports
        WHERE patient_id = ANY(:patients) OR report_id = ANY(:alone) OR replaced_by = ANY(:alone)
    )
    ORDER BY decision_id
"""
_OUTCOMES = """
    SELECT ids.patient_id, outcome_id, outcome_date, result, side, lobe, morphology
    FROM registry.outcomes o JOIN (
        SELECT patient_id, patient_id AS former_id FROM unnest(CAST(:patients AS text[])) patient_id
        UNION ALL SELECT patient_id, former_id FROM registry.patient_merges WHERE patient_id = ANY(:patients)
    ) ids ON ids.former_id = o.patient_id
    ORDER BY outcome_id
"""
_DEATHS = "SELECT patient_id, death_date FROM registry.patient_details WHERE patient_id = ANY(:patients)"
_PRELIMINARY = """
    SELECT patient_id, exam_date FROM registry.reports
    WHERE patient_id = ANY(:patients) AND status = 'ok' AND report_status = 'preliminary' AND exam_date IS NOT NULL
"""


class Owner(NamedTuple):
    """Whom a history is of: a patient, or else one report that has none."""

    patient_id: str | None
    report_id: str | None = None


def owner_of(patient_id: str | None, report_id: str | None) -> Owner:
    return Owner(patient_id) if patient_id else Owner(None, report_id)


def named(owners: Collection[Owner]) -> dict[str, list[str]]:
    """The values of the queries' parameters."""
    return {
        "patients": [each.patient_id for each in owners if each.patient_id],
        "alone": [each.report_id for each in owners if each.report_id],
    }


def read_outside(connection: Connection, owners: Collection[Owner]) -> dict[Owner, Outside]:
    values = named(owners)
    found: dict[Owner, dict[str, Any]] = defaultdict(lambda: defaultdict(list))
    for patient_id, *outcome in connection.execute(text(_OUTCOMES), values):
        found[Owner(patient_id)]["outcomes"].append(Outcome(*outcome))
    for row in connection.execute(text(DECISIONS), values):
        if not row.undone_at:
            anchors = [Anchor.model_validate(each) for each in row.anchors]
            decision = Decision(row.decision_id, row.kind, anchors, row.made_by, row.made_on, row.effective_date)
            found[owner_of(row.owner_id, row.owner_report_id)]["decisions"].append(decision)
    for patient_id, day in connection.execute(text(_DEATHS), values):
        found[Owner(patient_id)]["death_date"] = day
    for patient_id, day in connection.execute(text(_PRELIMINARY), values):
        found[Owner(patient_id)]["preliminary_dates"].append(day)
    return {owner: Outside(**found.get(owner, {})) for owner in owners}
