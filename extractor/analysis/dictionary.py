"""The data dictionary, from the database's own comments. `python -m extractor.analysis.dictionary` prints its page."""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, text

from extractor.analysis.snapshot import snapshot
from extractor.analysis.tables import COUNTING, REPORTED

_COLUMNS = """
    SELECT relname, CASE relkind WHEN 'v' THEN 'view' ELSE 'table' END, obj_description(c.oid, 'pg_class'),
           attname, format_type(coalesce(nullif(typbasetype, 0), atttypid), NULL), col_description(c.oid, attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
    WHERE relnamespace = 'registry'::regnamespace AND relkind IN ('r', 'v', 'm') AND attnum > 0 AND NOT attisdropped
    ORDER BY relname, attnum
"""
_OPENING = """# Data dictionary

Every table and view of the schema `registry`, from the comments in the database, which `\\d+` in psql shows too. A null
means that the report does not say. [Analysts](analysts.md) tells which to use.

This page is generated: `python -m extractor.analysis.dictionary > docs/data-dictionary.md`."""


class Column(NamedTuple):
    name: str
    type: str
    meaning: str | None


class Table(NamedTuple):
    kind: str
    meaning: str | None
    columns: list[Column]


def read_dictionary(connection: Connection) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for name, kind, meaning, *column in connection.execute(text(_COLUMNS)):
        tables.setdefault(name, Table(kind, meaning, [])).columns.append(Column(*column))
    return tables


def as_markdown(tables: dict[str, Table]) -> str:
    parts = {"For counting": list(COUNTING), "As reported": list(REPORTED)}
    parts["Text, corrections and the state of loading"] = sorted(set(tables) - {*COUNTING, *REPORTED})
    blocks = [_OPENING]
    for title, names in parts.items():
        blocks += [f"## {title}", " · ".join(f"[{name}](#{name})" for name in names)]
        for name in names:
            kind, meaning, columns = tables[name]
            rows = [f"| `{each.name}` | {each.type} | {_cell(each.meaning)} |" for each in columns]
            blocks += [f"### {name}", f"{kind.capitalize()}. {meaning}"]
            blocks.append("\n".join(["| Column | Type | Meaning |", "|---|---|---|", *rows]))
    return "\n\n".join(blocks) + "\n"


def _cell(meaning: str | None) -> str:
    return " ".join((meaning or "").split()).replace("|", r"\|")


def _of_a_new_registry() -> str:
    from extractor.registry.connection import open_registry
    from extractor.registry.embedded import EmbeddedPostgres

    with tempfile.TemporaryDirectory(prefix="ctreg-", dir="/tmp") as folder:  # where the server's user can enter
        server = EmbeddedPostgres(Path(folder))
        server.start(durable=False)
        try:
            url = server.fresh_database("registry")
            with open_registry(url), snapshot(url) as connection:
                return as_markdown(read_dictionary(connection))
        finally:
            server.stop()


if __name__ == "__main__":
    sys.stdout.buffer.write(_of_a_new_registry().encode())
