"""Filling the demo's two databases, and showing what an analyst can ask."""

from contextlib import closing
from pathlib import Path

import psycopg2
from psycopg2.extras import execute_values
from rich import box
from rich.table import Table

from extractor.demo.samples import sample_reports
from extractor.registry.embedded import EmbeddedPostgres
from extractor.resources import SQL
from extractor.settings import Settings, load_settings

EXAMPLES = SQL / "examples"

_SOURCE_COLUMNS = {
    "report_id": "text PRIMARY KEY", "text": "text", "patient_id": "text", "exam_date": "date",
    "updated_at": "timestamp", "indication": "text", "age": "integer",
}  # fmt: skip
_ROWS_SHOWN = 8


def set_up(server: EmbeddedPostgres) -> Settings:
    """A hospital's database of sample reports and an empty registry, both made afresh."""
    source = server.fresh_database("hospital")
    with closing(psycopg2.connect(source)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE ct_reports ({', '.join(map(' '.join, _SOURCE_COLUMNS.items()))})")
        rows = [[getattr(report, column) for column in _SOURCE_COLUMNS] for report in sample_reports()]
        execute_values(cursor, "INSERT INTO ct_reports VALUES %s", rows)
    return load_settings(source=source, registry=server.fresh_database("registry"))


def answer(registry_url: str, example: Path) -> Table:
    """An example query's first rows, under the comment that opens its file."""
    query = example.read_text(encoding="utf-8")
    with closing(psycopg2.connect(registry_url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        title = query.partition("\n")[0].removeprefix("-- ")
        table = Table(*(column.name for column in cursor.description or ()), title=title, box=box.SIMPLE_HEAD)
        table.title_justify, table.min_width = "left", len(title)
        for row in cursor.fetchmany(_ROWS_SHOWN):
            table.add_row(*("" if cell is None else str(cell) for cell in row))
        if cursor.rowcount > _ROWS_SHOWN:
            table.caption = f"{_ROWS_SHOWN} of {cursor.rowcount} rows"
    return table
