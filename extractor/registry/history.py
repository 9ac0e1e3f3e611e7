"""Keeping the tables that depend on a patient's other exams in step with the reports."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, text

from extractor.history.exam import Exam
from extractor.history.patient import History, history_of
from extractor.records.record import Record
from extractor.registry.copying import copy_rows
from extractor.registry.records import read_records

_EXAMS = text("""
    SELECT report_id, patient_id, exam_date FROM registry.exams  -- which leaves preliminary reports out
    WHERE patient_id = ANY(:patients) OR report_id = ANY(:ids)
""")
_DETAILS = text("""
    UPDATE registry.patients p SET birth_date = d.birth_date, sex = d.sex, death_date = d.death_date
    FROM registry.patient_details d WHERE d.patient_id = p.patient_id AND d.patient_id = ANY(:patients)
""")
_PARTS_USED = ("lesions", "stage", "lung_rads")


def rebuild_history(connection: Connection, patients: Collection[str | None], written: Mapping[str, Record]) -> None:
    """Works each patient out afresh from all their exams, so that the order of arrival cannot matter.

    `written` holds the records just stored, among them those with no patient, each of which stands alone.
    """
    found = connection.execute(_EXAMS, {"patients": list(patients), "ids": list(written)}).all()
    earlier = [row.report_id for row in found if row.report_id not in written]
    records = {**read_records(connection, earlier, _PARTS_USED), **written}
    exams_by_owner = defaultdict(list)
    for report_id, patient_id, exam_date in found:
        owner = (patient_id, None if patient_id else report_id)
        exams_by_owner[owner].append(Exam(patient_id, exam_date, records[report_id]))

    # The rows of the reports just replaced or deleted went with them.
    for table in ("exam_history", "nodules", "tumor_cases"):
        connection.execute(text(f"DELETE FROM registry.{table} WHERE report_id = ANY(:ids)"), {"ids": earlier})
    histories = [history_of(exams) for exams in exams_by_owner.values()]
    for table in History._fields:
        copy_rows(connection, table, [vars(row) for history in histories for row in getattr(history, table)])
    summarise = text("CALL registry.summarise_patients(CAST(:patients AS text[]), CAST(:ids AS text[]))")
    connection.execute(summarise, {"patients": list(patients), "ids": list(written)})
    connection.execute(_DETAILS, {"patients": list(patients)})
