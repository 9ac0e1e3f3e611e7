"""Reading the quarantine."""

from collections.abc import Collection, Iterator
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, text

_PAGE = 500


class Entry(NamedTuple):
    report_id: str
    exam_date: date | None
    run_id: int
    reason: str


def quarantine_pages(
    connection: Connection, report_ids: Collection[str] = (), code: str | None = None
) -> Iterator[list[Entry]]:
    """All entries, or those with these ids and this code. No transaction is open between pages."""
    query = text(f"""
        SELECT {", ".join(Entry._fields)} FROM registry.quarantine
        WHERE report_id > :after AND (:ids IS NULL OR report_id = ANY(:ids)) AND (:code IS NULL OR code = :code)
        ORDER BY report_id LIMIT {_PAGE}
    """)
    values = {"after": "", "ids": list(report_ids) or None, "code": code}
    while True:
        with connection.begin():
            page = [Entry(*row) for row in connection.execute(query, values)]
        if not page:
            return
        yield page
        values["after"] = page[-1].report_id
