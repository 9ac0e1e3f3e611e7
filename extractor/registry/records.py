"""Records to rows and back. A record's field is the column of the same name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, text

from extractor.records.course import Recommendation, Statement
from extractor.records.guideline_results import Fleischner, LungRads, Stage
from extractor.records.record import Record
from extractor.records.rows import Finding, Invasion, Lesion, Metastasis, Model, Node
from extractor.registry.copying import Row


@dataclass(frozen=True)
class Part:
    """Where one field of the record is kept."""

    table: str
    model: type[Model]
    is_list: bool = False
    marks: Mapping[str, bool] = field(default_factory=dict)  # tell apart two fields that share a table


PARTS = {
    "lesions": Part("lesion_facts", Lesion, is_list=True),
    "nodes": Part("lymph_nodes", Node, is_list=True),
    "findings": Part("findings", Finding, is_list=True),
    "invasions": Part("invasions", Invasion, is_list=True),
    "metastases": Part("metastases", Metastasis, is_list=True),
    "recommendations": Part("recommendations", Recommendation, is_list=True),
    "statements": Part("statements", Statement, is_list=True),
    "stage": Part("stage_editions", Stage, marks={"in_force": True}),
    "other_edition_stage": Part("stage_editions", Stage, marks={"in_force": False}),
    "lung_rads": Part("lung_rads_facts", LungRads),
    "fleischner": Part("fleischner", Fleischner),
}
REPORT_COLUMNS = [name for name in Record.model_fields if name not in PARTS]


def record_rows(record: Record, about: Row) -> Iterator[tuple[str, Row]]:
    """Each row with its table, `reports` first. `about` gives that row's other columns."""
    values = record.model_dump()
    yield "reports", {name: values[name] for name in REPORT_COLUMNS} | dict(about)
    for name, part in PARTS.items():
        key = {"report_id": record.report_id, **part.marks}
        if part.is_list:
            yield from ((part.table, {**key, "position": place, **row}) for place, row in enumerate(values[name]))
        elif values[name] is not None:
            yield part.table, key | values[name]


def read_records(
    connection: Connection, report_ids: Collection[str], parts: Iterable[str] = tuple(PARTS)
) -> dict[str, Record]:
    """The stored records by id, with only the named parts filled. A report that is set aside has no record."""
    facts: dict[str, dict[str, Any]] = defaultdict(dict)
    for name in parts:
        part = PARTS[name]
        marked = "".join(f" AND {column} = {value}" for column, value in part.marks.items())
        rest = marked + (" ORDER BY position" if part.is_list else "")
        for row in _select(connection, part.table, ["report_id", *part.model.model_fields], report_ids, rest):
            values = facts[row.pop("report_id")]
            if part.is_list:
                values.setdefault(name, []).append(row)
            else:
                values[name] = row
    reports = _select(connection, "reports", REPORT_COLUMNS, report_ids, " AND status IN ('ok', 'quarantined')")
    return {row["report_id"]: Record.model_validate(row | facts[row["report_id"]]) for row in reports}


def _select(
    connection: Connection, table: str, columns: list[str], report_ids: Collection[str], rest: str
) -> list[dict[str, Any]]:
    names = ", ".join(f'"{column}"' for column in columns)
    query = text(f"SELECT {names} FROM registry.{table} WHERE report_id = ANY(:ids){rest}")
    return [dict(zip(columns, row, strict=True)) for row in connection.execute(query, {"ids": list(report_ids)}).all()]
