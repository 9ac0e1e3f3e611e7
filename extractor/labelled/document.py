"""A labelled text as a corpus file holds it, and what every reader of such files needs."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from extractor.errors import InputError
from extractor.source.decoding import decoded
from extractor.tagging.entities import Entity, Span

_LINE_END = re.compile(r"\r\n|[\r\n]")


class Document(NamedTuple):
    id: str  # empty for a sentence that stands alone, which is never cut
    text: str  # as it was saved
    entities: list[Entity]
    language: str = ""
    place: str = ""  # its file and line, for messages
    remarks: tuple[str, ...] = ()  # BRAT's attributes, relations, events and notes, in which Tn is entities[n - 1]
    fields: Mapping[str, Any] = MappingProxyType({})  # a JSON line's other keys
    unread: tuple[str, ...] = ()  # the name of each thing in its file that none of the above holds


def read_text(path: Path, encoding: str | None = None) -> str:
    """With its line ends as they are, since offsets count them."""
    try:
        with path.open("rb") as stream, decoded(stream, str(path), encoding) as text:
            return text.read().removeprefix("" if text.encoding == "utf-8-sig" else "\ufeff")
    except UnicodeError:
        raise InputError(f"{path} is not {encoding or 'in one encoding'}. Save the corpus file as UTF-8.") from None


def numbered_lines(content: str) -> list[tuple[int, str]]:
    # Files joined with cat keep their byte order marks.
    return [(number, line.removeprefix("\ufeff")) for number, line in enumerate(_LINE_END.split(content), 1)]


def in_order(spans: Iterable[Span]) -> tuple[Span, ...]:
    """An entity's pieces from left to right, with those that overlap made one."""
    pieces: list[Span] = []
    for start, end in sorted(spans):
        if pieces and start < pieces[-1][1]:
            pieces[-1] = pieces[-1][0], max(end, pieces[-1][1])
        else:
            pieces.append((start, end))
    return tuple(pieces)


def moved(entities: Iterable[Entity], move: Callable[[Span], Span]) -> list[Entity]:
    """The entities in another form of their text, whose offsets `move` gives. What has no place there is left out."""
    kept = []
    for entity in entities:
        if spans := tuple((start, end) for start, end in map(move, entity.spans) if start < end):
            kept.append(entity._replace(spans=spans))
    return kept
