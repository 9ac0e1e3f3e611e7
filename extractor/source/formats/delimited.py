"""Rows from CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from extractor.errors import InputError
from extractor.source.columns import Columns
from extractor.source.formats.split_rows import Line, SplitRows
from extractor.source.formats.tables import ROWS_ABOVE_HEADER, Numbered, Table
from extractor.source.rows import Options, Row

_DELIMITERS = ",\t;|"
_MAX_CELL_LENGTH = 2**31 - 1
_MAX_HEADER_LENGTH = 100_000
_HEADING = re.compile(r"[:：] *(?:[,\t;|]|\r?$)")  # `Findings:` belongs to a report, and names no column
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping leading zeros


def read_delimited(stream: TextIO, name: str, options: Options) -> Iterator[Row]:
    head = _head(stream)
    if (mark := _delimiter(head, options.columns)) is None:
        options.columns.check([_split(line, mark) for line in head for mark in _DELIMITERS], name)
    lines = _Lines(stream)
    table = Table(_cells(lines, name, mark or ","), name, options)
    layout = table.layout()
    quoted_cell = re.compile(f'(?:^|{re.escape(mark or ",")})"')

    def body() -> Iterator[Line]:
        for number, cells in table.body():
            row = table.row(number, cells, layout)
            if formula := _TEXT_FORMULA.fullmatch(str(row.cells["report_id"])):
                row.cells["report_id"] = formula[1]
            yield Line(row, cells, is_quoted=bool(quoted_cell.search(lines.opening)))

    yield from SplitRows(layout, len(table.header)).marked(body())


class _Lines:
    """Keeps the first line of the latest row as it was written, since `csv` does not tell which cells had quotes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.opening = ""

    def __iter__(self) -> Iterator[str]:
        for line in self._stream:
            self.opening = self.opening or line
            yield line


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


def _cells(lines: _Lines, name: str, mark: str) -> Numbered:
    csv.field_size_limit(_MAX_CELL_LENGTH)
    # Strict, since a lenient reader lets one stray quote swallow the reports below it.
    reader = csv.reader(lines, delimiter=mark[0], skipinitialspace=len(mark) > 1, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line, lines.opening = reader.line_num + 1, ""
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quoted cell is not closed properly. Double any quote mark inside a cell."
        ) from None
