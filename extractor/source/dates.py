"""Dates and times as people and databases write them. An ambiguous one is refused, never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]

_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})(?!\d)日?(.*)")
_IN_ANY_ORDER = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{1,2})(?!\d)(.*)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d{4}|\d{6})(?:\.\d+)?)?(z|[-+]\d{4})?")  # HL7 and DICOM
_NAMED_MONTH = re.compile(
    r"(?:(\d{1,2})(?:st|nd|rd|th)?[-/\s]*(?:de |of )?)?([a-z]{3,})\.?[-/\s]*(?:(\d{1,2})(?:st|nd|rd|th)?,? )?"
    r"(?:del? |, )?(\d{4}|\d\d(?![\d:]))(.*)"
)
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun"
    r"|lunes|martes|miércoles|jueves|viernes|sábado|domingo)\b\.?,? *|,? *(?:星期|周)[一二三四五六日天]"
)
_CHINESE_TIME = re.compile(r"(上午|下午)? ?(\d{1,2})[:时点](\d\d)[:分]?(\d\d)?秒?")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?|(1\d{12})")
_EXCEL_DAYS = range(32_874, 54_789)  # 1990 to 2049. The day counts of SAS, Stata, R and Unix lie below.
_TIME = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap]\.?\s?m\.?)?\s*(z|utc|[-+]\d\d(?::?\d\d)?)?")
_MONTH_NAMES = ("jan ene", "feb", "mar", "apr abr", "may", "jun", "jul", "aug ago", "sep set", "oct", "nov", "dec dic")
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FIRST_CT = date(1972, 1, 1)
_NO_BIRTH_DATE = date(1901, 1, 1)  # up to this day, a system's way of saying that it does not know


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def to_datetime(value: object, order: DateOrder | None = None, century: int | None = None) -> datetime | None:
    """The value as a time, naive or aware as it came. Raises ValueError where it is not one.

    A year of two digits is in `century`, such as 1900, or else is one in which an exam can have been.
    """
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, str) and value[4:5] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(value)  # nearly every value, and a job reads a million of them
    written = _plain(str(value))
    if written.startswith("0000-00-00"):  # MySQL's null
        return None
    if compact := _COMPACT.fullmatch(written):
        year, month, day_of_month, clock, zone = compact.groups("")
        return datetime.fromisoformat(f"{year}{month}{day_of_month}T{clock or '00'}{zone.upper()}")
    day, rest = _split_day(written, order, century)
    return datetime.fromisoformat(f"{day}T{_iso_time(rest.lstrip(' ,t:'))}")


def is_plausible(day: date, *, of_birth: bool) -> bool:
    """Systems write 1900-01-01, 1970-01-01 or 9999-12-31 where they have no date."""
    return (day > _NO_BIRTH_DATE if of_birth else day >= _FIRST_CT) and day.year <= date.today().year + 1


def tells_order(field: str, cell: object) -> bool:
    """A birth on 14/03/29 would pass for one in 2014, since no exam is in 2029."""
    return isinstance(cell, str) and (field != "birth_date" or re.search(r"\d{4}", cell) is not None)


def only_order(dates: Iterable[str]) -> DateOrder | None:
    """The one way in which all those written like 14/03/2024 can be read, if there is one."""
    orders: set[DateOrder] = {"dmy", "mdy", "ymd"}
    for written in dates:
        if (found := _IN_ANY_ORDER.fullmatch(_plain(written))) and (readings := _readings(*found.groups()[:3])):
            orders &= readings.keys()
    return orders.pop() if len(orders) == 1 else None


def is_ambiguous(written: str) -> bool:
    found = _IN_ANY_ORDER.fullmatch(_plain(written))
    return found is not None and len(set(_readings(found[1], found[2], found[3]).values())) > 1


def from_serial(value: object, *, is_excel: bool = False) -> date | None:
    """The day of a date that Excel has left as its number, or that pandas has written to JSON as milliseconds."""
    if not isinstance(value, str | int | float) or not (found := _SERIAL.fullmatch(str(value).strip())):
        return None
    if found[2]:
        return date(1970, 1, 1) + timedelta(milliseconds=int(found[2]))
    return date(1899, 12, 30) + timedelta(int(found[1])) if is_excel or int(found[1]) in _EXCEL_DAYS else None


def _plain(written: str) -> str:
    return _WEEKDAY.sub("", unicodedata.normalize("NFKC", written).strip().lower())


def _split_day(written: str, order: DateOrder | None, century: int | None) -> tuple[date, str]:
    if found := _YEAR_FIRST.fullmatch(written):
        return date(int(found[1]), int(found[2]), int(found[3])), found[4]
    if found := _IN_ANY_ORDER.fullmatch(written):
        readings = _readings(found[1], found[2], found[3], century)
        days = {day for each, day in readings.items() if order in (None, each)}
        if len(days) > 1:
            raise AmbiguousDateError
        if days:
            return days.pop(), found[4]
    found = _NAMED_MONTH.fullmatch(written)
    if found and found[2][:3] in _MONTHS and bool(found[1]) != bool(found[3]):
        return date(_year(found[4], century), _MONTHS[found[2][:3]], int(found[1] or found[3])), found[5]
    raise ValueError("not a date")


@lru_cache(maxsize=4096)
def _readings(first: str, second: str, third: str, century: int | None = None) -> dict[DateOrder, date]:
    ways: dict[DateOrder, tuple[str, str, str]] = {
        "dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third),
    }  # fmt: skip
    readings = {}
    for order, (year, month, day) in ways.items():
        with suppress(ValueError):
            readings[order] = date(_year(year, century), int(month), int(day))
    return readings


def _year(digits: str, century: int | None) -> int:
    if len(digits) == 4:
        return int(digits)
    year = int(digits) + (century or (1900 if int(digits) >= 75 else 2000))
    if len(digits) != 2 or year > date.today().year:
        raise ValueError("not a year")
    return year


def _iso_time(written: str) -> str:
    if not written:
        return "00:00"
    if chinese := _CHINESE_TIME.fullmatch(written):
        half_day = {"上午": "am", "下午": "pm"}.get(chinese[1], "")
        written = f"{chinese[2]}:{chinese[3]}:{chinese[4] or '00'}{half_day}"
    if not (found := _TIME.fullmatch(written)):
        raise ValueError("not a time")
    hours, minutes, seconds, fraction, half_day, zone = found.groups("")
    hour = int(hours) % 12 + 12 * half_day.startswith("p") if half_day else int(hours)
    return f"{hour:02}:{minutes}:{seconds or '00'}{fraction}{'Z' if zone in ('z', 'utc') else zone}"
