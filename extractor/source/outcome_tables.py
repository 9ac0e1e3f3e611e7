"""The cells of a list of outcomes, from a file or a query. The first row names the columns."""

import csv
import warnings
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from extractor.databases import connect, first_line, quiet_errors
from extractor.errors import InputError
from extractor.source.connecting import read_only_engine, source_url
from extractor.source.decoding import decoded
from extractor.source.formats.tables import Cells, is_blank
from extractor.source.settings import SourceSettings

_DELIMITERS = ",\t;|"


def rows_of_file(path: Path, encoding: str | None = None) -> Sequence[Cells]:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _sheet(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(f"Cannot read outcomes from {path}. Save them as .csv, .tsv or .xlsx.")
    try:
        with path.open("rb") as stream, decoded(stream, str(path), encoding) as lines:
            header = next((line for line in iter(lines.readline, "") if line.strip()), "")
            lines.seek(0)
            return list(csv.reader(lines, delimiter=max(_DELIMITERS, key=header.count), strict=True))
    except UnicodeError:
        raise InputError(f"{path} is not all in one encoding, or not in the one given. Save it as UTF-8.") from None
    except csv.Error:
        raise InputError(f"{path} has a quoted cell that is not closed properly.") from None


def _sheet(path: Path) -> Sequence[Cells]:
    from openpyxl import load_workbook  # slow to import

    from extractor.source.formats.workbooks import shown

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # about styles that it does not know
        try:
            sheets = load_workbook(stream, data_only=True).worksheets
        except Exception:  # the errors of zip, XML and openpyxl share no base class
            raise InputError(f"{path} is not an Excel workbook, or is damaged. Save it as .xlsx or CSV.") from None
    tables = [[[shown(cell) for cell in row] for row in sheet.iter_rows()] for sheet in sheets]
    filled = [rows for rows in tables if not all(map(is_blank, rows))]
    if len(filled) > 1:
        raise InputError(f"{path} has {len(filled)} sheets with rows. Save the one with the outcomes by itself.")
    return filled[0] if filled else []


def rows_of_query(url: str | None, query: str) -> Sequence[Cells]:
    engine = read_only_engine(source_url(SourceSettings(url=url)))
    try:
        with quiet_errors("source"), connect(engine, "source") as connection:
            try:
                result = connection.execute(text(query.replace(":", r"\:")))
            except DBAPIError as error:
                raise InputError(f"The source refused the query: {first_line(error)}.") from None
            return [list(result.keys()), *result]
    finally:
        engine.dispose()
