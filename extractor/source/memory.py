"""Reports from what a Python program holds: texts, mappings, Reports and pandas tables."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from extractor.errors import InputError
from extractor.source.columns import TEXTS, Columns
from extractor.source.fields import FIELDS, to_report
from extractor.source.report import Report
from extractor.source.rows import Row, row_report

Given = str | Report | Mapping[str, Any]

_ROWS_AT_ONCE = 1000


def as_reports(given: Iterable[Given]) -> Iterator[Report]:
    """A report with no id takes its place in the input, counted from 0."""
    if isinstance(given, os.PathLike):
        raise TypeError("To read a file, pass read_reports(path).")
    if isinstance(given, bytes):
        raise TypeError("A report must be text. Decode the bytes first.")
    pandas = sys.modules.get("pandas")  # if it is not imported, this is nothing of its
    if pandas and isinstance(given, pandas.DataFrame | pandas.Series):
        given = _pandas_items(given)
    return _reports(given)


def _reports(given: Iterable[object]) -> Iterator[Report]:
    columns = Columns()
    for number, item in enumerate(given):
        place = str(number)
        if isinstance(item, Report):  # made by hand, it may hold a date as text or an id as a number
            report = to_report({field: getattr(item, field) for field in FIELDS}, place)
            yield replace(report, fault=item.fault) if item.fault else report
        elif isinstance(item, Mapping):
            cells = columns.by_field(item)
            if cells.keys().isdisjoint(TEXTS):
                raise InputError(f"Report {number} has no key or column named text, findings or impression.")
            yield row_report(Row(place, {"report_id": place, **cells}), None)
        elif isinstance(item, str | float | None):  # None and NaN stand for a missing text
            yield to_report({"report_id": place, "text": item}, place)
        else:
            raise TypeError(f"Report {number} is of type {type(item).__name__}. Pass a str, a mapping or a Report.")


def _pandas_items(table: Any) -> Iterator[Given]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        part = part.astype(object).where(part.notna(), None)
        yield from part.to_dict("records") if part.ndim == 2 else part
