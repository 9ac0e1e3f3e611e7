"""Reading the registry as it stands at one moment, as its owner or as an analyst."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg2.errors
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from extractor.errors import ConfigError, DatabaseError
from extractor.registry.connection import connect_registry, open_registry

_STATE = """
    SELECT relname FROM pg_class
    WHERE relnamespace = to_regnamespace('registry')
      AND (relname <> 'alembic_version' OR pg_has_role(relowner, 'USAGE') AND NOT pg_is_in_recovery())
"""
_SETTINGS = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL search_path = registry, public; SET LOCAL jit = off; SET LOCAL work_mem = '64MB';
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'
"""


@contextmanager
def snapshot(url: str | None, *, create: bool = False) -> Iterator[Connection]:
    """Every query sees the same rows, whatever a run commits meanwhile. It creates no registry unasked."""
    with connect_registry(url) as connection:
        with connection.begin():
            tables = set(connection.scalars(text(_STATE)))
        if "reports" not in tables and not create:
            name = connection.engine.url.database
            raise ConfigError(f"The database {name} has no registry. `ctreg run` creates and fills one.")
        if "alembic_version" in tables or not tables:  # only its owner can migrate it
            with open_registry(url):
                pass
        elif "exams" not in tables:
            raise ConfigError("An older ctreg made this registry. Its owner's next `ctreg run` brings it up to date.")
        try:
            with connection.begin():
                connection.execute(text(_SETTINGS))
                yield connection
        except (DBAPIError, psycopg2.Error) as error:
            cause = getattr(error, "orig", error)
            if not isinstance(cause, psycopg2.errors.InsufficientPrivilege):
                # By its class alone, since its message may quote a report.
                raise DatabaseError(f"Reading the registry failed with {type(cause).__name__}.") from None
            raise ConfigError(
                f"The registry says: {cause.diag.message_primary}. The role ctreg_analyst reads the facts, "
                "and only the registry's owner reads report text."
            ) from None
