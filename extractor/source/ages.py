"""A patient's age and birth date, each of which helps to read the other."""

import re
import unicodedata
from datetime import date

from extractor.source.dates import AmbiguousDateError, DateOrder, is_plausible, to_datetime

_AGE = re.compile(
    r"(?P<over>>)?[≥>=\s]*(?P<number>\d{1,3})(?:[.,]\d+)?[-+\s]*"
    r"(?:(?P<months>m|mos?|months?|个?月|mes(?:es)?)|(?P<weeks>w|weeks?)|(?P<days>d|days?|天|días)"
    r"|y|y[./]?o\.?|yrs?|years?(?:[- ]old)?|周?[岁歲](?:\d+个?月|以上)?|a|años)?\+?"
)
_IN_A_YEAR = {"months": 12, "weeks": 52, "days": 365}
_MAX_AGE = 130
_OLDEST_LIKELY = 110


def read_age(written: str) -> int:
    """In whole years. Of an open range, such as 90+, its start."""
    found = _AGE.fullmatch(unicodedata.normalize("NFKC", written))
    if not found:
        raise ValueError("not an age")
    in_a_year = next((count for unit, count in _IN_A_YEAR.items() if found[unit]), 1)
    # 67M is more often a man of 67 than DICOM's 067M.
    if found["months"] == "m" and len(found["number"]) < 3:
        raise ValueError("not an age")
    if (years := int(found["number"]) // in_a_year + (bool(found["over"]) and "=" not in found[0])) > _MAX_AGE:
        raise ValueError("not an age")
    return years


def years_between(first: date, last: date) -> int:
    return last.year - first.year - ((last.month, last.day) < (first.month, first.day))


def read_birth_date(cell: object, order: DateOrder | None, examined: date | None, age: int | None) -> date | None:
    """A year of two digits gets the only century that fits the age, or else the exam."""
    day = examined or date.today()
    readings = set()
    for century in (1900, 2000):
        try:
            if moment := to_datetime(cell, order, century):
                readings.add(moment.date())
        except AmbiguousDateError:
            return None
        except ValueError:
            continue
    fits = [born for born in readings if is_plausible(born, of_birth=True) and born <= day]
    if len(fits) > 1 and age is not None:
        return min(fits, key=lambda born: abs(years_between(born, day) - age))
    if len(fits) > 1:
        fits = [born for born in fits if years_between(born, day) <= _OLDEST_LIKELY]
    return fits[0] if len(fits) == 1 else None
