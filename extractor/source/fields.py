"""One row of a file or a database to a Report."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from extractor.source.dates import AmbiguousDateError, DateOrder, to_datetime
from extractor.source.report import Report

FIELDS = tuple(field.name for field in fields(Report) if field.name != "fault")
REQUIRED = ("report_id", "text")

_FIELD_BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}
_NULL_WORDS = frozenset({"", "null", "\\n", "n/a", "#n/a", "na", "nan", "nat", "none", "-"})
_AGE = re.compile(r"(\d{1,3})(?:[.,]\d+)?\s*(?:y|yo|yrs?|years?(?: old)?|岁|a|años)?")
_MAX_AGE = 130
_MAX_KEY_LENGTH = 200  # far beyond any real id, and well within what a database can index


@lru_cache(maxsize=1024)
def field_named(column: str) -> str | None:
    """The field that a column's name spells, in any case and with any separators: `Report ID` is `report_id`."""
    return _FIELD_BY_LETTERS.get(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", column)).lower())


def missing_fields(columns: Iterable[str]) -> list[str]:
    named = {field_named(column) for column in columns}
    return [field for field in REQUIRED if field not in named]


def unreadable(place: str, why: str) -> Report:
    """Stands for a row that could not be read at all, so that it is quarantined and not lost."""
    return Report(place, "", fault=f"bad_row: {why}")


def to_report(row: Mapping[str, object], place: str, date_order: DateOrder | None = None) -> Report:
    """The row's report, with a `fault` if a field is unreadable. `place` stands in for a missing id."""
    readers: dict[str, Callable[[object], object]] = {
        "exam_date": lambda value: _day(value, date_order),
        "updated_at": lambda value: to_datetime(value, date_order),
        "age": _age,
        "language": _language,
        "indication": _word,
        "report_status": _word,
        "text": _text,
    }
    values: dict[str, Any] = {}
    faults = []
    for column, value in row.items():
        field = field_named(column)
        if field is None or _is_null(value, field):
            continue
        if field in values:
            faults.append(f"bad_row: two columns are named {field}; rename one")
        try:
            values[field] = readers.get(field, _key)(value)
        except AmbiguousDateError:
            if field == "exam_date":
                faults.append("ambiguous_date: exam_date may be day or month first; set the date order to dmy or mdy")
        except ValueError:
            # A report's facts do not depend on when it was saved, so a bad updated_at is only a null one.
            if field != "updated_at":
                faults.append(f"bad_{field}: {field} must be {_EXPECTED.get(field, 'a short text or a number')}")
    if "report_id" not in values:
        faults.append("no_id: the row has no report_id")
    return Report(**{"report_id": place, "text": "", **values}, fault=faults[0] if faults else None)


_EXPECTED = {
    "exam_date": "a date such as 2024-03-14",
    "age": "a number of years",
    "text": "text, and UTF-8 where it is stored as bytes",
}


def _is_null(value: object, field: str) -> bool:
    if isinstance(value, str):
        if field == "text":
            return False
        return not value.strip() if field == "report_id" else value.strip().lower() in _NULL_WORDS
    return value is None or (isinstance(value, float) and math.isnan(value))


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return str(value, "utf-8")
    if isinstance(value, list | dict | bool):
        raise ValueError("not text")
    return str(value)


def _key(value: object) -> str:
    """An id as text. A spreadsheet's 17.0 is 17, and the text 007 stays 007."""
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        value = int(value)
    key = _text(value).strip()
    if len(key) > _MAX_KEY_LENGTH:
        raise ValueError("too long")
    return key


def _word(value: object) -> str:
    return _text(value).strip().lower()


def _language(value: object) -> str:
    return re.split(r"[-_]", _word(value))[0]  # zh-CN is zh


def _day(value: object, order: DateOrder | None) -> date | None:
    moment = to_datetime(_key(value) if isinstance(value, float | Decimal) else value, order)
    return moment.date() if moment else None


def _age(value: object) -> int:
    found = _AGE.fullmatch(unicodedata.normalize("NFKC", _word(value)))
    if not found or int(found[1]) > _MAX_AGE:
        raise ValueError("not an age")
    return int(found[1])
