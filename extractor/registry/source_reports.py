"""The registry's copy of the source's reports, against which changes are found and exams are put together."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Literal

from sqlalchemy import Connection, text

from extractor.registry.copying import copy_values
from extractor.source.report import Report

COLUMNS = [field.name for field in fields(Report)]
cells_of = attrgetter(*COLUMNS)


def read_source_reports(
    connection: Connection, by: Literal["report_id", "accession"], values: Collection[str]
) -> dict[str, Report]:
    if not values:
        return {}
    query = text(f"SELECT {', '.join(COLUMNS)} FROM registry.source_reports WHERE {by} = ANY(:values)")
    return {row.report_id: Report(*row) for row in connection.execute(query, {"values": list(values)})}


def read_before(connection: Connection, report_ids: Collection[str], moment: datetime) -> list[str]:
    query = text("SELECT report_id FROM registry.source_reports WHERE report_id = ANY(:ids) AND read_at < :moment")
    return list(connection.scalars(query, {"ids": list(report_ids), "moment": moment}))


def replace_source_reports(connection: Connection, new: Sequence[Report], gone: Collection[str]) -> None:
    ids = [*(report.report_id for report in new), *gone]
    connection.execute(text("DELETE FROM registry.source_reports WHERE report_id = ANY(:ids)"), {"ids": ids})
    copy_values(connection, "registry.source_reports", COLUMNS, map(cells_of, new))
