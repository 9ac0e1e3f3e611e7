"""Sizes, table look-ups and due dates, as both nodule guidelines use them."""

import calendar
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from extractor.records.rows import Lesion


def mean_mm(long_mm: float | None, short_mm: float | None = None, places: str = "0.1") -> float | None:
    """The mean of the axes that are given, halves rounded up."""
    if long_mm is None:
        return None
    mean = (Decimal(str(long_mm)) + Decimal(str(short_mm or long_mm))) / 2
    return float(mean.quantize(Decimal(places), ROUND_HALF_UP))


def diameter_mm(lesion: Lesion, by_volume: Mapping[str, int], places: str = "0.1") -> float | None:
    if lesion.long_mm is None and lesion.volume_mm3:
        return max((mm for volume, mm in by_volume.items() if lesion.volume_mm3 >= int(volume)), default=1)
    return mean_mm(lesion.long_mm, lesion.short_mm, places)


def band(table: Mapping[str, float], value: float) -> str:
    """The last row that starts at or below the value."""
    return [name for name, start in table.items() if value >= start][-1]


def months_after(day: date | None, months: int | None) -> date | None:
    if day is None or months is None or day.year + months // 12 >= date.max.year - 1:
        return None
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def time_after(day: date | None, count: int | None, unit: str | None) -> date | None:
    if unit == "months" or day is None or count is None or day.year >= date.max.year - 1:
        return months_after(day, count)
    return day + timedelta(days=count * (7 if unit == "weeks" else 1))
