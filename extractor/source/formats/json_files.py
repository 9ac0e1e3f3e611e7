"""Rows from JSON lines and JSON."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

from extractor.errors import InputError
from extractor.source.columns import Columns
from extractor.source.formats.json_values import OBJECTS_TO_JUDGE_BY, Cursor, holds_lines, line_items
from extractor.source.rows import Options, Row


def read_json(stream: TextIO, name: str, options: Options) -> Iterator[Row]:
    """One object a line, whatever the file is called; or arrays and objects, one after another as jq writes them."""
    items = line_items(stream) if holds_lines(stream) else enumerate(_document_items(stream, name, options.columns), 1)
    return _rows(((f"{name}:{number}", item) for number, item in items), name, options)


def _rows(items: Iterator[tuple[str, object]], name: str, options: Options) -> Iterator[Row]:
    """`items` come each with its place. The first few must have an id and a text between them."""
    head = list(islice(items, OBJECTS_TO_JUDGE_BY))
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


def _document_items(stream: TextIO, name: str, columns: Columns) -> Iterator[object]:
    """An outermost array is read an item at a time."""
    cursor = Cursor(stream, name)
    while not cursor.is_at_end():
        yield from cursor.items() if cursor.passes("[") else _unwrapped(cursor.value(), columns)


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
