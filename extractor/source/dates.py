"""Dates and times as people and databases write them. An ambiguous one is refused, never guessed."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})(?!\d)日?(.*)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})(?!\d)(.*)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?(\d{4}|\d{6})(?:\.\d+)?)?(z|[-+]\d{4})?")  # HL7 and DICOM
_NAMED_MONTH = re.compile(r"(?:(\d{1,2})[-/\s]*(?:de )?)?([a-z]{3,})\.?[-/\s]*(?:(\d{1,2}),? )?(?:del? )?(\d{4})(.*)")
_TIME = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?\s*([ap]\.?\s?m\.?)?\s*(z|utc|[-+]\d\d(?::?\d\d)?)?")
_MONTH_NAMES = ("jan ene", "feb", "mar", "apr abr", "may", "jun", "jul", "aug ago", "sep set", "oct", "nov", "dec dic")
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}


class AmbiguousDateError(ValueError):
    """Day and month could be either way round."""


def to_datetime(value: object, order: DateOrder | None = None) -> datetime | None:
    """The value as a time, naive or aware as it came. Raises ValueError where it is not one."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, str) and value[4:5] == "-":
        with suppress(ValueError):
            return datetime.fromisoformat(value)  # nearly every value, and a job reads a million of them
    written = unicodedata.normalize("NFKC", str(value)).strip().lower()
    if written.startswith("0000-00-00"):  # MySQL's null
        return None
    if compact := _COMPACT.fullmatch(written):
        year, month, day_of_month, clock, zone = compact.groups("")
        return datetime.fromisoformat(f"{year}{month}{day_of_month}T{clock or '00'}{zone.upper()}")
    day, rest = _split_day(written, order)
    return datetime.fromisoformat(f"{day}T{_iso_time(rest.lstrip(' ,t'))}")


def _split_day(written: str, order: DateOrder | None) -> tuple[date, str]:
    if found := _YEAR_FIRST.fullmatch(written):
        return date(int(found[1]), int(found[2]), int(found[3])), found[4]
    if found := _YEAR_LAST.fullmatch(written):
        first, second = int(found[1]), int(found[2])
        if order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDateError
        day_first = order == "dmy" if order else first > 12
        return date(int(found[3]), *((second, first) if day_first else (first, second))), found[4]
    found = _NAMED_MONTH.fullmatch(written)
    if found and found[2][:3] in _MONTHS and bool(found[1]) != bool(found[3]):
        return date(int(found[4]), _MONTHS[found[2][:3]], int(found[1] or found[3])), found[5]
    raise ValueError("not a date")


def _iso_time(written: str) -> str:
    if not written:
        return "00:00"
    if not (found := _TIME.fullmatch(written)):
        raise ValueError("not a time")
    hours, minutes, seconds, fraction, half_day, zone = found.groups("")
    hour = int(hours) % 12 + 12 * half_day.startswith("p") if half_day else int(hours)
    return f"{hour:02}:{minutes}:{seconds or '00'}{fraction}{'Z' if zone in ('z', 'utc') else zone}"
