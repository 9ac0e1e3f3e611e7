"""The registry's copy of the source's reports, against which changes are found and exams are put together."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter

from sqlalchemy import Connection, text

from extractor.registry.copying import copy_values
from extractor.source.exams import MOST_REPORTS_OF_AN_EXAM
from extractor.source.report import Report

COLUMNS = [field.name for field in fields(Report)]
cells_of = attrgetter(*COLUMNS)


def read_source_reports(connection: Connection, report_ids: Collection[str]) -> dict[str, Report]:
    return _read(connection, "WHERE report_id = ANY(:ids)", ids=list(report_ids)) if report_ids else {}


def read_exams(
    connection: Connection, of: Collection[Report], changing: Collection[str]
) -> tuple[dict[str, Report], set[str]]:
    """The reports that may share an exam with one of these, and the accessions that have too many to read.

    An accession is that crowded both before and after the reports in `changing` are replaced.
    """
    if not (accessions := {report.accession for report in of if report.accession}):
        return {}, set()
    query = text("""
        SELECT wanted FROM unnest(CAST(:accessions AS text[])) wanted WHERE EXISTS (
            SELECT FROM registry.source_reports WHERE accession = wanted AND report_id <> ALL(:ids) OFFSET :most
        )
    """)
    values = {"accessions": list(accessions), "ids": list(changing), "most": MOST_REPORTS_OF_AN_EXAM}
    crowded = set(connection.scalars(query, values))
    reports = _read(connection, "WHERE accession = ANY(:accessions)", accessions=list(accessions - crowded))
    for accession, patient, day in {(each.accession, each.patient_id, each.exam_date) for each in of}:
        if accession in crowded and patient:
            on_that_day = "exam_date = :day" if day else "exam_date IS NULL"
            where = f"WHERE accession = :accession AND patient_id = :patient AND {on_that_day}"
            reports |= _read(connection, where, accession=accession, patient=patient, day=day)
    return reports, crowded


def _read(connection: Connection, where: str, **values: object) -> dict[str, Report]:
    query = text(f"SELECT {', '.join(COLUMNS)} FROM registry.source_reports {where}")
    return {row.report_id: Report(*row) for row in connection.execute(query, values)}


def read_before(connection: Connection, report_ids: Collection[str], moment: datetime) -> list[str]:
    query = text("SELECT report_id FROM registry.source_reports WHERE report_id = ANY(:ids) AND read_at < :moment")
    return list(connection.scalars(query, {"ids": list(report_ids), "moment": moment}))


def replace_source_reports(connection: Connection, new: Sequence[Report], gone: Collection[str]) -> None:
    ids = [*(report.report_id for report in new), *gone]
    connection.execute(text("DELETE FROM registry.source_reports WHERE report_id = ANY(:ids)"), {"ids": ids})
    copy_values(connection, "registry.source_reports", COLUMNS, map(cells_of, new))
