"""Filling the demo's two databases, and showing what an analyst can ask."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import psycopg2
from rich import box
from rich.table import Table
from sqlalchemy import NullPool, inspect, text

from extractor.databases import connect, engine_for, parse_url, quiet_errors
from extractor.demo.samples import sample_reports
from extractor.loading.settings import Settings
from extractor.registry.embedded import EmbeddedPostgres
from extractor.resources import SQL
from extractor.source.settings import Section, SourceSettings

EXAMPLES = SQL / "examples"
SHOWN = ("cancers_by_year", "growing_nodules", "lung_rads", "overdue_follow_up", "node_evidence", "quarantine")

_SOURCE_COLUMNS = {
    "report_id": "text PRIMARY KEY", "text": "text", "patient_id": "text", "exam_date": "date",
    "updated_at": "timestamp", "indication": "text", "age": "integer",
}  # fmt: skip
_ROWS_SHOWN = 8


def set_up(server: EmbeddedPostgres) -> Settings:
    """A hospital's database of sample reports and an empty registry, both made afresh."""
    source = server.fresh_database("hospital")
    add_samples(source)
    # Not from the environment, whose settings are for the site's own source.
    return Settings(source=SourceSettings(url=source), registry=Section(url=server.fresh_database("registry")))


def add_samples(url: str) -> bool:
    engine = engine_for(parse_url(url, "source"), "source", poolclass=NullPool)
    with quiet_errors("source"), connect(engine, "source") as connection, connection.begin():
        if inspect(connection).has_table("ct_reports"):
            return False
        connection.execute(text(f"CREATE TABLE ct_reports ({', '.join(map(' '.join, _SOURCE_COLUMNS.items()))})"))
        insert = text(f"INSERT INTO ct_reports VALUES (:{', :'.join(_SOURCE_COLUMNS)})")
        connection.execute(insert, [asdict(report) for report in sample_reports()])
        return True


def answer(registry_url: str, example: Path) -> Table:
    """An example query's first rows, under the comment that opens its file."""
    query = example.read_text(encoding="utf-8")
    with closing(psycopg2.connect(registry_url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        title = query.partition("\n")[0].removeprefix("-- ")
        table = Table(*(column.name for column in cursor.description or ()), title=title, box=box.SIMPLE_HEAD)
        table.title_justify, table.min_width = "left", len(title)
        table.collapse_padding, table.pad_edge = True, False  # to fit 80 columns
        for row in cursor.fetchmany(_ROWS_SHOWN):
            table.add_row(*("" if cell is None else str(cell) for cell in row))
        if cursor.rowcount > _ROWS_SHOWN:
            table.caption = f"{_ROWS_SHOWN} of {cursor.rowcount} rows"
    return table
