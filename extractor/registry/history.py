"""Keeping the tables that depend on a patient's other exams in step with the reports."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, text

from extractor.history.exam import Exam
from extractor.history.patient import History, history_of
from extractor.records.record import Record
from extractor.registry.copying import copy_rows
from extractor.registry.outside import Owner, named, owner_of, read_outside
from extractor.registry.records import read_records

_EXAMS = text("""
    SELECT report_id, patient_id, exam_date FROM registry.exams  -- which leaves preliminary reports out
    WHERE patient_id = ANY(:patients) OR report_id = ANY(:ids)
""")
_PARTS_USED = ("lesions", "recommendations", "statements", "stage", "other_edition_stage", "lung_rads", "fleischner")
_OWNERS_AT_ONCE = 500


def rebuild_history(
    connection: Connection, patients: Collection[str | None], written: Mapping[str, Record], alone: Collection[str] = ()
) -> None:
    """Works each patient out afresh from all their exams, so that the order of arrival cannot matter.

    `written` holds the records just stored, among them those with no patient, each of which stands alone. `alone`
    names other reports with no patient.
    """
    found = connection.execute(_EXAMS, {"patients": list(patients), "ids": [*written, *alone]}).all()
    earlier = [row.report_id for row in found if row.report_id not in written]
    records = {**read_records(connection, earlier, _PARTS_USED), **written}
    exams_by_owner = defaultdict(list)
    for report_id, patient_id, exam_date in found:
        exams_by_owner[owner_of(patient_id, report_id)].append(Exam(patient_id, exam_date, records[report_id]))

    # The rows of the reports just deleted went with them.
    for table in ("exam_history", "nodules", "tumor_cases", "cases", "follow_ups"):
        connection.execute(text(f"DELETE FROM registry.{table} WHERE report_id = ANY(:ids)"), {"ids": list(records)})
    outside = read_outside(connection, exams_by_owner)
    histories = [history_of(exams, outside[owner]) for owner, exams in exams_by_owner.items()]
    for table in History._fields:
        rows = [row for history in histories for row in getattr(history, table)]
        copy_rows(connection, table, [row if isinstance(row, dict) else vars(row) for row in rows])
    summarise = text("CALL registry.summarise_patients(CAST(:patients AS text[]))")
    connection.execute(summarise, {"patients": list(patients)})


def rebuild_owners(connection: Connection, owners: Collection[Owner]) -> None:
    """The same for any number of them, where no report has changed."""
    waiting = list(dict.fromkeys(owners))
    for start in range(0, len(waiting), _OWNERS_AT_ONCE):
        ids = named(waiting[start : start + _OWNERS_AT_ONCE])
        rebuild_history(connection, ids["patients"], {}, ids["alone"])
