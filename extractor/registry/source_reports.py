"""The registry's copy of the source's reports, against which changes are found and exams are put together."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Literal

from sqlalchemy import Connection, text

from extractor.registry.copying import copy_values
from extractor.source.report import Report

_COLUMNS = [field.name for field in fields(Report)]


def read_source_reports(
    connection: Connection, by: Literal["report_id", "accession"], values: Collection[str]
) -> dict[str, Report]:
    query = text(f"SELECT {', '.join(_COLUMNS)} FROM registry.source_reports WHERE {by} = ANY(:values)")
    return {row.report_id: Report(*row) for row in connection.execute(query, {"values": list(values)})}


def replace_source_reports(connection: Connection, old_ids: Collection[str], new: Sequence[Report]) -> None:
    connection.execute(text("DELETE FROM registry.source_reports WHERE report_id = ANY(:ids)"), {"ids": list(old_ids)})
    copy_values(connection, "registry.source_reports", _COLUMNS, map(attrgetter(*_COLUMNS), new))
