"""A full registry: a night with nothing new, the example queries, and exports."""

import csv
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import psycopg2
import pyarrow.parquet

from benchmarks.speed import commands, registry
from benchmarks.speed.checks import check_registry, fetch
from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.texts import CHARACTERS
from benchmarks.speed.timing import CTREG, ON_CPU, ROOT, BadResultError, Timing, median, timed
from extractor.registry.embedded import EmbeddedPostgres

_ORIGINALS = 10_000
_REPEATS = 3
_LAST_RUN = "SELECT status, stored + quarantined + deleted FROM registry.runs ORDER BY run_id DESC LIMIT 1"
_QUERY_LIMIT = "SET statement_timeout = '60s';"
_EXPORTS = (("lesions", "csv"), ("lesions", "parquet"), ("tumors", "xlsx"))


class Site(NamedTuple):
    postgres: EmbeddedPostgres
    source: str
    registry: str
    size: int


@contextmanager
def full_site(inputs: Inputs, size: int, kept_in: Path | None) -> Iterator[Site]:
    """Grown unless the folder already holds one. Nothing that it holds is replaced."""
    with _kept_server(kept_in) if kept_in else registry.server() as postgres:
        site = Site(postgres, postgres.url("source"), postgres.url("registry"), size)
        if fetch(postgres.url("postgres"), "SELECT FROM pg_database WHERE datname IN ('source', 'registry')"):
            timed([CTREG, *_run(site)], memory=False)  # migrates a registry that an earlier version left
        else:
            _fill(site, inputs)
        [(held,)] = fetch(site.registry, "SELECT count(*) FROM registry.reports")
        if held < size:
            raise BadResultError(f"{postgres.folder} holds {held:,} reports, not {size:,}. Name a new folder.")
        yield site._replace(size=held)


def _fill(site: Site, inputs: Inputs) -> None:
    print(f"Growing a registry to {site.size:,} reports", file=sys.stderr, flush=True)
    count = min(site.size, _ORIGINALS)
    in_turn = chain.from_iterable(zip(*(inputs.texts(language, count) for language in CHARACTERS), strict=True))
    registry.load_source(site.postgres, registry.as_reports(islice(in_turn, count)))
    site.postgres.fresh_database("registry")
    timed([CTREG, *_run(site)], memory=False)
    check_registry(site.source, site.registry)
    registry.grow(site.source, site.registry, site.size)


@contextmanager
def _kept_server(folder: Path) -> Iterator[EmbeddedPostgres]:
    postgres = EmbeddedPostgres(folder)
    was_running = postgres.is_running()
    postgres.start()
    try:
        yield postgres
    finally:
        if not was_running:
            postgres.stop()


def _run(site: Site) -> tuple[str, ...]:
    return "run", "--source", site.source, "--registry", site.registry, *ON_CPU


def measure_stored(site: Site, figures: Figures) -> None:
    figures.measure(Key("stored", "`ctreg run`, nothing new", size=site.size), _nights, site)
    for file in sorted((ROOT / "sql" / "examples").glob("*.sql")):
        figures.measure(Key("stored", f"`{file.name}`", size=site.size), _query, site, file)


def _nights(site: Site) -> Figure:
    return Figure.of(median(_night(site) for _ in range(_REPEATS)))


def _night(site: Site) -> Timing:
    timing = commands.on_registry(site.postgres, *_run(site))
    if (outcome := fetch(site.registry, _LAST_RUN)[0]) != ("succeeded", 0):
        raise BadResultError("the run {} and changed {:,} reports".format(*outcome))
    return timing


def _query(site: Site, file: Path) -> Figure:
    query, seconds = _QUERY_LIMIT + file.read_text(encoding="utf-8"), []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        try:
            rows = len(fetch(site.registry, query))
        except psycopg2.Error as error:
            raise BadResultError(str(error).partition("\n")[0]) from None
        seconds.append(time.perf_counter() - started)
    return Figure(statistics.median(seconds), found=rows)


def measure_export(site: Site, inputs: Inputs, figures: Figures) -> None:
    for table, form in _EXPORTS:
        key = Key("stored", f"`ctreg export --table {table}` to .{form}", size=site.size)
        figures.measure(key, _export, site, table, form, inputs)


def _export(site: Site, table: str, form: str, inputs: Inputs) -> Figure:
    [(wanted,)] = fetch(site.registry, f"SELECT count(*) FROM registry.{table}")
    with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
        path = Path(folder) / f"{table}.{form}"
        timing = commands.on_registry(
            site.postgres, "export", "--registry", site.registry, "--table", table, "-o", path
        )
        if (rows := _rows_in(path)) != wanted:
            raise BadResultError(f"it wrote {rows:,} of {wanted:,} rows")
    return Figure.of(timing, found=rows)


def _rows_in(path: Path) -> int:
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_metadata(path).num_rows
    if path.suffix == ".xlsx":  # parsing its cells would take longer than the export did
        with zipfile.ZipFile(path) as book:
            return book.read("xl/worksheets/sheet1.xml").count(b"<row ") - 1
    with path.open(encoding="utf-8-sig", newline="") as file:
        return sum(1 for _ in csv.reader(file)) - 1
