"""What every file format's reader is given and gives, and how its rows become reports."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from extractor.source.columns import TEXTS, Columns, Layout
from extractor.source.dates import DateOrder, from_serial, is_ambiguous, only_order, tells_order
from extractor.source.fields import DAYS, field_value, to_report
from extractor.source.headings import SECTIONS, joined
from extractor.source.report import Report

log = logging.getLogger(__name__)

_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class Row(NamedTuple):
    place: str  # stands in for a missing id
    cells: dict[str, object]  # by field
    fault: str | None = None


@dataclass
class Options:
    columns: Columns
    encoding: str | None
    date_order: DateOrder | None
    statuses: Mapping[str, str] = field(default_factory=dict)  # from a site's own word
    m_is_female: bool = False
    _told: set[str] = field(default_factory=set)

    def layout(self, header: Sequence[str], file: str) -> Layout:
        self.columns.check([header], file)
        self.tell(self.columns.explanation(header))
        return self.columns.layout(header, file)

    def tell(self, note: str | None) -> None:
        """Once, however many files of a folder give cause."""
        if note and note not in self._told:
            self._told.add(note)
            log.warning(note)


def to_reports(read_rows: Callable[[], Iterator[Row]], name: str, options: Options) -> Iterator[Report]:
    """`read_rows` starts from the top each time. A date such as 01/02/2024 makes it look at all the file's dates."""
    order = options.date_order
    for count, row in enumerate(read_rows()):
        if order is None and any(map(is_ambiguous, _written_days(row))):
            if order := only_order(day for each in read_rows() for day in _written_days(each)):
                options.tell(f"Reading the dates of {name} {_ORDER_NAMES[order]}, since some can only be read so.")
            yield from (row_report(each, order) for each in islice(read_rows(), count, None))
            return
        yield row_report(row, order)


def row_report(row: Row, date_order: DateOrder | None) -> Report:
    cells, fault = row.cells, row.fault
    if not cells.keys().isdisjoint(SECTIONS):
        cells = {**cells, "text": _whole_text(cells)}
    is_excel = from_serial(cells.get("exam_date")) is not None  # a birth's number is too low to tell by itself
    cells = cells | {name: day for name in DAYS if (day := from_serial(cells.get(name), is_excel=is_excel))}
    report = to_report(cells, row.place, date_order)
    if _ROUNDED_NUMBER.fullmatch(report.report_id):
        fault = "bad_report_id: a spreadsheet has rounded the id; export again with that column formatted as text"
    return replace(report, fault=fault) if fault else report


def _whole_text(cells: dict[str, object]) -> object:
    given = {name: cells[name] for name in TEXTS if name in cells}
    for cell in given.values():
        if len(given) == 1 or isinstance(cell, list | dict):  # as it came, so that offsets index the cell
            return cell
    parts = {name: field_value("text", cell) or "" for name, cell in given.items()}
    whole = parts.get("text", "")
    return joined({name: part for name, part in parts.items() if name == "text" or part.strip() not in whole})


def _written_days(row: Row) -> list[str]:
    return [str(row.cells[name]) for name in DAYS if tells_order(name, row.cells.get(name))]
