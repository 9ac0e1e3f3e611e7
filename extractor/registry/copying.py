"""Writing many rows at once, with COPY."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from extractor.source.fields import storable

Row = Mapping[str, Any]


def copy_rows(connection: Connection, table: str, rows: Sequence[Row]) -> None:
    """Rows that all have the same keys, in the same order, into a table of the registry."""
    if rows:
        copy_values(connection, f"registry.{table}", list(rows[0]), (row.values() for row in rows))


def copy_values(connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Must run inside `connection.begin()`, or SQLAlchemy will not commit it."""
    lines = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
    names = ", ".join(f'"{column}"' for column in columns)
    cursor: Any = connection.connection.cursor()
    with cursor:
        cursor.copy_expert(f"COPY {table} ({names}) FROM STDIN", io.BytesIO(storable(lines).encode()), 1 << 16)


def _cell(value: object) -> str:
    if value is None:
        return r"\N"
    if isinstance(value, dict):
        value = json.dumps(value)
    elif isinstance(value, list):
        value = _array(value)
    elif not isinstance(value, str):
        return str(value)
    return value.replace("\\", r"\\").replace("\n", r"\n").replace("\r", r"\r").replace("\t", r"\t")


def _array(value: object) -> str:
    if isinstance(value, list | tuple):
        return "{" + ",".join(map(_array, value)) + "}"
    return '"' + str(value).replace("\\", r"\\").replace('"', r"\"") + '"'
