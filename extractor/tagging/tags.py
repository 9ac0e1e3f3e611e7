"""The labelling guide's tags, by which people name entities."""

from collections.abc import Iterable

from extractor.resources import schema
from extractor.tagging.entities import Entity


def label_of(tag: str) -> str:
    meaning: dict[str, str] = schema("labels")["tags"][tag]
    return meaning.get("btn") or meaning.get("overlap") or "Measure"


def tagged_spans(entities: Iterable[Entity]) -> list[tuple[int, int, str]]:
    """Start, end and tag, in order. Abbreviations and a size's own measures are derived, so they are left out."""
    tags = {label_of(tag): tag for tag in schema("labels")["tags"]}
    written = {(each.spans[0][0], each.spans[-1][1], tags[each.label]) for each in entities if each.label in tags}
    in_sizes = {at for start, end, tag in written if tag in ("S", "Old") for at in range(start, end)}
    return sorted(mark for mark in written if mark[2] != "Me" or mark[0] not in in_sizes)
