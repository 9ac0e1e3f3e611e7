"""Documents as the JSON lines of `ctreg tag`."""

import json
from collections.abc import Iterator
from typing import Any

from extractor.errors import InputError
from extractor.labelled.document import Document, in_order, numbered_lines
from extractor.tagging.entities import Entity
from extractor.tagging.formats import as_json
from extractor.text.accents import Unaccented

_ENTITY_KEYS = ("label", "kind", "spans", "confidence")


def parse_json_lines(content: str, name: str) -> Iterator[Document]:
    """One object a line; or one array of them."""
    for place, row in _rows(content, name):
        try:
            yield _document(row, place)
        except KeyError as error:
            raise InputError(f"{place}, lacks {error}.") from None
        except ValueError as error:
            raise InputError(f"{place}, is not a labelled text: {error}.") from None


def as_json_line(document: Document) -> str:
    row = {
        **({"report_id": document.id} if document.id else {}),
        "text": document.text,
        "entities": [as_json(entity) for entity in document.entities],
        **document.fields,
    }
    return json.dumps(row, ensure_ascii=False) + "\n"


def _rows(content: str, name: str) -> Iterator[tuple[str, Any]]:
    if content.lstrip().startswith("["):
        yield from ((f"{name}, item {number}", row) for number, row in enumerate(_parsed(content, name, 1), 1))
        return
    for number, line in numbered_lines(content):
        if line.strip() and not line.startswith("#"):
            yield f"{name}, line {number}", _parsed(line, name, number)


def _parsed(source: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        place = f"{name}, line {first_line + error.lineno - 1}"
        raise InputError(f"{place}, is not JSON with one object a line: {error.msg} (column {error.colno}).") from None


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
        entities=[_entity(item, text) for item in items],
        language=str(row.get("language") or ""),
        place=place,
        fields=row,
        unread=tuple(f"entity field {key!r}" for item in items for key in item if key not in _ENTITY_KEYS),
    )


def _entity(item: dict[str, Any], text: str) -> Entity:
    label, kind, spans, confidence = item["label"], item.get("kind") or "", item["spans"], item.get("confidence")
    if not isinstance(label, str) or not label.strip() or not isinstance(kind, str):
        raise ValueError("a label or kind is not a word")
    try:
        pieces = [(_offset(start), _offset(end)) for start, end in spans]
    except (TypeError, ValueError):
        raise ValueError("'spans' must be a list of [start, end] in whole numbers") from None
    if not pieces or not all(0 <= start < end <= len(text) for start, end in pieces):
        raise ValueError("a span is empty or lies outside the text")
    # JSON has no words to check offsets by, so this is the one sure sign that they were counted on composed letters.
    if any(Unaccented(f" {text[edge : edge + 1]}").is_changed for piece in pieces for edge in piece):
        raise ValueError("a span parts a letter from its accent, as when the text is changed to NFD after labelling")
    try:
        confidence = 1.0 if confidence is None else float(confidence)
    except (TypeError, ValueError):
        raise ValueError("a confidence is not a number") from None
    return Entity(".".join(filter(None, [label.strip(), kind.strip()])), in_order(pieces), confidence)


def _offset(value: Any) -> int:
    if not float(value).is_integer():
        raise ValueError
    return int(float(value))
