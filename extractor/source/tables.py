"""Reports from CSV, TSV and Excel tables."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO, TextIO
from zipfile import BadZipFile

from extractor.errors import InputError
from extractor.source.dates import DateOrder
from extractor.source.fields import field_named, missing_fields, to_report, unreadable
from extractor.source.report import Report

Cells = Sequence[object]

_DELIMITERS = ",\t;|"
_ROWS_ABOVE_HEADER = 30  # titles, notes and blank rows
_MAX_CELL_LENGTH = 2**31 - 1


def read_delimited(stream: TextIO, name: str, date_order: DateOrder | None) -> Iterator[Report]:
    delimiter = header_delimiter(stream)
    if delimiter is None:
        raise _no_header(name)
    csv.field_size_limit(_MAX_CELL_LENGTH)
    yield from _reports(_delimited_rows(stream, name, delimiter), name, date_order)


def header_delimiter(stream: TextIO) -> str | None:
    """The delimiter that makes a header of one of the first lines, if any does."""
    head = list(islice(stream, _ROWS_ABOVE_HEADER))
    stream.seek(0)
    return next((mark for line in head for mark in _DELIMITERS if _is_header(line.split(mark))), None)


def _delimited_rows(stream: TextIO, name: str, delimiter: str) -> Iterator[tuple[int, Cells]]:
    # Strict, since a lenient reader lets one stray quote swallow the reports below it.
    reader = csv.reader(stream, delimiter=delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quoted cell is not closed properly. Double any quote mark inside a cell."
        ) from None


def read_workbook(stream: BinaryIO, name: str, date_order: DateOrder | None) -> Iterator[Report]:
    """Every sheet that has the header."""
    from openpyxl import load_workbook  # slow to import, and few inputs need it

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
            workbook = load_workbook(stream, read_only=True, data_only=True)
    except (BadZipFile, KeyError, OSError):
        raise InputError(f"{name} is not an Excel workbook. Save it as .xlsx or CSV.") from None
    found = False
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # a wrong stored size would hide rows
        if any(map(_is_header, islice(sheet.values, _ROWS_ABOVE_HEADER))):
            found = True
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            yield from _reports(enumerate(rows, 1), f"{name}:{sheet.title}", date_order)
    if not found:
        raise _no_header(name)


def _shown(cell: Any) -> object:
    """The value as Excel shows it: 7 in the format 000 is 007, and _x000D_ is a carriage return."""
    if isinstance(cell.value, str):
        return cell.value.replace("_x000D_", "\r")
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _is_header(cells: Cells) -> bool:
    return not missing_fields(cell for cell in cells if isinstance(cell, str) and len(cell) < 100)


def _is_blank(cells: Cells) -> bool:
    return all(cell is None or not str(cell).strip() for cell in cells)


def _no_header(name: str) -> InputError:
    return InputError(f"{name} has no header row with the columns report_id and text. Add it, or rename the columns.")


def _reports(rows: Iterator[tuple[int, Cells]], name: str, date_order: DateOrder | None) -> Iterator[Report]:
    header = next((cells for _, cells in rows if _is_header(cells)), None)
    if header is None:
        raise _no_header(name)
    columns = [field_named(str(cell)) for cell in header]
    if twice := next((field for field in columns if field and columns.count(field) > 1), None):
        raise InputError(f"{name} has two columns named {twice}. Rename or remove one.")
    for number, cells in rows:
        if _is_blank(cells) or cells == header:  # joined exports repeat their header
            continue
        place = f"{name}:{number}"
        report = to_report(
            {field: cell for field, cell in zip(columns, cells, strict=False) if field}, place, date_order
        )
        if _is_blank(cells[len(header) :]):
            yield report
        else:
            yield unreadable(report.report_id, f"{place} has more cells than the header; put quotes around the text")
