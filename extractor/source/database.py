"""Reports from a site's database, which is only ever read.

A job first lists every id with its time of saving, and then fetches by id what it needs. So it holds no long
transaction on the source, and depends neither on the source's sort order nor on how it compares times.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Select, column, false, func, null, select, text
from sqlalchemy.exc import DBAPIError

from extractor.databases import connect, first_line, quiet_errors
from extractor.errors import ConfigError
from extractor.source.addresses import address, first_address
from extractor.source.assembly import assemble
from extractor.source.connecting import read_only_engine, rows_of, source_url
from extractor.source.fields import FIELDS, field_value, letters
from extractor.source.interface import Wanted
from extractor.source.listing import NO_ID, WATCHED, Page, page_of, read_key
from extractor.source.patience import within
from extractor.source.report import Report
from extractor.source.settings import DEFAULT_TABLE, SECTIONS, SourceSettings

_ROLE = "source"
_LISTING_ROWS = 20_000
_ZONE_STEP = timedelta(minutes=15)


class SourceDatabase:
    """A Source."""

    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        url = source_url(settings)
        self._what = "the query" if settings.query else f"table {settings.table or DEFAULT_TABLE}"
        self.identity = f"{self._what} at {address(url)}"
        self.first_identity = f"{self._what} at {first_address(url)}"
        self._engine = read_only_engine(url)
        self._rows = rows_of(settings, url.get_backend_name())
        try:
            self.columns = within(settings.timeout_minutes, self._find_columns)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @property
    def fields(self) -> Collection[str]:
        return self.columns.keys()

    @property
    def mapping(self) -> str:
        settings = self.settings
        reading = settings.status_by_word(), settings.date_order, settings.query, settings.markup, settings.m_is_female
        return json.dumps([self.columns, *reading])

    def utc_offset(self) -> timedelta:
        """A time with a zone is listed in UTC. One without is taken to be by the server's clock."""
        if "updated_at" not in self.columns:
            return timedelta()
        saved = self._all(self._select(["updated_at"]).where(column(self.columns["updated_at"]).is_not(None)).limit(1))
        if saved and (moment := field_value("updated_at", saved[0][0], self.settings.date_order)) and moment.tzinfo:
            return timedelta()
        clock: datetime = datetime.now() if self._engine.name == "sqlite" else self._all(select(func.now()))[0][0]
        return round((clock.replace(tzinfo=UTC) - datetime.now(UTC)) / _ZONE_STEP) * _ZONE_STEP

    def listing(self, *, with_exams: bool) -> Iterator[Page]:
        pages = self._pages(self._select(["report_id", "updated_at", *WATCHED]))
        while page := within(self.settings.timeout_minutes, lambda: next(pages, None)):
            yield page_of(page, self.settings.date_order, with_exams=with_exams)

    def fetch(self, wanted: Sequence[Wanted]) -> list[Report]:
        keys = [read_key(key) for item in wanted if item.report_id != NO_ID for key in item.keys]
        query = self._select(list(self.columns)).where(column(self.columns["report_id"]).in_(keys))
        rows = defaultdict(list)
        for cells in self._all(query) if keys else ():
            row = dict(zip(self.columns, cells, strict=True))
            rows[field_value("report_id", row["report_id"])].append(row)
        # By what is wanted, since a collation that ignores case returns ids that were not asked for.
        reports = []
        for item in wanted:
            if item.report_id == NO_ID:
                fault = f"no_id: {item.row_count} row(s) of the source have no usable report_id"
                reports.append(Report(NO_ID, "", fault=fault))
            elif item.report_id in rows:
                reports.append(assemble(item.report_id, rows[item.report_id], self.settings))
        return reports

    def _pages(self, query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[Sequence[Any]]]:
        with quiet_errors(_ROLE), connect(self._engine, _ROLE) as connection:
            yield from connection.execution_options(yield_per=_LISTING_ROWS).execute(query).partitions(_LISTING_ROWS)

    def _all(self, query: Select[*tuple[Any, ...]]) -> Sequence[Sequence[Any]]:
        def ask() -> Sequence[Sequence[Any]]:
            with quiet_errors(_ROLE), connect(self._engine, _ROLE) as connection:
                return connection.execute(query).all()

        return within(self.settings.timeout_minutes, ask)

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
        mapped = {field: name for field, name in self.settings.columns.items() if name}
        unread = self.settings.columns.keys() - mapped.keys() | ({"text"} if mapped.keys() & SECTIONS else set())
        unmapped = [field for field in FIELDS if field not in unread]
        columns = _match(names, {**dict.fromkeys(unmapped), **mapped})
        if not columns.keys() & {"text", *SECTIONS}:  # beside the whole text, such columns would only repeat it
            columns |= _match(names, {name: None for name in SECTIONS if name not in unread})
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
