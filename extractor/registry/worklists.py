"""Finding patients: by an id, by a suspected case, or by an overdue follow-up. The caller holds the transaction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, text

from extractor.source.fields import storable

PAGE = 50  # rows
Rows = Sequence[Row[Any]]

_SUSPECTED = """
    SELECT c.*, current_date - suspected_date AS days_open,
           (SELECT stage_group FROM registry.tumor_cases t WHERE t.tumor_id = c.tumor_id)
    FROM registry.cases c WHERE status = 'suspected'
    ORDER BY suspected_date, patient_id, case_id
"""
_OVERDUE = """
    SELECT f.*, days_overdue, n.side, n.lobe, n.long_mm
    FROM registry.overdue_follow_ups JOIN registry.follow_ups f USING (report_id)
    LEFT JOIN registry.nodules n USING (nodule_id)
    ORDER BY action <> 'work_up', days_overdue DESC, report_id
"""
_REPORTS = f"""
    SELECT report_id, patient_id, exam_date, status FROM registry.reports WHERE {{match}} ORDER BY 1 LIMIT {PAGE}
"""
_PATIENTS = f"""
    SELECT patient_id, count(*) AS reports, max(exam_date) AS last_date FROM registry.reports WHERE {{match}}
    GROUP BY 1 ORDER BY 1 LIMIT {PAGE}
"""


class Page(NamedTuple):
    rows: Rows
    number: int  # from 0
    total: int

    @property
    def first(self) -> int:
        return self.number * PAGE + 1

    @property
    def last(self) -> int:
        return self.number * PAGE + len(self.rows)


class Found(NamedTuple):
    patients: Rows
    reports: Rows

    @property
    def is_cut(self) -> bool:
        return PAGE in map(len, self)


def suspected_cases(connection: Connection, page: int) -> Page:
    """Those that have waited longest first."""
    return _page(connection, _SUSPECTED, page)


def overdue_follow_ups(connection: Connection, page: int) -> Page:
    """Work-up before any CT, and then the longest overdue first."""
    return _page(connection, _OVERDUE, page)


def _page(connection: Connection, query: str, number: int) -> Page:
    """The last page, where the list has shrunk to fewer."""
    total = connection.scalar(text(f"SELECT count(*) FROM ({query}) listed"))
    number = max(0, min(number, (total - 1) // PAGE))
    rows = connection.execute(text(f"{query} LIMIT {PAGE} OFFSET :skipped"), {"skipped": number * PAGE}).all()
    return Page(rows, number, total)


def search(connection: Connection, words: str) -> Found:
    """Whatever has this very id, or had it before a merge. Failing that, whatever has it in its id, in any case."""

    def find(of_patient: str, of_report: str) -> Found:
        queries = (_PATIENTS.format(match=of_patient), _REPORTS.format(match=of_report))
        return Found(*(connection.execute(text(query), {"words": storable(words)}).all() for query in queries))

    merged = "SELECT patient_id FROM registry.patient_merges WHERE former_id = :words"
    exact = find(f"patient_id IN (:words, ({merged}))", "report_id = :words")
    contains = "strpos(lower({}), lower(:words)) > 0"
    return exact if any(exact) else find(contains.format("patient_id"), contains.format("report_id"))
