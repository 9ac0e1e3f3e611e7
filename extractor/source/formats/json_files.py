"""Rows from JSON lines and JSON.

Arrays are streamed with the standard decoder, since one NaN, raw tab or lone surrogate makes ijson give up the file.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from extractor.errors import InputError
from extractor.source.columns import Columns
from extractor.source.rows import Options, Row

_DECODER = json.JSONDecoder(strict=False)  # allows a raw tab inside a string
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")  # files joined with cat keep their byte order marks
_OPEN_OBJECT = re.compile(r"\{(?:[^\n]*(?:[\[{]|[^}\n],))?[ \r]*\n")  # one that goes on in the next line
_BLOCK = 1 << 16
_OBJECTS_TO_JUDGE_BY = 20


def read_json(stream: TextIO, name: str, options: Options) -> Iterator[Row]:
    """One object a line, whatever the file is called; or arrays and objects, one after another as jq writes them."""
    items = (
        _line_items(stream) if _holds_lines(stream) else enumerate(_document_items(stream, name, options.columns), 1)
    )
    return _rows(((f"{name}:{number}", item) for number, item in items), name, options)


def _rows(items: Iterator[tuple[str, object]], name: str, options: Options) -> Iterator[Row]:
    """`items` come each with its place. The first few must have an id and a text between them."""
    head = list(islice(items, _OBJECTS_TO_JUDGE_BY))
    if head:
        keys = list({str(key): None for _, item in head if isinstance(item, dict) for key in item})
        options.columns.check([keys], name)
        options.tell(options.columns.explanation(keys))

    for place, item in chain(head, items):
        if not isinstance(item, dict):
            yield Row(place, {}, "bad_row: it is not a JSON object")
            continue
        try:
            yield Row(place, options.columns.by_field(item))
        except InputError as error:
            yield Row(place, {}, f"bad_row: {error}")


def _holds_lines(stream: TextIO) -> bool:
    opening = stream.read(_BLOCK).lstrip()
    stream.seek(0)
    if opening.startswith("[") or _OPEN_OBJECT.match(opening):
        return False
    head = list(islice(filter(str.strip, stream), _OBJECTS_TO_JUDGE_BY))
    stream.seek(0)
    return len(head) > 1 and any(isinstance(_parsed(line), dict) for line in head)


def _parsed(line: str) -> object:
    try:
        return _DECODER.decode(line.strip().strip("\ufeff,"))
    except (ValueError, RecursionError):
        return None


def _line_items(lines: Iterable[str]) -> Iterator[tuple[int, object]]:
    return ((number, _parsed(line)) for number, line in enumerate(lines, 1) if not line.isspace())


def _document_items(stream: TextIO, name: str, columns: Columns) -> Iterator[object]:
    """An outermost array is read an item at a time."""
    held, position, lines_before, in_array = "", 0, 0, False
    while True:
        position = next(_BETWEEN_VALUES.finditer(held, position)).end()
        if held.startswith("]" if in_array else "[", position):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, position = _DECODER.raw_decode(held, position)
        except RecursionError:
            raise InputError(f"{name} is nested too deeply to hold reports.") from None
        except json.JSONDecodeError as error:
            if more := stream.read(max(_BLOCK, len(held) - position)):  # doubling keeps a long value's time linear
                lines_before += held.count("\n", 0, position)
                held, position = held[position:] + more, 0
                continue
            if position == len(held) and not in_array:
                return
            cause = "it ends too soon" if position == len(held) else error.msg.removesuffix(" at")
            raise InputError(f"{name} is not valid JSON: {cause} (line {lines_before + error.lineno}).") from None
        yield from [value] if in_array else _unwrapped(value, columns)


def _unwrapped(document: Any, columns: Columns) -> Iterable[object]:
    """The reports of `{"reports": [...]}`, or of a table as pandas writes one; else the document is the report."""
    if not isinstance(document, dict):
        return [document]
    values = list(document.values())
    if columns.is_header(list(document)):
        if all(isinstance(value, dict) for value in values):
            indexes = dict.fromkeys(chain.from_iterable(values))
            return ({key: column.get(index) for key, column in document.items()} for index in indexes)
        if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
            return (dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True))
        return [document]
    lists = [value for value in values if isinstance(value, list)]
    if of_reports := [items for items in lists if any(_is_report(item, columns) for item in items)]:
        return chain.from_iterable(of_reports)
    if any(_is_report(value, columns) for value in values):
        return values
    return lists[0] if len(lists) == 1 and all(isinstance(item, dict) for item in lists[0]) else [document]


def _is_report(item: object, columns: Columns) -> bool:
    return isinstance(item, dict) and columns.is_header(list(item))
