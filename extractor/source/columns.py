"""Which column of a file holds which field: the one mapped to it, the one that spells it, or one of a usual name."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from extractor.errors import ConfigError, InputError
from extractor.resources import schema
from extractor.source.fields import FIELDS, REQUIRED, letters
from extractor.source.headings import SECTIONS

Layout = dict[str, int]  # from a field to the place of its column

TEXTS = ("text", *SECTIONS)
_ALL_FIELDS = (*FIELDS, *SECTIONS)
_LONGEST_NAME = 100
_LONGEST_NAME_SHOWN = 40
_HL7_POSITION = re.compile(r"(?:MSH|PID|PV1|ORC|OBR)-[1-9]\d*(?:\.[1-9]\d*)?")
_UNIT = re.compile(r"\s*[(（\[][^()（）\[\]]*[)）\]]\W*$")  # as in 年龄（岁）


class Columns:
    """`mapping` leads from a field to its column's name, or to "" for a field that is not to be read."""

    def __init__(self, mapping: Mapping[str, str] | None = None) -> None:
        self._mapping = dict(mapping or {})
        self._key_by_field = lru_cache(maxsize=256)(self._keys)
        if unknown := [field for field in self._mapping if field not in _ALL_FIELDS]:
            raise ConfigError(f"There is no field {unknown[0]!r} to map. The fields are {', '.join(_ALL_FIELDS)}.")

    def hl7_positions(self, field: str, usual: list[str]) -> list[str]:
        """A mapping such as OBR-18 is for HL7, and any other for the tables of the same folder."""
        mapped = self._mapping.get(field)
        return [] if mapped == "" else [mapped] if mapped and _HL7_POSITION.fullmatch(mapped) else usual

    def without_unread(self, cells: dict[str, object]) -> dict[str, object]:
        return {field: cell for field, cell in cells.items() if self._mapping.get(field) != ""}

    def is_header(self, names: Sequence[str]) -> bool:
        return not _lacking(self.candidates(names))

    def is_part_of_header(self, names: Sequence[str]) -> bool:
        """Whether one of the names is plainly meant as a column's, and is no word of a report."""
        plain = {letters(name) for name in (*REQUIRED, *self._mapping.values()) if name}
        return any(len(name) < _LONGEST_NAME and letters(name) in plain for name in names)

    def layout(self, names: Sequence[str], file: str) -> Layout:
        candidates = self.candidates(names)
        for places in candidates.values():
            if len(places) > 1:
                raise InputError(f"{file} has two columns named {names[places[0]].strip()}. Rename or remove one.")
        return {field: places[0] for field, places in candidates.items()}

    def by_field(self, item: Mapping[Any, object]) -> dict[str, object]:
        """The values of an object, which names its own columns."""
        return {field: item[key] for field, key in self._key_by_field(tuple(item))}

    def _keys(self, keys: tuple[object, ...]) -> list[tuple[str, object]]:
        return [(field, keys[place]) for field, place in self.layout(list(map(str, keys)), "the report").items()]

    def check(self, rows: Sequence[Sequence[str]], file: str) -> None:
        """Raises, with what is missing, unless the likeliest header among the rows has all that is needed."""
        names = max(rows, key=lambda row: len(self.candidates(row)), default=())
        found = self.candidates(names)
        unfound = [
            f"{name!r} to read as {field}"
            for field, name in self._mapping.items()
            if name and field not in found and not _HL7_POSITION.fullmatch(name)
        ]
        if not (lacking := _lacking(found)) and not unfound:
            return
        if len(_lacking(found)) == len(REQUIRED):  # then no row is known to be a header, and any other is patient data
            wanted = " and ".join(self._mapping.get(field) or field for field in REQUIRED)
            raise InputError(
                f"{file} has no header with the columns {wanted}. "
                "Add one, or name the columns: --column report_id=NAME --column text=NAME."
            )
        has = f"It has {_listed(names)}."
        if unfound:
            raise InputError(f"{file} has no column {unfound[0]}. {has}")
        raise InputError(f"{file} has no column for {lacking[0]}. {has} Name it with --column {lacking[0]}=NAME.")

    def explanation(self, names: Sequence[str]) -> str | None:
        """What was chosen and what was passed over, where the user might have meant otherwise."""
        found = {field: names[places[0]] for field, places in self.candidates(names).items()}
        guessed = [
            f"{name.strip()} as {field}"
            for field, name in found.items()
            if field not in self._mapping and (letters(name) != letters(field) or field in SECTIONS)
        ]
        ignored = [name for name in names if name not in found.values() and name.strip()]
        if guessed:
            passed_over = f"; ignoring {_listed(ignored)}" if ignored else ""
            return f"Reading {', '.join(guessed)}{passed_over}. --column FIELD=NAME changes this."
        for field in SECTIONS:
            if name := next((name for name in ignored if _spelling(name) in _ranks(field, vague=False)), None):
                return f"Ignoring the column {name}. If the text lacks it, add --column {field}={name}."
        return None

    def candidates(self, names: Sequence[str]) -> dict[str, list[int]]:
        """The best-named columns of each field that has any."""
        places = defaultdict(list)
        for place, name in enumerate(names):
            if len(name) < _LONGEST_NAME:
                places[_spelling(name)].append(place)
        found = {field: named for field, name in self._mapping.items() if (named := _places_named(name, names))}
        taken = {place for named in found.values() for place in named}
        vague = not all(letters(field) in places for field in REQUIRED)
        # Beside what is plainly the whole text, findings and impression would only repeat it.
        whole = "text" in found or ("text" in places and "text" not in self._mapping)
        for field in _ALL_FIELDS:
            is_mapped = field in self._mapping and not _HL7_POSITION.fullmatch(self._mapping[field])
            if is_mapped or field in found or (whole and field in SECTIONS):
                continue
            if field == "text" and self._mapping.get("findings"):
                continue
            ranks = _ranks(field, vague)
            usable = [spelling for spelling in places if spelling in ranks and taken.isdisjoint(places[spelling])]
            if usable:
                named = places[min(usable, key=ranks.__getitem__)]
                found[field] = [place for place in named if not _UNIT.search(names[place])] or named
        return found


def _lacking(found: Mapping[str, object]) -> list[str]:
    return [field for field in REQUIRED if found.keys().isdisjoint(TEXTS if field == "text" else [field])]


def _places_named(wanted: str, names: Sequence[str]) -> list[int]:
    if not wanted:
        return []
    exact = [place for place, name in enumerate(names) if name == wanted]
    return exact or [
        place for place, name in enumerate(names) if len(name) < _LONGEST_NAME and letters(name) == letters(wanted)
    ]


@lru_cache(maxsize=1024)
def _spelling(name: str) -> str:
    return letters(_UNIT.sub("", name)) or letters(name)


@cache
def _ranks(field: str, vague: bool) -> dict[str, int]:
    known = schema("input")
    names = [field, *known["columns"].get(field, ()), *(known["vague_columns"].get(field, ()) if vague else ())]
    return {spelling: rank for rank, spelling in enumerate(dict.fromkeys(map(letters, names)))}


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name.strip() for name in names[:50] if 0 < len(name.strip()) <= _LONGEST_NAME_SHOWN)
