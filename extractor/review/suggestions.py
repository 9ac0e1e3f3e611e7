"""What selected words say of a row that a registrar is adding. The model missed the row, so the lexicon reads them."""

import re
from contextlib import suppress
from typing import Any

from extractor.errors import InputError
from extractor.facts.anatomy.numbers import numbered_stations
from extractor.facts.anatomy.worded import worded_place
from extractor.facts.sizes import read_size
from extractor.facts.terms import Term
from extractor.records.rows import Span
from extractor.resources import schema
from extractor.review.entities import Tagging
from extractor.review.fields import fields_of
from extractor.review.stations import STATIONS, place_of
from extractor.text.accents import Unaccented
from extractor.text.fold import fold
from extractor.text.lexicon import Lexicon, lexicon

# The lexicon's tables whose codes, alone or before the table's name, are a field's choices.
_TABLES = {
    "region": ("place",),
    "density": ("density",),
    "finding": ("effusion", "paop", "shape", "finding"),
    "structure": ("airway", "vessel", "organ"),
    "site": ("organ",),
}
_MEANINGS = schema("anatomy")["regions"] | {"mediastinum": "mediastinal"}  # of the codes for places


def suggested_values(tagging: Tagging, part: str, span: Span) -> dict[str, Any]:
    known, choices = lexicon(tagging.language), {field.name: field.choices for field in fields_of(part)}
    sizes, words = _sizes_apart(fold(Unaccented(tagging.text[span[0] : span[1]]).text), known)
    values: dict[str, Any] = {
        name: _only_choice(words, known, tables, choices[name]) for name, tables in _TABLES.items() if name in choices
    }
    place = worded_place([Term("L", 0, len(words), words, 0)], known)
    values |= {name: value for name, value in place._asdict().items() if name in choices}
    if "long_mm" in choices:
        values |= zip(("long_mm", "short_mm"), sizes, strict=False)
    if "stations" in choices:
        values["short_mm"] = sizes[:2][-1] if sizes else None
        with suppress(InputError):  # stations of two regions fill in neither
            stations = _stations(words, known, place.side)
            values |= place_of(stations) | {"stations": stations}
    return {name: value for name, value in values.items() if value}


def _sizes_apart(words: str, known: Lexicon) -> tuple[list[float], str]:
    """The first size's axes, and the words without any size, whose numbers would pass for stations."""
    units = known.entries("units")
    number, unit = r"\d+(?:[.,]\d+)?", f"(?:{units['cm']}|{units['mm']})"
    size = re.compile(rf"(?:{number} ?{unit}? ?(?:{units['times']}) ?){{0,2}}{number} ?{unit}")
    first = size.search(words)
    return read_size(first[0], known).millimetres(None) if first else [], size.sub(" ", words)


def _only_choice(words: str, known: Lexicon, tables: tuple[str, ...], choices: list[str]) -> str | None:
    named = {
        name
        for table in tables
        for code, _ in known.scan(table, words)
        for name in (_MEANINGS.get(code, code) if table == "place" else code, f"{code}_{table}")
    }.intersection(choices)
    return named.pop() if len(named) == 1 else None


def _stations(words: str, known: Lexicon, side: str | None) -> list[str]:
    """By number, or else by name."""
    named = [(code[1:], None) for code, _ in known.scan("place", words) if code[0] == "s"]
    stations = set()
    for number, own in numbered_stations(words, known) or named:
        lettered = f"{number}{(own or side or '')[:1].upper()}"
        stations.add(lettered if lettered in STATIONS else str(number))
    return sorted(stations & STATIONS.keys())
