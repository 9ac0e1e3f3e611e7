"""One row of a file or a database to a Report."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import fields
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from extractor.resources import schema
from extractor.source.ages import read_age, read_birth_date, years_between
from extractor.source.dates import AmbiguousDateError, DateOrder, is_plausible, to_datetime
from extractor.source.report import Report

_OUR_OWN = ("fault", "row_count", "checksum", "is_addendum")
FIELDS = tuple(field.name for field in fields(Report) if field.name not in _OUR_OWN)
REQUIRED = ("report_id", "text")
DAYS = ("exam_date", "birth_date", "death_date")

_FIELD_BY_LETTERS = {field.replace("_", ""): field for field in FIELDS}
_NULL_WORDS = frozenset(
    {"", "null", "(null)", "\\n", "n/a", "#n/a", "#n/d", "na", "<na>", "nan", "nat", "none", "-", "--", "—"}
)
_UNKNOWN_WORDS = frozenset({"unknown", "/", "无", "未知", "不详", "desconocido", "desconocida"})
# One of these that cannot be read is null, and costs the report nothing.
_DISPENSABLE = frozenset({"updated_at", "age", "procedure", "birth_date", "sex", "death_date"})
_MAX_KEY_LENGTH = 200  # far beyond any real id, and well within what a database can index
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXPECTED = {
    "exam_date": "a date such as 2024-03-14",
    "text": "text, and UTF-8 where it is stored as bytes",
}


@lru_cache(maxsize=1024)
def field_named(column: str) -> str | None:
    """The field that a column's name spells, in any case and with any separators: `Report ID` is `report_id`."""
    return _FIELD_BY_LETTERS.get(letters(column))


def letters(name: str) -> str:
    """Without case, accents or separators."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name)).lower()


def to_report(row: Mapping[str, object], place: str, date_order: DateOrder | None = None) -> Report:
    """The row's report, with a `fault` if a field is unreadable. `place` stands in for a missing id."""
    values: dict[str, Any] = {}
    faults = []
    for column, cell in row.items():
        if (field := field_named(column)) is None:
            continue
        try:
            value = _written_date(cell) if field == "birth_date" else _read(field, cell, date_order)
        except ValueError as error:
            if field not in _DISPENSABLE:
                faults.append(_fault(field, error))
            continue
        if value is not None and values.setdefault(field, value) != value:
            faults.append(f"bad_row: two columns are named {field}; rename one")
    if "report_id" not in values:
        faults.append("no_id: the row has no report_id")
    if "birth_date" in values:
        examined = values.get("exam_date")
        values["birth_date"] = born = read_birth_date(values["birth_date"], date_order, examined, values.get("age"))
        if born and examined:
            values.setdefault("age", years_between(born, examined))
    return Report(**{"report_id": place, "text": "", **values}, fault=faults[0] if faults else None)


def field_value(field: str, cell: object, date_order: DateOrder | None = None) -> Any:
    """What `to_report` makes of one cell; None where it is unreadable."""
    try:
        return _read(field, cell, date_order)
    except ValueError:
        return None


def is_placeholder(identifier: str) -> bool:
    """Whether it is what systems write where they have no patient id or accession, such as 000000 or UNK."""
    return _placeholders().fullmatch(letters(identifier)) is not None or identifier == "-1"


@cache
def _placeholders() -> re.Pattern[str]:
    return re.compile("|".join(["", *schema("input")["placeholders"]]))


def storable(text: str) -> str:
    """Without NUL and lone surrogates, which PostgreSQL rejects. One character replaces one, so offsets hold."""
    return _SURROGATE.sub("\ufffd", text.replace("\0", " "))


def _read(field: str, cell: object, date_order: DateOrder | None) -> object:
    if _is_null(cell, field):
        return None
    if field == "updated_at" or field in DAYS:
        moment = to_datetime(_written_date(cell), date_order)
        if moment is None or field == "updated_at":
            return moment
        return moment.date() if is_plausible(moment.date(), of_birth=field == "birth_date") else None
    return _READERS.get(field, _key)(cell)


def _written_date(cell: object) -> object:
    return _key(cell) if isinstance(cell, float | Decimal) else cell


def _fault(field: str, error: ValueError) -> str:
    if isinstance(error, AmbiguousDateError):
        return f"ambiguous_date: {field} can be read in more than one order; give --date-order dmy, mdy or ymd"
    return f"bad_{field}: {field} must be {_EXPECTED.get(field, 'a short text or a number')}"


def _is_null(value: object, field: str) -> bool:
    if isinstance(value, str):
        if field == "text":
            return False
        word = value.strip().lower()
        if field == "report_id":
            return not word
        return word in _NULL_WORDS or (word in _UNKNOWN_WORDS and field != "report_status")  # a site maps those
    return value is None or (isinstance(value, float) and math.isnan(value))


def _text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return str(value, "utf-8", "surrogatepass")
    if isinstance(value, list | dict | bool):
        raise ValueError("not text")
    return str(value)


def _key(value: object) -> str:
    """An id as text. A spreadsheet's 17.0 is 17, and the text 007 stays 007."""
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        value = int(value)
    key = storable(_text(value)).strip()
    if len(key) > _MAX_KEY_LENGTH:
        raise ValueError("too long")
    return key


def _patient(value: object) -> str | None:
    return None if is_placeholder(key := _key(value)) else key


def _word(value: object) -> str:
    return _key(value).lower()


def _language(value: object) -> str:
    word = re.split(r"[-_]", _word(value))[0]  # zh-CN is zh
    return _codes("language").get(letters(word), word)


def _indication(value: object) -> str | None:
    """Many systems keep the referral's free text under this name. That is left to be inferred from the report."""
    return _codes("indication").get(letters(_text(value)))


def _sex(value: object) -> str | None:
    return _codes("sex").get(letters(_key(value)))


@cache
def _codes(field: str) -> dict[str, str]:
    return {letters(word): code for code, words in schema("input")["words"][field].items() for word in (code, *words)}


_READERS: dict[str, Callable[[object], object]] = {
    "text": _text,
    "patient_id": _patient,
    "language": _language,
    "indication": _indication,
    "report_status": _word,
    "age": lambda value: read_age(_word(value)),
    "sex": _sex,
}
