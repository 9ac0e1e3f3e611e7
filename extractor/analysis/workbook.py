"""Selections as the sheets of an Excel workbook. What is too much for a sheet or a cell goes on in another."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from extractor.analysis.columnar import read_blocks
from extractor.analysis.selections import Advance, Selection
from extractor.errors import InputError

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 16_000  # Excel holds 32,767 UTF-16 units, and a character may take two
_NAME_LENGTH = 25  # of Excel's 31, leaving room for a number
_EXACT_INTEGERS = 10**15
_FIRST_DAY = date(1900, 3, 1)  # Excel's calendar is wrong before it
_SHOWN_AS_TEXT = 255  # some versions of Excel show a longer cell in the text format as ####
_ROWS_AT_ONCE = 2000


@contextmanager
def workbook(path: Path) -> Iterator[Callable[[Selection, Advance], None]]:
    """Gives a function that adds a selection. Its rows wait in files beside `path`, not in memory."""
    options = {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True, "remove_timezone": True}
    book = xlsxwriter.Workbook(path, options)
    yield lambda selection, advance: read_blocks(selection, _Sheets(book, selection, advance).add, lambda _: None)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


class _Sheets:
    """The sheet of one selection, and those that continue it."""

    def __init__(self, book: Any, selection: Selection, advance: Advance) -> None:
        self._book, self._advance = book, advance
        self._name = re.sub(r"[\[\]:*?/\\']", "_", selection.name)[:_NAME_LENGTH]
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._text = book.add_format({"num_format": "@"})  # so that a cell stays text when someone edits it
        self._titles: list[str] = []
        self._widths: list[int] = []
        self._places: list[int] = []
        # The header is written first, so the number of cells that the longest text needs must be known by then.
        lengths = selection.aggregate([f"max(length(({field.sql})::text))" for field in selection.fields])
        for field, length in zip(selection.fields, lengths, strict=True):
            self._places.append(len(self._titles))
            more = range(2, math.ceil((length or 0) / CELL_CHARACTERS) + 1)
            self._titles += [field.name, *(f"{field.name} ({part})" for part in more)]
            self._widths += [min(max(len(field.name) + 3, (length or 0) + 2), 40)] * (1 + len(more))
        self._count = 0
        self._start_sheet()

    def add(self, block: pa.Table) -> None:
        for batch in block.to_batches(_ROWS_AT_ONCE):
            for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                if self._row == SHEET_ROWS:
                    self._start_sheet()
                for place, value in zip(self._places, values, strict=True):
                    if value is not None:
                        self._write(place, value)
                self._row += 1
            self._sheet.autofilter(0, 0, self._row - 1, len(self._titles) - 1)
            self._advance(batch.num_rows)

    def _start_sheet(self) -> None:
        self._count += 1
        self._sheet = self._book.add_worksheet(self._name if self._count == 1 else f"{self._name} ({self._count})")
        self._sheet.freeze_panes(1, 0)
        bold = self._book.add_format({"bold": True})
        for place, (title, width) in enumerate(zip(self._titles, self._widths, strict=True)):
            self._sheet.set_column(place, place, width)
            self._sheet.write_string(0, place, title, bold)
        self._row = 1

    def _write(self, place: int, value: Any) -> None:
        sheet, row, kind = self._sheet, self._row, type(value)
        if kind is bool:
            sheet.write_boolean(row, place, value)
        elif kind in (int, float) and abs(value) < _EXACT_INTEGERS:
            sheet.write_number(row, place, value)
        elif kind is date and value >= _FIRST_DAY:
            sheet.write_datetime(row, place, value, self._day)
        elif kind is datetime and value.date() >= _FIRST_DAY:
            sheet.write_datetime(row, place, value, self._time)
        elif len(text := str(value)) <= _SHOWN_AS_TEXT:
            sheet.write_string(row, place, text, self._text)
        else:
            for part, start in enumerate(range(0, len(text), CELL_CHARACTERS)):
                if part and place + part in (*self._places, len(self._titles)):
                    raise InputError("The query gave other rows when run again. Give its LIMIT an ORDER BY.")
                sheet.write_string(row, place + part, text[start : start + CELL_CHARACTERS])
