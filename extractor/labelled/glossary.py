"""Lists of wordings for each meaning, which training swaps into the corpus's sentences (docs/labelling-reports.md)."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from extractor.errors import InputError
from extractor.labelled.examples import Example, from_markup
from extractor.labelled.markup import unmark
from extractor.text.fold import fold


class Wording(NamedTuple):
    language: str
    tag: str
    codes: frozenset[str]
    organ: str  # for the name of an organ or a part of one: its code as a site of metastasis
    text: str  # folded

    @property
    def example(self) -> Example:
        return from_markup(f"[{self.text}|{self.tag}]")._replace(language=self.language)


def read_glossary(folders: Iterable[Path]) -> list[Wording]:
    """A file's name is its language."""
    return [each for folder in folders for file in sorted(folder.glob("*.toml")) for each in _wordings(file)]


def _wordings(file: Path) -> Iterator[Wording]:
    for key, listed in tomllib.loads(file.read_text(encoding="utf-8")).items():
        mark, _, organ = key.partition(">")
        for text in dict.fromkeys(fold(" ".join(each.split())) for each in listed.split("|")):
            try:
                (meaning,) = unmark(f"[{text}|{mark}]").marks
            except ValueError as error:
                raise InputError(f"{file} has a fault under {key!r}: {error}") from None
            yield Wording(file.stem, meaning.tag, meaning.codes, organ, text)
