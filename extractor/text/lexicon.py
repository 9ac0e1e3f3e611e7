"""One language's words, as tables of codes read from `schemas/lexicons/`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from extractor.resources import SCHEMAS
from extractor.text.fold import fold

_FOLDER = SCHEMAS / "lexicons"
_COMMON = "common"
_REMEMBERED_PHRASES = 60_000


@cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(path.name for path in _FOLDER.iterdir() if path.is_dir() and path.name != _COMMON))


@cache
def _tables(name: str) -> dict[str, dict[str, Any]]:
    files = sorted((_FOLDER / name).glob("*.toml"))
    return {key: table for file in files for key, table in tomllib.loads(file.read_text(encoding="utf-8")).items()}


class SiteTerm(NamedTuple):
    """A site's own word for a code. It adds to that code's entry in the table."""

    language: str
    table: str
    code: str
    words: str


class Lexicon:
    def __init__(self, language: str, site_terms: Iterable[SiteTerm] = ()) -> None:
        self.language = language
        self._site_terms = sorted(
            (term for term in site_terms if term.language == language), key=lambda term: -len(term.words)
        )
        order = _tables(language)["order"]
        self.spaces: bool = order["spaces"]
        self.abbreviations = frozenset(order["abbreviations"])
        self.numbers: dict[str, float | str] = _tables(language)["numbers"]
        self.entries = cache(self._entries)
        self.pattern = cache(self._pattern)
        self._scanner = cache(self._scanner_of)
        self.scan = lru_cache(_REMEMBERED_PHRASES)(self._scan)
        self.codes = lru_cache(_REMEMBERED_PHRASES)(self._codes)

    @property
    def has_site_terms(self) -> bool:
        return bool(self._site_terms)

    def site_codes(self, table: str, text: str) -> list[str]:
        return [term.code for term in self._site_terms if term.table == table and fold(term.words) in text]

    def _entries(self, table: str) -> dict[str, str]:
        own, common = (_tables(name).get(table, {}) for name in (self.language, _COMMON))
        site: dict[str, list[str]] = {}
        for term in self._site_terms:
            if term.table == table:
                site.setdefault(term.code, []).append(re.escape(fold(term.words)))
        return {
            code: "|".join([*site.get(code, []), *(each[code] for each in (own, common) if code in each)])
            for code in own | common
        }

    def _pattern(self, table: str, code: str) -> re.Pattern[str]:
        # ASCII, so that a Chinese character beside a Latin word is a word boundary.
        return re.compile(self.entries(table).get(code, "(?!)"), re.ASCII)

    def _scanner_of(self, table: str) -> tuple[re.Pattern[str], list[str]]:
        entries = self.entries(table)
        return re.compile("|".join(f"({each})" for each in entries.values()) or "(?!)", re.ASCII), list(entries)

    def _scan(self, table: str, text: str) -> tuple[tuple[str, str], ...]:
        """Codes and their words from left to right. No word is read twice."""
        scanner, codes = self._scanner(table)
        return tuple((codes[(found.lastindex or 1) - 1], found[0]) for found in scanner.finditer(text))

    def _codes(self, table: str, text: str) -> tuple[str, ...]:
        """Every code that matches anywhere, in the table's order."""
        return tuple(code for code in self._scanner(table)[1] if self.pattern(table, code).search(text))


@cache
def lexicon(language: str) -> Lexicon:
    return Lexicon(language)
