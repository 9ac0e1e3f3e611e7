"""Documents from inline markup: what its tags stand for, and the entities that are derived from them."""

import re
from collections.abc import Iterator

from extractor.errors import InputError
from extractor.labelled.document import Document, moved
from extractor.labelled.markup import marked_texts, unmark
from extractor.resources import schema
from extractor.tagging.entities import Entity, Span
from extractor.text.cleaning import Cleaned

_NOT_THE_REPORT = re.compile(r"\{X\}.*?(?=\{[FIDTHA]\}|\Z)", re.DOTALL)
_NUMBER = r"\d+(?:[.,]\d+)?"
_DIMENSION = re.compile(rf"(?P<number>{_NUMBER})\s*(?P<unit>[cm]m|[厘毫]米)?")
_DIMENSIONS = re.compile(rf"(?:{_NUMBER}\s*(?:[cm]m|[厘毫]米)?\s*[x×*]\s*)+{_NUMBER}\s*(?:[cm]m|[厘毫]米)")
_ABBREVIATION = re.compile(rf"(?<![a-z])(?:{'|'.join(schema('labels')['derived']['abbreviations'])})(?![a-z])".lower())


def parse_markup(content: str, name: str) -> Iterator[Document]:
    """Lone sentences, or whole reports without their unmarked lines."""
    for number, exam, markup in marked_texts(content):
        place = f"{name}, line {number}"
        try:
            yield marked_sentence(_NOT_THE_REPORT.sub("", markup))._replace(id=place * bool(exam), place=place)
        except ValueError as error:
            raise InputError(f"{place}, is not a labelled {'report' if exam else 'sentence'}: {error}") from None


def marked_sentence(line: str) -> Document:
    """Broken markup raises ValueError."""
    marked = unmark(line)
    cleaned = Cleaned(marked.text)
    text = cleaned.folded
    entities = [Entity("Abbreviation", (found.span(),)) for found in _ABBREVIATION.finditer(text)]
    for mark in marked.marks:
        meaning = schema("labels")["tags"][mark.tag]
        spans = tuple(map(cleaned.from_original, mark.spans))
        entities += [Entity(meaning[head], spans) for head in ("btn", "overlap") if head in meaning]
        if meaning.get("measures"):
            entities += [Entity("Measure", each) for each in _measures(text, spans)]
    entities.sort(key=lambda entity: entity.spans)
    return Document("", marked.text, moved(entities, cleaned.to_original) if cleaned.is_changed else entities)


def _measures(text: str, spans: tuple[Span, ...]) -> list[tuple[Span, ...]]:
    """One measure for each dimension; one with no unit of its own shares the last."""
    if len(spans) > 1 or not _DIMENSIONS.fullmatch(text, *spans[0]):
        return [spans]
    dimensions = list(_DIMENSION.finditer(text, *spans[0]))
    return [
        (each.span(),) if each["unit"] else (each.span("number"), dimensions[-1].span("unit")) for each in dimensions
    ]
