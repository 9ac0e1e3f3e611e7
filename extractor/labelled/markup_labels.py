"""Documents from inline markup: what its tags stand for, and the entities that are derived from them."""

import re
from collections.abc import Iterator

from extractor.errors import InputError
from extractor.labelled.document import Document, moved, numbered_lines
from extractor.labelled.markup import unmark
from extractor.resources import schema
from extractor.tagging.entities import Entity, Span
from extractor.text.accents import Unaccented
from extractor.text.fold import fold

_NUMBER = r"\d+(?:[.,]\d+)?"
_DIMENSION = re.compile(rf"(?P<number>{_NUMBER})\s*(?P<unit>[cm]m|[厘毫]米)?")
_DIMENSIONS = re.compile(rf"(?:{_NUMBER}\s*(?:[cm]m|[厘毫]米)?\s*[x×*]\s*)+{_NUMBER}\s*(?:[cm]m|[厘毫]米)")
_ABBREVIATION = re.compile(rf"(?<![a-z])(?:{'|'.join(schema('labels')['derived']['abbreviations'])})(?![a-z])".lower())


def parse_markup(content: str, name: str) -> Iterator[Document]:
    for number, line in numbered_lines(content):
        if line.strip() and not line.startswith("#"):
            try:
                yield marked_sentence(line)._replace(place=f"{name}, line {number}")
            except ValueError as error:
                raise InputError(f"{name}, line {number}, is not a labelled sentence: {error}") from None


def marked_sentence(line: str) -> Document:
    """Broken markup raises ValueError."""
    marked = unmark(line)
    unaccented = Unaccented(marked.text)
    text = fold(unaccented.text)
    entities = [Entity("Abbreviation", (found.span(),)) for found in _ABBREVIATION.finditer(text)]
    for mark in marked.marks:
        meaning = schema("labels")["tags"][mark.tag]
        spans = tuple((unaccented.from_original(start), unaccented.from_original(end)) for start, end in mark.spans)
        entities += [Entity(meaning[head], spans) for head in ("btn", "overlap") if head in meaning]
        if meaning.get("measures"):
            entities += [Entity("Measure", each) for each in _measures(text, spans)]
    entities.sort(key=lambda entity: entity.spans)
    return Document("", marked.text, moved(entities, unaccented.to_original) if unaccented.marks else entities)


def _measures(text: str, spans: tuple[Span, ...]) -> list[tuple[Span, ...]]:
    """One measure for each dimension; one with no unit of its own shares the last."""
    if len(spans) > 1 or not _DIMENSIONS.fullmatch(text, *spans[0]):
        return [spans]
    dimensions = list(_DIMENSION.finditer(text, *spans[0]))
    return [
        (each.span(),) if each["unit"] else (each.span("number"), dimensions[-1].span("unit")) for each in dimensions
    ]
