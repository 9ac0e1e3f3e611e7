"""A source and a registry to time jobs and queries on: really loaded, and then grown with copies."""

import random
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine, text

from extractor.databases import parse_url
from extractor.registry.copying import copy_values
from extractor.registry.embedded import EmbeddedPostgres
from extractor.registry.source_reports import cells_of, read_source_reports
from extractor.source.chunks import chunks
from extractor.source.database import SourceDatabase
from extractor.source.exams import place_in_exams
from extractor.source.fields import FIELDS
from extractor.source.report import Report
from extractor.source.settings import SourceSettings
from extractor.source.versions import content_hash

_SOURCE = """
    CREATE TABLE ct_reports (
        report_id text PRIMARY KEY, text text, patient_id text, exam_date date, updated_at timestamp, language text,
        indication text, accession text, report_status text, age integer,
        procedure text, birth_date date, sex text, death_date date
    )
"""
_FIRST_DAY, _DAYS = datetime(2017, 1, 1), 3650
_EXAMS_A_PATIENT = (1, 1, 2, 3, 3, 4, 7)
_BETWEEN_EXAMS = (90, 400)  # days
_TABLES = """
    SELECT DISTINCT attrelid::regclass::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE relnamespace = 'registry'::regnamespace AND relkind = 'r' AND attname IN ('report_id', 'patient_id')
"""
_COLUMNS = """
    SELECT attname, atttypid = 'uuid'::regtype FROM pg_attribute
    WHERE attrelid = CAST(:table AS regclass) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
"""
_PLAIN_INDEXES = """
    SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = CAST(:table AS regclass) AND NOT indisunique
"""


@contextmanager
def server() -> Iterator[EmbeddedPostgres]:
    """PostgreSQL with its default settings, fsync included, in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="ctreg-bench-", dir="/tmp") as folder:
        postgres = EmbeddedPostgres(Path(folder))
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()


def as_reports(texts: Iterable[str]) -> Iterator[Report]:
    """As the exams of patients who have three on average, over ten years."""
    for number, (words, (patient, moment)) in enumerate(zip(texts, _exams(), strict=False)):
        yield Report(f"r{number}", words, f"p{patient}", moment.date(), updated_at=moment)


def _exams() -> Iterator[tuple[int, datetime]]:
    chance = random.Random(0)
    for patient in count():
        day = chance.uniform(0, _DAYS)
        for _ in range(chance.choice(_EXAMS_A_PATIENT)):
            yield patient, _FIRST_DAY + timedelta(minutes=int(day % _DAYS * 24 * 60))
            day += chance.uniform(*_BETWEEN_EXAMS)


def load_source(postgres: EmbeddedPostgres, reports: Iterable[Report], name: str = "source") -> str:
    """The URL of a new database whose table ct_reports holds these."""
    url = postgres.fresh_database(name)
    with _connected(url) as source:
        source.execute(text(_SOURCE))
        for chunk in chunks(reports, 5_000_000):
            copy_values(source, "ct_reports", FIELDS, (cells_of(report)[: len(FIELDS)] for report in chunk))
        source.execute(text("VACUUM ANALYZE"))
    return url


def grow(source_url: str, registry_url: str, total: int) -> None:
    """Copies a source that `ctreg run` has loaded, and its registry, until both hold at least `total` reports.

    Each copy has its own reports, patients, nodules and tumours, and the texts, dates and facts of the original. So it
    is what loading would have stored, except that a nodule's or tumour's id is not the one that loading would give it.
    """
    with _connected(registry_url) as registry:
        ids = registry.scalars(text("SELECT report_id FROM registry.source_reports")).all()
        originals = [each.report for each in place_in_exams(read_source_reports(registry, ids).values())]
        prefixes = [f"x{number:05}-" for number in range(1, -(-total // len(originals)))]
        registry.execute(text("SET session_replication_role = replica"))  # checking each row's keys takes minutes
        for table in registry.scalars(text(_TABLES)).all():
            if registry.scalar(text(f"SELECT EXISTS (SELECT FROM {table})")):
                _multiply(registry, table, prefixes, originals if table == "registry.reports" else [])
        registry.execute(text("VACUUM ANALYZE"))
    with _connected(source_url) as source:
        _multiply(source, "ct_reports", prefixes, [])
        source.execute(text("VACUUM ANALYZE"))
    _copy_checksums(source_url, registry_url)


def _copy_checksums(source_url: str, registry_url: str) -> None:
    """They depend on the patient's id, and a run reads every report whose checksum differs."""
    update = text("""
        UPDATE registry.source_reports s SET checksum = l.checksum
        FROM unnest(:ids, :checksums) l (report_id, checksum) WHERE l.report_id = s.report_id
    """)
    with closing(SourceDatabase(SourceSettings(url=source_url))) as source, _connected(registry_url) as registry:
        for page in source.listing(with_exams=False):
            registry.execute(update, {"ids": list(page.report_id), "checksums": list(page.checksum)})
        registry.execute(text("VACUUM ANALYZE registry.source_reports"))


def _multiply(connection: Connection, table: str, prefixes: list[str], to_hash: list[Report]) -> None:
    values = {
        f'"{name}"': _copied(name, is_uuid) for name, is_uuid in connection.execute(text(_COLUMNS), {"table": table})
    }
    indexes = connection.execute(text(_PLAIN_INDEXES), {"table": table}).all()
    for name, _ in indexes:  # building one afresh is far quicker than adding to it
        connection.execute(text(f"DROP INDEX {name}"))
    connection.execute(text(f"CREATE TEMPORARY TABLE originals AS SELECT * FROM {table} ORDER BY 1"))
    rows = "originals"
    if to_hash:
        values['"content_hash"'] = "new_hash"
        rows += " JOIN unnest(:ids, :hashes) hashes (report_id, new_hash) USING (report_id)"
    insert = text(f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} FROM {rows}")
    for prefix in prefixes:
        hashes = [content_hash(_renamed(report, prefix)) for report in to_hash]
        connection.execute(insert, {"prefix": prefix, "ids": [each.report_id for each in to_hash], "hashes": hashes})
    connection.execute(text("DROP TABLE originals"))
    for _, definition in indexes:
        connection.exec_driver_sql(definition, execution_options={"no_parameters": True})


def _copied(column: str, is_uuid: bool) -> str:
    if is_uuid:
        return f"CAST(left(md5(:prefix), 8) || substr(CAST({column} AS text), 9) AS uuid)"
    is_id = column.endswith("report_id") or column in ("replaced_by", "patient_id", "accession")
    return f":prefix || {column}" if is_id else f'"{column}"'


def _renamed(report: Report, prefix: str) -> Report:
    ids = {name: prefix + old for name in ("report_id", "patient_id", "accession") if (old := getattr(report, name))}
    return replace(report, **ids)


@contextmanager
def _connected(url: str) -> Iterator[Connection]:
    with create_engine(parse_url(url, "database"), poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as made:
        made.execute(text("SET synchronous_commit = off; SET maintenance_work_mem = '256MB'; SET jit = off"))
        yield made
