"""Writing many rows at once, with COPY."""

import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from extractor.source.fields import storable

Row = Mapping[str, Any]

_NULL = r"\N"
_ESCAPES = {"\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}  # the backslash first


def copy_rows(connection: Connection, table: str, rows: Sequence[Row]) -> None:
    """Rows that all have the same keys, in the same order, into a table of the registry."""
    if rows:
        copy_values(connection, f"registry.{table}", list(rows[0]), (row.values() for row in rows))


def copy_values(connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    copy_columns(connection, table, dict(zip(columns, zip(*rows, strict=True), strict=False)))


def copy_columns(connection: Connection, table: str, columns: Mapping[str, Sequence[Any]]) -> None:
    """Must run inside `connection.begin()`, or SQLAlchemy will not commit it."""
    if not (lines := "\n".join(map("\t".join, zip(*map(_cells, columns.values()), strict=True)))):
        return
    names = ", ".join(f'"{column}"' for column in columns)
    cursor: Any = connection.connection.cursor()
    with cursor:
        cursor.copy_expert(f"COPY {table} ({names}) FROM STDIN", io.BytesIO(_encoded(f"{lines}\n")), 1 << 16)


def _encoded(lines: str) -> bytes:
    try:
        return lines.replace("\0", " ").encode()
    except UnicodeEncodeError:  # searching for lone surrogates takes longer than encoding
        return storable(lines).encode()


def _cells(column: Sequence[Any]) -> Sequence[str]:
    """A column at a time, since its values are of one type and mostly need no escapes."""
    present = [value for value in column if value is not None]
    if not present:
        return [_NULL] * len(column)
    cells = list(map(_WRITERS.get(type(present[0]), str), present))
    together = "".join(cells)
    for character, escape in _ESCAPES.items():
        if character in together:
            cells = [cell.replace(character, escape) for cell in cells]
    if len(cells) == len(column):
        return cells
    written = iter(cells)
    return [_NULL if value is None else next(written) for value in column]


def _array(values: list[Any]) -> str:
    """Of texts, or of spans."""
    if values and isinstance(values[0], list | tuple):
        return "{" + ",".join([f"{{{start},{end}}}" for start, end in values]) + "}"
    return "{" + ",".join(['"' + str(value).replace("\\", r"\\").replace('"', r"\"") + '"' for value in values]) + "}"


_WRITERS: dict[type, Callable[[Any], str]] = {dict: json.dumps, list: _array, datetime: datetime.isoformat}
