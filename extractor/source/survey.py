"""A look at a site's database, for a first guess at its settings. Nothing is written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from heapq import nlargest
from typing import Any, NamedTuple

from sqlalchemy import ColumnClause, Connection, FromClause, column, func, inspect, select, text
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import DBAPIError

from extractor.databases import connect, first_line, quiet_errors
from extractor.errors import ConfigError
from extractor.resources import schema
from extractor.source.columns import TEXTS, Columns
from extractor.source.connecting import read_only_engine, rows_of, source_url
from extractor.source.database import SourceDatabase
from extractor.source.dates import is_ambiguous, only_order, tells_order
from extractor.source.fields import DAYS, field_value, letters
from extractor.source.interface import Wanted
from extractor.source.listing import written_key
from extractor.source.procedures import is_chest_ct
from extractor.source.report import Report
from extractor.source.settings import SourceSettings
from extractor.source.wording import describes_an_exam

_SAMPLE_ROWS = 200
_TABLES_SAMPLED = 20
_MOST_WORDS = 50
_SHORTEST_REPORT = 12  # characters, and more than a status word or a side
_SYSTEM_SCHEMAS = ("information_schema", "sys", "system", "mysql", "performance_schema", "registry")

Cells = Mapping[str, Sequence[Any]]  # of some rows, by column


@dataclass(frozen=True)
class Survey:
    settings: SourceSettings  # as proposed
    rows: list[dict[str, Any]]  # a sample, by field
    unused_columns: list[str]
    other_tables: list[str]  # that hold reports too
    status_counts: dict[str, int]  # by word
    has_ambiguous_dates: bool


class _Candidate(NamedTuple):
    table: str | None
    cells: Cells
    columns: dict[str, str]

    @property
    def merit(self) -> tuple[bool, int, int]:
        texts = [self.cells[self.columns[part]] for part in TEXTS if self.columns.get(part)]
        return (prose := sum(map(_prose_in, texts))) > 0, len(self.columns), prose


def survey(given: SourceSettings) -> Survey:
    """What is given stands, and the rest is guessed from the names and contents of the columns."""
    engine = read_only_engine(source_url(given))
    try:
        with quiet_errors("source"), connect(engine, "source") as connection:
            found = sorted(_candidates(connection, given), key=lambda each: each.merit, reverse=True)
            if not found:
                raise ConfigError(
                    "Found no table with an id and a report's text in the source. Name it with --table, or give "
                    "--config a file that maps report_id and text under [source.columns]."
                )
            table, cells, columns = found[0]
            settings = given.model_copy(update={"table": table, "columns": columns})
            status_counts = _status_counts(connection, settings)
    finally:
        engine.dispose()
    by_field = {field: cells[name] for field, name in columns.items() if name}
    days = [cell for field in (*DAYS, "updated_at") for cell in by_field.get(field, ()) if tells_order(field, cell)]
    guessed = {
        "date_order": given.date_order or only_order(days),
        "m_is_female": given.m_is_female or any(letters(str(cell)) in ("h", "v") for cell in by_field.get("sex", ())),
    }
    return Survey(
        settings.model_copy(update=guessed),
        [dict(zip(by_field, row, strict=True)) for row in zip(*by_field.values(), strict=True)],
        [name for name in cells if name not in columns.values()],
        [each.table for each in found[1:] if each.table and each.merit[0]],
        status_counts,
        any(map(is_ambiguous, days)),
    )


def sample_reports(found: Survey, count: int) -> list[Report]:
    """Fetched as a run would fetch them. Those that their procedure rules out come last."""
    rows = sorted(found.rows, key=lambda row: is_chest_ct(field_value("procedure", row.get("procedure"))) is False)
    keys = {field_value("report_id", row["report_id"]): written_key(row["report_id"]) for row in rows}
    wanted = [Wanted(report_id, [key], 1) for report_id, key in keys.items() if report_id]
    with closing(SourceDatabase(found.settings)) as source:
        return source.fetch(wanted[:count])


def _candidates(connection: Connection, given: SourceSettings) -> Iterator[_Candidate]:
    is_named = given.table or given.query
    for table in [given.table] if is_named else _likeliest_tables(connection):
        rows = _rows(connection, given.model_copy(update={"table": table}))
        try:
            result = connection.execute(select(text("*")).select_from(rows).limit(_SAMPLE_ROWS))
        except DBAPIError as error:
            if is_named:
                raise ConfigError(f"Cannot read {table or 'the query'} of the source: {first_line(error)}.") from None
            connection.rollback()  # one that this login may not read
            continue
        names, sample = list(result.keys()), result.all()
        cells = {name: [row[place] for row in sample] for place, name in enumerate(names)}
        columns = _guessed_columns(cells, given.columns)
        if columns.get("report_id") and any(map(columns.get, TEXTS)):
            yield _Candidate(table, cells, columns)


def _likeliest_tables(connection: Connection) -> list[str]:
    inspector, known = inspect(connection), {}
    for name in inspector.get_schema_names():
        is_default = name in (inspector.default_schema_name, "main")
        if name.lower() not in _SYSTEM_SCHEMAS:
            tables = inspector.get_multi_columns(None if is_default else name, kind=ObjectKind.ANY)
            for (_, table), columns in tables.items():
                fields = _by_name([each["name"] for each in columns], {})
                known[table if is_default else f"{name}.{table}"] = len(fields) + 3 * any(map(fields.get, TEXTS))
    return nlargest(_TABLES_SAMPLED, sorted(known), key=known.__getitem__)


def _by_name(names: Sequence[str], mapped: Mapping[str, str]) -> dict[str, str]:
    columns = {field: names[places[0]] for field, places in Columns().candidates(names).items()}
    for field, spellings in schema("input")["table_columns"].items():
        free = {letters(name): name for name in names if name not in columns.values() or field == "accession"}
        if name := next((free[each] for each in map(letters, [field, *spellings]) if each in free), None):
            columns.setdefault(field, name)
    for field, name in mapped.items():
        if name and not any(each.lower() == name.lower() for each in names):
            raise ConfigError(f"The source has no column {name!r} to read as {field}; it has {', '.join(names)}.")
        columns[field] = next((each for each in names if each.lower() == name.lower()), "")
    return columns


def _guessed_columns(cells: Cells, mapped: Mapping[str, str]) -> dict[str, str]:
    columns = _by_name(list(cells), mapped)
    free = [name for name in cells if name not in columns.values()]
    if not any(map(columns.get, TEXTS)) and any((prose := {name: _prose_in(cells[name]) for name in free}).values()):
        columns["text"] = max(prose, key=prose.__getitem__)
        free.remove(columns["text"])

    def distinct(name: str) -> int:
        return len(set(map(str, cells[name])))

    # A table's own key, which is mostly its first column, is a better id than an accession that reports may share.
    named = columns.get("report_id")
    if "report_id" not in mapped and named in (None, columns.get("accession")):
        keys = [name for name in free if not named or name == next(iter(cells)) or letters(name) == "id"]
        if keys := [*keys, *filter(None, [named])]:
            columns["report_id"] = max(keys, key=distinct)
    if "sequence" not in mapped and (key := columns.get("report_id")) and distinct(key) == len(cells[key]):
        columns.pop("sequence", None)
    return columns


def _prose_in(cells: Sequence[Any]) -> int:
    """How many characters of these cells read like a report."""
    texts = (field_value("text", cell) or "" for cell in cells)
    return sum(len(each) for each in texts if len(each) >= _SHORTEST_REPORT and describes_an_exam(each))


def _status_counts(connection: Connection, settings: SourceSettings) -> dict[str, int]:
    if not (name := settings.columns.get("report_status")):
        return {}
    status: ColumnClause[Any] = column(name)
    query = select(status, func.count()).select_from(_rows(connection, settings)).group_by(status)
    counts: dict[str, int] = {}
    for cell, count in connection.execute(query.order_by(func.count().desc()).limit(_MOST_WORDS)):
        if word := field_value("report_status", cell):
            counts[word] = counts.get(word, 0) + count
    return counts


def _rows(connection: Connection, settings: SourceSettings) -> FromClause:
    return rows_of(settings, connection.engine.url.get_backend_name())
