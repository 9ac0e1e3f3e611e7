"""Documents as the JSON lines of `ctreg tag`."""

import json
from collections.abc import Iterator
from typing import Any

from extractor.errors import InputError
from extractor.tagging.entities import Entity
from extractor.tagging.formats import as_json
from extractor.training.document import Document, in_order, numbered_lines

_ENTITY_KEYS = ("label", "kind", "spans", "confidence")


def parse_json_lines(content: str, name: str) -> Iterator[Document]:
    for number, line in numbered_lines(content):
        if line.strip() and not line.startswith("#"):
            place = f"{name}, line {number}"
            try:
                yield _document(json.loads(line, strict=False), place)
            except KeyError as error:
                raise InputError(f"{place}, lacks {error}.") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{place}, is not a labelled text in one line of JSON: {error}.") from None


def as_json_line(document: Document) -> str:
    row = {
        **({"report_id": document.id} if document.id else {}),
        "text": document.text,
        "entities": [as_json(entity) for entity in document.entities],
        **document.fields,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


def _document(row: Any, place: str) -> Document:
    if not isinstance(row, dict):
        raise ValueError("it is no object")
    text, items = row.pop("text"), row.pop("entities")
    if not isinstance(text, str) or not isinstance(items, list) or not all(isinstance(each, dict) for each in items):
        raise ValueError("'text' must be a string, and 'entities' a list of objects")
    identifier = row.pop("report_id" if "report_id" in row else "id", None)
    return Document(
        id="" if identifier is None else str(identifier),
        text=text,
        entities=[_entity(item, len(text)) for item in items],
        language=str(row.get("language") or ""),
        place=place,
        fields=row,
        unread=tuple(f"entity field {key!r}" for item in items for key in item if key not in _ENTITY_KEYS),
    )


def _entity(item: dict[str, Any], length: int) -> Entity:
    label, kind, spans, confidence = item["label"], item.get("kind") or "", item["spans"], item.get("confidence")
    if not label or not isinstance(label, str) or not isinstance(kind, str):
        raise ValueError("a label or kind is not a word")
    try:
        pieces = [(_offset(start), _offset(end)) for start, end in spans]
    except (TypeError, ValueError):
        raise ValueError("'spans' must be a list of [start, end] in whole numbers") from None
    if not pieces or not all(0 <= start < end <= length for start, end in pieces):
        raise ValueError("a span is empty or lies outside the text")
    if not isinstance(confidence, int | float | None):
        raise ValueError("a confidence is not a number")
    return Entity(f"{label}.{kind}" if kind else label, in_order(pieces), 1.0 if confidence is None else confidence)


def _offset(value: Any) -> int:
    if not float(value).is_integer():
        raise ValueError
    return int(float(value))
