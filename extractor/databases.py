"""What the source and the registry share: URLs, and errors that hold no password and no report text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg2
from sqlalchemy import URL, Connection, Engine, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from extractor.errors import ConfigError, DatabaseError

_CONNECT_TIMEOUT_SECONDS = "15"


def parse_url(written: str | None, role: str) -> URL:
    if not written:
        raise ConfigError(f"Give --{role} URL, or set url under [{role}] in the config file.")
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, its end is taken for the host or the database, which messages name.
    if url is None or (url.password and "@" in f"{url.host}{url.database}"):
        raise ConfigError(
            f"The {role} is not a URL like postgresql://user@host/database or sqlite:///reports.db. "
            "In a password, write @ as %40."
        )
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg2"):  # SQLAlchemy's default is psycopg 3
        defaults = {"connect_timeout": _CONNECT_TIMEOUT_SECONDS, "client_encoding": "utf8"}
        return url.set(drivername="postgresql+psycopg2", query={**defaults, **url.query})
    if url.drivername in ("mysql", "mariadb"):  # SQLAlchemy's default driver needs a compiler
        return url.set(drivername=f"{url.drivername}+pymysql", query={"charset": "utf8mb4", **url.query})
    return url


def engine_for(url: URL, role: str, **options: Any) -> Engine:
    try:
        return create_engine(url, hide_parameters=True, **options)
    except ImportError as error:
        raise ConfigError(f"The {role} needs the driver {error.name}. Install it with pip.") from None
    except ArgumentError:
        raise ConfigError(f"SQLAlchemy does not know the {role}'s kind of URL, {url.drivername}://.") from None


def connect(engine: Engine, role: str) -> Connection:
    try:
        return engine.connect()
    except DBAPIError as error:
        raise DatabaseError(
            f"Cannot connect to the {role}: {first_line(error)}. Check its URL, and that the server is running."
        ) from None


def first_line(error: DBAPIError) -> str:
    """The driver's own words. Only for statements that touch no report, since a driver may quote a row."""
    return str(error.orig).strip().partition("\n")[0].rstrip(".")


@contextmanager
def quiet_errors(role: str) -> Iterator[None]:
    """Names a failure by its class alone, since a database's message may quote a report."""
    try:
        yield
    except (SQLAlchemyError, psycopg2.Error) as error:
        kind = type(getattr(error, "orig", None) or error).__name__
        raise DatabaseError(
            f"The {role} failed with {kind}; its own log has the details. Finished batches are kept, so run again."
        ) from None
