"""Patient ids that are too common to be one person's, such as the one that a site gives every outside exam."""

from collections.abc import Collection

from sqlalchemy import Connection, text

# Fifty chest CTs and ten more a year are beyond any patient's care, and so are four birth dates. No more than the
# first 201 are looked at, so the time taken does not grow with an id's reports.
_SHARED = text("""
    SELECT id FROM unnest(CAST(:ids AS text[])) id, LATERAL (
        SELECT count(*) AS exams, count(DISTINCT birth_date) AS births, max(exam_date) - min(exam_date) AS days
        FROM (
            SELECT exam_date, birth_date FROM registry.reports WHERE patient_id = id AND status = 'ok'
            UNION ALL SELECT exam_date, birth_date FROM registry.reports WHERE shared_patient_id = id AND status = 'ok'
            LIMIT 201
        ) sample
    ) seen
    WHERE exams > least(200, 50 + 10 * coalesce(days, 0) / 365) OR births > 3
""")
_SWAP = """
    UPDATE registry.reports SET patient_id = shared_patient_id, shared_patient_id = patient_id
    WHERE patient_id = ANY(:shared) OR shared_patient_id = ANY(:own) RETURNING report_id
"""


def set_shared_ids_aside(connection: Connection, patient_ids: Collection[str]) -> list[str]:
    """Takes each such id from its reports, and gives back one that is common no more. Returns the reports changed."""
    shared = connection.scalars(_SHARED, {"ids": list(patient_ids)}).all()
    return list(connection.scalars(text(_SWAP), {"shared": shared, "own": list(set(patient_ids) - set(shared))}))
