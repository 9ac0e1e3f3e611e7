"""The few concepts that an OMOP export needs, from a site's vocabulary: a database, or a folder as Athena gives it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import NullPool, column, or_, select, table
from sqlalchemy.exc import DBAPIError

from extractor.databases import connect, engine_for, first_line, parse_url
from extractor.errors import ConfigError, InputError

Code = tuple[str, str]  # a vocabulary_id and a concept_code
# A table's rows that have one of the given values in one of the given columns.
Select = Callable[[str, dict[str, Collection[Any]]], list[tuple[Any, ...]]]

_ROLE = "vocabulary"
_COLUMNS = {
    "concept": ("concept_id", "vocabulary_id", "concept_code", "domain_id", "standard_concept"),
    "concept_relationship": ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"),
}


class Concept(NamedTuple):
    id: int
    code: Code
    domain: str
    is_standard: bool


class Vocabulary:
    def __init__(self, rows: Select, codes: Collection[Code], ids: Collection[int]) -> None:
        found = _concepts(rows, {"concept_code": {code for _, code in codes}, "concept_id": ids})
        if not found:
            raise ConfigError("The vocabulary has none of the concepts that this export needs. Is its table filled?")
        self._by_code = {each.code: each for each in found if each.code in codes}
        self._maps_to: dict[int, list[int]] = defaultdict(list)
        unstandard = [each.id for each in self._by_code.values() if not each.is_standard]
        for source, target, relationship, invalid in rows("concept_relationship", {"concept_id_1": unstandard}):
            if relationship == "Maps to" and not invalid:
                self._maps_to[source].append(target)
        targets = [target for each in self._maps_to.values() for target in each]
        self._by_id = {each.id: each for each in [*found, *_concepts(rows, {"concept_id": targets})]}

    def has(self, concept_id: int) -> bool:
        return concept_id in self._by_id

    def own_id(self, code: Code) -> int:
        return self._by_code[code].id if code in self._by_code else 0

    def standard_id(self, code: Code, domain: str | None) -> int:
        """The code's own concept or the one that it maps to, if that belongs in the domain's table. Otherwise 0."""
        own = self.own_id(code)
        candidates = filter(None, map(self._by_id.get, [own, *sorted(self._maps_to.get(own, []))]))
        return next((each.id for each in candidates if each.is_standard and domain in (None, each.domain)), 0)


def read_vocabulary(where: str, schema: str | None, codes: Collection[Code], ids: Collection[int]) -> Vocabulary:
    if "://" in where:
        with _in_database(where, schema) as rows:
            return Vocabulary(rows, codes, ids)
    if not Path(where).is_dir():  # not quoted, since a mistyped URL may hold a password
        raise ConfigError("--vocabulary takes a database's URL, or a folder that holds CONCEPT.csv.")
    return Vocabulary(lambda name, wanted: _in_file(Path(where), name, wanted), codes, ids)


def _concepts(rows: Select, wanted: dict[str, Collection[Any]]) -> list[Concept]:
    return [
        Concept(number, (vocabulary, code), domain, standard == "S")
        for number, vocabulary, code, domain, standard in rows("concept", wanted)
    ]


@contextmanager
def _in_database(url: str, schema: str | None) -> Iterator[Select]:
    def rows(name: str, wanted: dict[str, Collection[Any]]) -> list[tuple[Any, ...]]:
        source = table(name, *map(column, _COLUMNS[name]), schema=schema)
        query = select(source).where(or_(*(source.c[each].in_(sorted(values)) for each, values in wanted.items())))
        try:
            return [tuple(row) for row in connection.execute(query)]
        except DBAPIError as error:
            raise ConfigError(
                f"Cannot read the vocabulary: {first_line(error)}. --vocabulary-schema names the schema that has it."
            ) from None

    with connect(engine_for(parse_url(url, _ROLE), _ROLE, poolclass=NullPool), _ROLE) as connection:
        yield rows


def _in_file(folder: Path, name: str, wanted: dict[str, Collection[Any]]) -> list[tuple[Any, ...]]:
    """Read in blocks, since these files have tens of millions of rows."""
    import pyarrow as pa
    from pyarrow import compute, csv

    path = next((file for file in folder.iterdir() if file.name.lower() == f"{name}.csv"), None)
    if not path:
        raise ConfigError(f"The vocabulary {folder} has no {name.upper()}.csv.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().lower()
    # Athena's files have tabs, and a quotation mark in them is part of the name.
    delimiter, quote = ("\t", '"' in header and '"') if "\t" in header else (",", '"')
    names = [each.strip().strip('"') for each in header.split(delimiter)]
    if missing := [each for each in _COLUMNS[name] if each not in names]:
        raise InputError(f"The first line of {path} names no column {missing[0]}. Give the file as Athena wrote it.")
    reading = csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False)
    parsing = csv.ParseOptions(delimiter=delimiter, quote_char=quote)
    types = {each: pa.int64() if each.startswith("concept_id") else pa.string() for each in _COLUMNS[name]}
    converting = csv.ConvertOptions(include_columns=_COLUMNS[name], column_types=types)
    sets = {each: pa.array(values, types[each]) for each, values in wanted.items()}
    found: set[tuple[Any, ...]] = set()
    try:
        for block in csv.open_csv(path, reading, parsing, converting):
            for each, values in sets.items():
                found.update(
                    tuple(row.values()) for row in block.filter(compute.is_in(block[each], values)).to_pylist()
                )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} cannot be read: {error}. Give the file as Athena wrote it.") from None
    return list(found)
