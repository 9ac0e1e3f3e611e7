"""Opening the registry, migrating it, and the locks that keep jobs apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from zlib import crc32

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.exc import ProgrammingError

from extractor.databases import connect, engine_for, first_line, parse_url, quiet_errors
from extractor.errors import ConfigError, RefusedError
from extractor.resources import SQL

_ROLE = "registry"
# The server's log would quote a rejected row, and the values in a failed statement. Not every role may prevent that.
_QUIET_LOG = text("""
    DO $$ BEGIN
        SET log_error_verbosity = terse;
        SET log_min_error_statement = panic;
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END $$
""")


@contextmanager
def open_registry(url: str | None) -> Iterator[Connection]:
    """A connection to a registry that is created or migrated as need be."""
    with connect_registry(url) as connection:
        with writing(connection):
            _set_up_session(connection)
            _migrate(connection)
        yield connection


@contextmanager
def connect_registry(url: str | None) -> Iterator[Connection]:
    """A connection to the registry's database, whatever is in it."""
    parsed = parse_url(url, _ROLE)
    if parsed.drivername != "postgresql+psycopg2":
        raise ConfigError(f"The registry must be a postgresql:// URL, not {parsed.drivername}://.")
    # Without a pool, closing the connection ends the session, and with it the job's lock.
    with quiet_errors(_ROLE), connect(engine_for(parsed, _ROLE, poolclass=NullPool), _ROLE) as connection:
        yield connection


@contextmanager
def writing(connection: Connection) -> Iterator[None]:
    """One transaction, during which no other job writes."""
    with connection.begin():
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _lock_key("write")})
        yield


def claim(connection: Connection, kind: str, *, shareable: bool = False) -> None:
    """Makes this the only job of its kind for as long as the connection lives, however the process ends."""
    if not connection.scalar(text("SELECT pg_try_advisory_lock(:key)"), {"key": _lock_key(kind)}):
        raise RefusedError(f"Another `ctreg {kind}` is loading this registry. Wait for it to end.")
    if shareable:
        share_claim(connection, kind)
        connection.execute(text("SELECT pg_advisory_unlock(:key)"), {"key": _lock_key(kind)})


def share_claim(connection: Connection, kind: str) -> None:
    """For the workers of one job. While any of them is connected, no other job of the kind can start."""
    connection.execute(text("SELECT pg_advisory_lock_shared(:key)"), {"key": _lock_key(kind)})


def wait_for_turn(connection: Connection, work: str) -> None:
    """No other connection has a turn at this work until this one is closed."""
    connection.execute(text("SELECT pg_advisory_lock(:key)"), {"key": _lock_key(work)})


def _lock_key(name: str) -> int:
    return crc32(f"ctreg {name}".encode())


def _set_up_session(connection: Connection) -> None:
    connection.execute(_QUIET_LOG)
    # These are many small statements: compiling them, as the planner would on a large registry, only costs time.
    connection.execute(text("SET jit = off"))
    # So that the locks of a worker whose machine has vanished go in minutes, and not in the usual two hours.
    connection.execute(text("SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10"))


def _migrate(connection: Connection) -> None:
    if (encoding := connection.scalar(text("SHOW server_encoding"))) != "UTF8":
        raise ConfigError(f"The registry's database is in {encoding}. Create one with ENCODING 'UTF8'.")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SQL / "migrations").replace("%", "%%"))
    try:
        # IF NOT EXISTS would ask for the right to create schemas even where this one was made for us.
        if connection.scalar(text("SELECT to_regnamespace('registry')")) is None:
            connection.execute(text("CREATE SCHEMA registry"))
        command.upgrade(config, "head")
    except ProgrammingError as error:
        raise ConfigError(
            f"Cannot set up the registry: {first_line(error)}. Use a database, or a schema registry, that ctreg owns."
        ) from None
    except CommandError:
        raise ConfigError("A newer ctreg has migrated this registry. Upgrade ctreg.") from None
