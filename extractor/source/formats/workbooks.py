"""Rows from Excel workbooks."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import Any, BinaryIO

import xlrd
from openpyxl import load_workbook
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel
from openpyxl.utils.escape import unescape

from extractor.errors import CtregError, InputError
from extractor.source.dates import from_serial
from extractor.source.formats.tables import Cells, Table, is_blank
from extractor.source.kinds import OLD_OFFICE
from extractor.source.markup import whole_characters
from extractor.source.rows import Options, Row

Sheets = dict[str, Iterator[Cells]]  # by title

_LONGEST_CELL = 32_767


def read_workbook(stream: BinaryIO, name: str, options: Options) -> Iterator[Row]:
    """Every sheet that has the header."""
    is_old = stream.read(len(OLD_OFFICE)) == OLD_OFFICE
    stream.seek(0)
    try:
        yield from _rows(*(_old_sheets if is_old else _sheets)(stream), name, options)
    except CtregError:
        raise
    except Exception:  # the errors of zip, XML, openpyxl and xlrd share no base class
        cause = (
            "has a password, is damaged or is an old Word file" if is_old else "is not an Excel workbook, or is damaged"
        )
        raise InputError(f"{name} {cause}. Save it as .xlsx, .docx or CSV, with no password.") from None


def _sheets(stream: BinaryIO) -> tuple[Sheets, datetime]:
    with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        workbook = load_workbook(stream, read_only=True, data_only=True)
    sheets: Sheets = {}
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # a wrong stored size would hide rows
        sheets[sheet.title] = ([shown(cell) for cell in row] for row in sheet.iter_rows())
    return sheets, workbook.epoch


def _old_sheets(stream: BinaryIO) -> tuple[Sheets, datetime]:
    book = xlrd.open_workbook(file_contents=stream.read(), formatting_info=True, logfile=io.StringIO())  # or to stdout
    epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return from_excel(cell.value, epoch)
        if cell.ctype == xlrd.XL_CELL_NUMBER and cell.value.is_integer():
            return _padded(int(cell.value), book.format_map[book.xf_list[cell.xf_index].format_key].format_str or "")
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    return {sheet.name: ([value(cell) for cell in row] for row in sheet.get_rows()) for sheet in book.sheets()}, epoch


def _rows(sheets: Sheets, epoch: datetime, name: str, options: Options) -> Iterator[Row]:
    tables = {title: Table(enumerate(cells, 1), f"{name}:{title}", options) for title, cells in sheets.items()}
    if not any(table.header for table in tables.values()):
        options.columns.check([names for table in tables.values() for names in table.head], name)
    for title, table in tables.items():
        if not table.header:
            if not all(map(is_blank, table.head)) or any(table.body()):
                options.tell(f"Skipping the sheet {title} of {name}, which has no header with report_id and text.")
            continue
        layout = table.layout()
        for number, values in table.body():
            row = table.row(number, values, layout)
            if not is_blank(values[len(table.header) :]):
                options.tell(f"Ignoring cells to the right of the header in the sheet {title} of {name}.")
            day = row.cells.get("exam_date")
            if epoch != WINDOWS_EPOCH and isinstance(day, int | float) and from_serial(day):
                row.cells["exam_date"] = from_excel(day, epoch)  # older Macs count from 1904
            if any(isinstance(cell, str) and len(cell) == _LONGEST_CELL for cell in row.cells.values()):
                row = row._replace(fault=f"bad_row: Excel has cut the text at {_LONGEST_CELL:,} characters; use CSV")
            yield row


def shown(cell: Any) -> object:
    """The value as Excel shows it: 7 in the format 000 is 007, and _x000D_ is a carriage return."""
    if isinstance(cell.value, str):
        return whole_characters(unescape(cell.value))
    return _padded(cell.value, cell.number_format) if isinstance(cell.value, int) else cell.value


def _padded(number: int, number_format: str) -> object:
    return str(number).zfill(len(number_format)) if re.fullmatch("00+", number_format) else number
