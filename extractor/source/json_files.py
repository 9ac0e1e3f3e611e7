"""Reports from JSON lines and JSON."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from extractor.errors import InputError
from extractor.source.dates import DateOrder
from extractor.source.fields import missing_fields, to_report, unreadable
from extractor.source.report import Report

_DECODER = json.JSONDecoder(strict=False)  # allows a raw tab inside a string
_LINES_TO_JUDGE_BY = 20


def read_json(stream: TextIO, name: str, date_order: DateOrder | None) -> Iterator[Report]:
    """One object a line, whatever the file is called; or one document, which is read whole."""
    items = _line_items(stream, name) if _holds_lines(stream) else _document_items(stream, name)
    head = list(islice(items, _LINES_TO_JUDGE_BY))
    keys = {key: None for _, item in head if isinstance(item, dict) for key in item}
    if head and (missing := missing_fields(keys)):
        raise InputError(f"{name} has no field {missing[0]!r}. Each report must be an object with report_id and text.")
    for part in (head, items):
        for place, item in part:
            if isinstance(item, dict):
                yield to_report(item, place, date_order)
            else:
                yield unreadable(place, "it is not a JSON object")


def _holds_lines(stream: TextIO) -> bool:
    head = [line.rstrip() for line in islice(filter(str.strip, stream), _LINES_TO_JUDGE_BY)]
    stream.seek(0)
    if not head or head[0].lstrip().startswith("[") or head[0].strip() == "{":
        return not head
    return len(head) > 1 and any(isinstance(_parsed(line), dict) for line in head)


def _parsed(line: str) -> object:
    try:
        return _DECODER.decode(line.lstrip("\ufeff"))  # files joined with cat keep their byte order marks
    except (ValueError, RecursionError):
        return None


def _line_items(lines: Iterable[str], name: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"{name}:{number}", _parsed(line)


def _document_items(stream: TextIO, name: str) -> Iterator[tuple[str, object]]:
    rest = stream.read().strip()
    items: list[object] = []
    position = 0
    while position < len(rest):  # jq writes one indented object after another
        try:
            document, position = _DECODER.raw_decode(rest, position)
        except json.JSONDecodeError as error:
            raise InputError(f"{name} is not valid JSON: {error.msg} (line {error.lineno}).") from None
        items += _unwrapped(document)
        while rest[position : position + 1].isspace():
            position += 1
    return ((f"{name}:{number}", item) for number, item in enumerate(items, 1))


def _unwrapped(document: object) -> list[object]:
    """The items of `[...]` or of `{"reports": [...]}`; else the document is the item."""
    if isinstance(document, dict) and missing_fields(document):
        lists = [value for value in document.values() if isinstance(value, list)]
        document = lists[0] if len(lists) == 1 else document
    return document if isinstance(document, list) else [document]
