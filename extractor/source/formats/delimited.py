"""Rows from CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from extractor.errors import InputError
from extractor.source.columns import TEXTS, Columns
from extractor.source.formats.tables import ROWS_ABOVE_HEADER, Numbered, Table, is_blank
from extractor.source.rows import Options, Row

_DELIMITERS = ",\t;|"
_MAX_CELL_LENGTH = 2**31 - 1
_MAX_HEADER_LENGTH = 100_000
_MOST_FOOTER_ROWS = 30
_HEADING = re.compile(r"[:：] *(?:[,\t;|]|\r?$)")  # `Findings:` belongs to a report, and names no column
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros


def read_delimited(stream: TextIO, name: str, options: Options) -> Iterator[Row]:
    head = _head(stream)
    if (mark := _delimiter(head, options.columns)) is None:
        options.columns.check([_split(line, mark) for line in head for mark in _DELIMITERS], name)
    table = Table(_cells(stream, name, mark or ","), name, options)
    layout, width = table.layout(), len(table.header)
    texts = [place for field, place in layout.items() if field in TEXTS]
    # A row that ends in its text waits: what follows may be the rest of that text, or else the file's footer.
    waiting: list[Row] = []
    for number, cells in table.body():
        row = table.row(number, cells, layout)
        if formula := _TEXT_FORMULA.fullmatch(str(row.cells["report_id"])):
            row.cells["report_id"] = formula[1]
        if not is_blank(cells[width:]):
            row = row._replace(fault=f"bad_row: {row.place} has more cells than the header; put quotes around the text")
        is_piece = len(cells) < width and not _has_id_and_words(row)
        if is_piece and 0 < len(waiting) <= _MOST_FOOTER_ROWS:
            waiting.append(Row(row.place, {}, f"bad_row: {row.place} has fewer cells than the header"))
            continue
        if len(waiting) > 1:
            fault = f"bad_row: the text at {waiting[0].place} seems to go on in the next line; put quotes around it"
            waiting[0] = waiting[0]._replace(fault=fault)
        yield from waiting
        waiting = [row] if len(cells) - 1 in texts else []
        if not waiting:
            yield row
    yield from waiting


def _has_id_and_words(row: Row) -> bool:
    text = "".join(str(row.cells.get(field) or "") for field in TEXTS)
    return bool(row.cells["report_id"]) and any(map(str.isalpha, text))


def is_table(stream: TextIO, columns: Columns) -> bool:
    """Whether a file of no stated format has a header, or opens with a try at one."""
    lines = [line for line in _head(stream) if not _HEADING.search(line)]
    first_rows = (_split(line, mark) for line in lines[:1] for mark in _DELIMITERS if mark in line)
    return _delimiter(lines, columns) is not None or any(map(columns.is_part_of_header, first_rows))


def _head(stream: TextIO) -> list[str]:
    head = list(islice(iter(lambda: stream.readline(_MAX_HEADER_LENGTH), ""), ROWS_ABOVE_HEADER))
    stream.seek(0)
    return head


def _delimiter(head: list[str], columns: Columns) -> str | None:
    """The one that makes a header of one of the first lines, with the space after it if it has one there."""
    for line in head:
        for mark in _DELIMITERS:
            if mark in line and columns.is_header(_split(line, mark)):
                return mark + " " * (line.count(mark + " ") == line.count(mark))
    return None


def _split(line: str, mark: str) -> list[str]:
    return [cell.strip('"\r\n') for cell in line.split(mark)]


def _cells(stream: TextIO, name: str, mark: str) -> Numbered:
    csv.field_size_limit(_MAX_CELL_LENGTH)
    # Strict, since a lenient reader lets one stray quote swallow the reports below it.
    reader = csv.reader(stream, delimiter=mark[0], skipinitialspace=len(mark) > 1, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quoted cell is not closed properly. Double any quote mark inside a cell."
        ) from None
