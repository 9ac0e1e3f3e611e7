"""Reaching a site's database and its rows, with no way to write to them."""

from pathlib import Path

from sqlalchemy import URL, Engine, FromClause, event, table, text

from extractor.databases import engine_for, parse_url
from extractor.errors import ConfigError
from extractor.source.queries import as_subquery
from extractor.source.settings import DEFAULT_TABLE, SourceSettings

_ROLE = "source"


def source_url(settings: SourceSettings) -> URL:
    url = parse_url(settings.url, _ROLE)
    if url.get_backend_name() == "sqlite":
        return url.set(database=str(Path((url.database or "").removeprefix("file:")).resolve()))
    return url


def rows_of(settings: SourceSettings, backend: str) -> FromClause:
    if settings.query:
        return text(as_subquery(settings.query, backend)).columns().subquery("source_rows")
    schema, _, name = (settings.table or DEFAULT_TABLE).rpartition(".")
    return table(name, schema=schema or None)


def read_only_engine(url: URL) -> Engine:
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
