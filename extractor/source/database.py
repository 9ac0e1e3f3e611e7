"""Reports from a site's database, which is only ever read.

A job first lists every id with its time of saving, and then fetches by id what it needs. So it holds no long
transaction on the source, and depends neither on the source's sort order nor on how it compares times.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Engine, FromClause, Select, column, event, false, null, select, table, text
from sqlalchemy.exc import DBAPIError

from extractor.databases import address, connect, engine_for, first_line, parse_url, quiet_errors
from extractor.errors import ConfigError
from extractor.source.assembly import SourceRow, assemble
from extractor.source.fields import FIELDS, field_value, letters
from extractor.source.listing import NO_ID, Page, page_of, read_key
from extractor.source.report import Report
from extractor.source.settings import DEFAULT_TABLE, SECTIONS, SourceSettings

_ROLE = "source"
_LISTING_ROWS = 20_000


class Wanted(NamedTuple):
    report_id: str
    keys: list[str]
    row_count: int


class SourceDatabase:
    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        url = parse_url(settings.url, _ROLE)
        if url.get_backend_name() == "sqlite":
            url = url.set(database=str(Path((url.database or "").removeprefix("file:")).resolve()))
        self._what = "the query" if settings.query else f"table {settings.table or DEFAULT_TABLE}"
        self.identity = f"{self._what} at {address(url)}"
        self._engine = _read_only_engine(url)
        self._rows = _rows_of(settings)
        self._status_by_word = settings.status_by_word()
        try:
            self.columns = self._find_columns()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @property
    def mapping(self) -> str:
        """Everything that decides what Report a row gives."""
        settings = self.settings
        return json.dumps([self.columns, self._status_by_word, settings.date_order, settings.query, settings.markup])

    def listing(self, *, with_exams: bool) -> Iterator[Page]:
        """Every row, a page at a time. Exam dates and accessions are null unless asked for."""
        query = self._select(
            ["report_id", "updated_at", "patient_id", *(["exam_date", "accession"] if with_exams else [])]
        )
        with quiet_errors(_ROLE), connect(self._engine, _ROLE) as connection:
            for page in connection.execution_options(yield_per=_LISTING_ROWS).execute(query).partitions(_LISTING_ROWS):
                yield page_of(page, self.settings.date_order)

    def fetch(self, wanted: Sequence[Wanted]) -> list[Report]:
        """The latest version of each report, as it is now. One that has gone since the listing is left out."""
        keys = [read_key(key) for item in wanted if item.report_id != NO_ID for key in item.keys]
        query = self._select(list(self.columns)).where(column(self.columns["report_id"]).in_(keys))
        rows = defaultdict(list)
        with quiet_errors(_ROLE), connect(self._engine, _ROLE) as connection:
            for cells in connection.execute(query) if keys else ():
                row = dict(zip(self.columns, cells, strict=True))
                rows[field_value("report_id", row["report_id"])].append(row)
        # By what is wanted, since a collation that ignores case returns ids that were not asked for.
        reports = []
        for item in wanted:
            if item.report_id == NO_ID:
                fault = f"no_id: {item.row_count} row(s) of the source have no usable report_id"
                reports.append(Report(NO_ID, "", fault=fault))
            elif item.report_id in rows:
                reports.append(self._report(item.report_id, rows[item.report_id]))
        return reports

    def _report(self, report_id: str, rows: Sequence[SourceRow]) -> Report:
        report = assemble(report_id, rows, self.settings)
        word, fault = report.report_status, report.fault
        if word and word not in self._status_by_word:
            fault = fault or f"unknown_status: map {word[:30]!r} under [source.statuses] in the config file"
        return replace(report, report_status=self._status_by_word.get(word or ""), fault=fault)

    def _select(self, fields: Sequence[str]) -> Select[*tuple[Any, ...]]:
        cells = [(column(self.columns[name]) if name in self.columns else null()) for name in fields]
        return select(*(cell.label(f"c{place}") for place, cell in enumerate(cells))).select_from(self._rows)

    def _find_columns(self) -> dict[str, str]:
        with connect(self._engine, _ROLE) as connection:
            try:
                names = list(connection.execute(select(text("*")).select_from(self._rows).where(false())).keys())
            except DBAPIError as error:
                raise ConfigError(
                    f"Cannot read {self._what} of the source: {first_line(error)}. "
                    "In the config file, set table or query under [source]."
                ) from None
        mapped = self.settings.columns
        unmapped = [field for field in FIELDS if field != "text" or not mapped.keys() & SECTIONS]
        columns = _match(names, {**dict.fromkeys(unmapped), **mapped})
        if not columns.keys() & {"text", *SECTIONS}:  # beside the whole text, such columns would only repeat it
            columns |= _match(names, dict.fromkeys(SECTIONS))
        needed = ["report_id", *mapped, *([] if columns.keys() & SECTIONS else ["text"])]
        if missing := [field for field in needed if field not in columns]:
            raise ConfigError(
                f"In the source, {self._what} has no column {mapped.get(missing[0], missing[0])!r}; "
                f"it has {', '.join(names)}. In the config file, map {missing[0]} under [source.columns]."
            )
        return columns


def _match(names: list[str], wanted: Mapping[str, str | None]) -> dict[str, str]:
    """The column of each field: the one that it is mapped to, or else one that spells it."""
    columns = {}
    for field, mapped in wanted.items():
        if mapped:
            fits = [name for name in names if name.lower() == mapped.lower()]
        else:
            fits = [name for name in names if letters(name) == letters(field)]
        if fits:
            columns[field] = (mapped or field) if (mapped or field) in fits else fits[0]
    return columns


def _rows_of(settings: SourceSettings) -> FromClause:
    if settings.query:
        # Escaped, a colon is not taken for a parameter; the line break ends a closing comment.
        return text(settings.query.strip().rstrip(";").replace(":", r"\:") + "\n").columns().subquery("source_rows")
    schema, _, name = (settings.table or DEFAULT_TABLE).rpartition(".")
    return table(name, schema=schema or None)


def _read_only_engine(url: URL) -> Engine:
    """Nothing is ever committed; PostgreSQL, MySQL, MariaDB and SQLite also refuse a query that writes."""
    if url.get_backend_name() == "postgresql":
        return engine_for(url, _ROLE, pool_pre_ping=True, execution_options={"postgresql_readonly": True})
    if url.get_backend_name() in ("mysql", "mariadb"):
        read_only = {"init_command": "SET SESSION TRANSACTION READ ONLY"}
        return engine_for(url, _ROLE, pool_pre_ping=True, connect_args=read_only)
    if url.get_backend_name() != "sqlite":
        return engine_for(url, _ROLE, pool_pre_ping=True)
    path = Path(url.database or "")
    if not path.is_file():
        raise ConfigError(f"There is no SQLite file {path}. An absolute path takes four slashes: sqlite:////data/x.db.")
    engine = engine_for(url.set(database=path.as_uri(), query={"mode": "ro", "uri": "true"}), _ROLE)
    event.listen(engine, "connect", lambda connection, _: setattr(connection, "text_factory", _text_or_bytes))
    return engine


def _text_or_bytes(stored: bytes) -> str | bytes:
    """Left to itself, SQLite's driver fails the whole fetch for one bad byte."""
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored
