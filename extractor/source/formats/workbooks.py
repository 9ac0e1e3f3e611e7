"""Rows from Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

from openpyxl import load_workbook
from openpyxl.utils.datetime import WINDOWS_EPOCH, from_excel
from openpyxl.utils.escape import unescape

from extractor.errors import CtregError, InputError
from extractor.source.dates import from_serial
from extractor.source.formats.tables import Table, is_blank
from extractor.source.markup import whole_characters
from extractor.source.rows import Options, Row

_LONGEST_CELL = 32_767


def read_workbook(stream: BinaryIO, name: str, options: Options) -> Iterator[Row]:
    """Every sheet that has the header."""
    try:
        yield from _rows(stream, name, options)
    except CtregError:
        raise
    except Exception:  # the errors of zip, XML and openpyxl share no base class
        raise InputError(f"{name} is not an Excel workbook, or is damaged. Save it as .xlsx or CSV.") from None


def _rows(stream: BinaryIO, name: str, options: Options) -> Iterator[Row]:
    tables = {}
    with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        workbook = load_workbook(stream, read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # a wrong stored size would hide rows
        cells = ([shown(cell) for cell in row] for row in sheet.iter_rows())
        tables[sheet.title] = Table(enumerate(cells, 1), f"{name}:{sheet.title}", options)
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
            if workbook.epoch != WINDOWS_EPOCH and isinstance(day, int | float) and from_serial(day):
                row.cells["exam_date"] = from_excel(day, workbook.epoch)  # older Macs count from 1904
            if any(isinstance(cell, str) and len(cell) == _LONGEST_CELL for cell in row.cells.values()):
                row = row._replace(fault=f"bad_row: Excel has cut the text at {_LONGEST_CELL:,} characters; use CSV")
            yield row


def shown(cell: Any) -> object:
    """The value as Excel shows it: 7 in the format 000 is 007, and _x000D_ is a carriage return."""
    if isinstance(cell.value, str):
        return whole_characters(unescape(cell.value))
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
