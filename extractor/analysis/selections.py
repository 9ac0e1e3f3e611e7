"""What an export holds: tables of the registry, or the answer to a query, read in blocks of rows."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import psycopg2
from sqlalchemy import Connection

from extractor.analysis.confined import confined
from extractor.analysis.deidentified import TREATMENTS, Deidentified
from extractor.analysis.dictionary import read_dictionary
from extractor.analysis.tables import COUNTING, REPORTED, WITH_TEXT
from extractor.errors import ConfigError, InputError
from extractor.guidelines.topography import SITES

Kind = Literal["text", "list", "integer", "number", "boolean", "date", "time"]
Advance = Callable[[int], None]  # is told how many more rows are done

BLOCK_BYTES = 4 << 20
# By PostgreSQL's own numbers for its types. Any other type is given as text.
_KINDS: dict[int, Kind] = {
    16: "boolean", 20: "integer", 21: "integer", 23: "integer", 700: "number", 701: "number", 1700: "number",
    1082: "date", 1184: "time", 1007: "list", 1009: "list",
}  # fmt: skip
_SITE = "icd_o_3_site"
_SITE_MEANING = "The ICD-O-3 topography code of the place. The lung's own code where none is known."


class Field(NamedTuple):
    name: str
    kind: Kind
    sql: str  # its value, in the selection's source
    meaning: str = ""


@dataclass(frozen=True)
class Selection:
    name: str
    source: str
    fields: list[Field]
    connection: Connection
    meaning: str = ""

    def aggregate(self, expressions: Sequence[str]) -> tuple[Any, ...]:
        with _cursor(self.connection) as cursor:
            cursor.execute(f"SELECT {', '.join(expressions)} FROM {self.source}")
            return tuple(cursor.fetchone())

    def copy(self, values: Sequence[str], take: Callable[[bytes], object], advance: Advance) -> None:
        """Hands on the rows as CSV, a block of whole rows at a time. Null is an empty cell with no quotes."""
        blocks = _Blocks(take, advance)
        with _cursor(self.connection) as cursor:
            cursor.copy_expert(f"COPY (SELECT {', '.join(values)} FROM {self.source}) TO STDOUT (FORMAT csv)", blocks)
        blocks.flush()


class _Blocks:
    """COPY writes one row a call."""

    def __init__(self, take: Callable[[bytes], object], advance: Advance) -> None:
        self._take, self._advance = take, advance
        self._rows: list[bytes] = []
        self._size = 0

    def write(self, row: bytes) -> None:
        self._rows.append(row)
        self._size += len(row)
        if self._size >= BLOCK_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._take(b"".join(self._rows))
            self._advance(len(self._rows))
            self._rows, self._size = [], 0


def table_names(asked: Sequence[str], *, with_text: bool, deidentify: bool) -> list[str]:
    """Those asked for, or else all. `with_text` adds the tables of report text, unless one of them is named."""
    names = [name.strip().lower().removeprefix("registry.") for each in asked for name in each.split(",")]
    for name in names:
        if name in WITH_TEXT and not with_text:
            raise ConfigError(f"{name} holds report text. Give --with-text to export it.")
        if name not in (*COUNTING, *REPORTED, *WITH_TEXT):
            raise ConfigError(f"There is no table {name!r} to export. There are {', '.join((*COUNTING, *REPORTED))}.")
        if deidentify and name not in TREATMENTS:
            raise ConfigError(f"{name} cannot be de-identified. These can: {', '.join(TREATMENTS)}.")
    if deidentify:
        return list(dict.fromkeys(names or TREATMENTS))
    if set(names) & set(WITH_TEXT):
        return list(dict.fromkeys(names))
    return list(dict.fromkeys([*(names or (*COUNTING, *REPORTED)), *(WITH_TEXT if with_text else ())]))


def of_tables(connection: Connection, names: Sequence[str], hidden: Deidentified | None) -> list[Selection]:
    dictionary = read_dictionary(connection)
    selections = []
    for name in names:
        order = (COUNTING | REPORTED | WITH_TEXT)[name]
        # Pseudonyms order the rows too, since the order of the true ids would tell of them.
        rows, table = (f"({hidden.select(name)}) t", hidden.table(name)) if hidden else (name, dictionary[name])
        source, fields = _described(connection, f"SELECT * FROM {rows} ORDER BY {order}")
        meanings = {column.name: column.meaning or "" for column in table.columns}
        fields = [field._replace(meaning=meanings[field.name]) for field in fields]
        selections.append(Selection(name, source, _with_site(fields), connection, table.meaning or ""))
    return selections


def of_query(connection: Connection, file: Path, hidden: Deidentified | None) -> Selection:
    from extractor.source.decoding import decoded

    query = decoded(io.BytesIO(file.read_bytes()), str(file), None).read()
    # A comment may follow the semicolon that ends the query.
    body, semicolon, rest = query.rpartition(";")
    if semicolon and not any(line.partition("--")[0].strip() for line in rest.splitlines()):
        query = body
    try:
        if hidden:
            with _cursor(connection) as cursor:
                query = confined(cursor, query, hidden)
        source, fields = _described(connection, query)
    except psycopg2.errors.InsufficientPrivilege:
        raise
    except (psycopg2.ProgrammingError, psycopg2.DataError, psycopg2.NotSupportedError) as error:
        # No row has been read, so the message quotes none.
        wanted = "one SELECT query" + " of the de-identified columns" * bool(hidden)
        raise InputError(f"{file} must hold {wanted}: {error.diag.message_primary}.") from None
    names = [field.name for field in fields]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{file} gives two columns the name {twice[0]}. Rename one with AS.")
    return Selection(file.stem, source, fields, connection)


def of_dictionary(selections: Sequence[Selection]) -> Selection:
    """What these tables and their columns mean."""
    rows: list[tuple[str, str | None, str]] = []
    for each in selections:
        rows += [(each.name, None, each.meaning), *((each.name, field.name, field.meaning) for field in each.fields)]
    connection = selections[0].connection
    with _cursor(connection) as cursor:
        query = cursor.mogrify(f"SELECT * FROM (VALUES {', '.join(['%s'] * len(rows))}) v", rows).decode()
    source, fields = _described(connection, query)
    fields = [field._replace(name=name) for field, name in zip(fields, ("table", "column", "meaning"), strict=True)]
    return Selection("dictionary", source, fields, connection)


def _described(connection: Connection, query: str) -> tuple[str, list[Field]]:
    with _cursor(connection) as cursor:
        cursor.execute(f"SELECT * FROM (\n{query}\n) source LIMIT 0")
        columns = [(column.name, _KINDS.get(column.type_code, "text")) for column in cursor.description]
    casts = {"text": "c{}::text", "list": "to_json(c{})::text", "boolean": "c{}::text"}
    fields = [Field(name, kind, casts.get(kind, "c{}").format(place)) for place, (name, kind) in enumerate(columns)]
    return f"(\n{query}\n) source ({', '.join(f'c{place}' for place in range(len(columns)))})", fields


def _with_site(fields: list[Field]) -> list[Field]:
    """Beside the lobe. A table that stores none gets it by the same codes."""
    by_name = {field.name: field for field in fields}
    if "lobe" not in by_name:
        return fields
    cases = [f"WHEN {by_name['lobe'].sql} = '{lobe}' THEN '{code}'" for lobe, code in SITES["lobes"].items()]
    if traits := by_name.get("traits"):
        cases += [f"WHEN {traits.sql}::jsonb ? '{trait}' THEN '{code}'" for trait, code in SITES["traits"].items()]
    site = by_name.get(_SITE) or Field(
        _SITE, "text", f"CASE {' '.join(cases)} ELSE '{SITES['no_lobe']}' END", _SITE_MEANING
    )
    others = [field for field in fields if field is not site]
    after = others.index(by_name["lobe"]) + 1
    return [*others[:after], site, *others[after:]]


def _cursor(connection: Connection) -> Any:
    """The driver's own, which has COPY and leaves a query's colons and percent signs alone."""
    return connection.connection.cursor()
