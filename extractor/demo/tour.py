"""Filling the demo's two databases, and showing what an analyst can ask."""

from contextlib import closing
from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import psycopg2
from rich import box
from rich.table import Table
from sqlalchemy import NullPool, inspect, text

from extractor.databases import connect, engine_for, parse_url, quiet_errors
from extractor.demo.samples import patients_with, sample_reports
from extractor.loading.settings import Settings
from extractor.registry import decisions
from extractor.registry.connection import open_registry, writing
from extractor.registry.embedded import EmbeddedPostgres
from extractor.registry.outcomes import import_outcomes
from extractor.resources import SQL
from extractor.source.outcomes import GivenOutcome
from extractor.source.settings import Section, SourceSettings

EXAMPLES = SQL / "examples"
SHOWN = (
    "cancers_by_year",
    "growing_nodules",
    "lung_rads",
    "cases_by_status",
    "overdue_follow_up",
    "node_evidence",
    "quarantine",
)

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


def add_decisions(registry_url: str) -> None:
    """What a pathology laboratory, a registrar and a navigator would add to the loaded samples."""
    with open_registry(registry_url) as registry, writing(registry):

        def cases(story: str) -> list[tuple[dict[str, Any], date]]:
            found = [case for patient in patients_with(story) for case in decisions.read_cases(registry, patient)]
            return [(case, case["suspected_date"] + timedelta(days=40)) for case in found]

        outcomes = [
            GivenOutcome(case["patient_id"], day, result, case["side"], case["lobe"], morphology)
            for result, morphology in {"confirmed": "8140/3", "benign": None}.items()
            for case, day in cases(f"{result}_by_outcome")
        ]
        import_outcomes(registry, outcomes, "demo")
        for case, day in cases("confirmed_by_registrar"):
            decisions.confirm_case(registry, case["case_id"], "demo", "Squamous carcinoma at another hospital", day)
        for case, day in cases("ruled_out_by_registrar"):
            decisions.rule_out_case(registry, case["case_id"], "demo", "Tuberculoma at resection", day)
        for patient in patients_with("closed_by_navigator"):
            decisions.close_follow_up(registry, f"{patient}-1", "demo", "Followed up at another hospital")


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
