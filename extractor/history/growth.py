"""How much a nodule changed between exams."""

import math
from collections.abc import Sequence
from typing import Literal

from extractor.guidelines.nodule_sizes import mean_mm
from extractor.records.rows import Lesion

Response = Literal["partial_response", "stable", "progression"]

_GROWTH_MM = 1.5  # less is within the error of measurement
_GROWTH_IN_VOLUME = 1.25
_MEASURABLE_MM = 10
_RESPONSE_SHARE = 0.7
_PROGRESSION_SHARE = 1.2
_PROGRESSION_MM = 5
_SAME_SIZE_SHARE = 0.25


def growth_mm(then: Lesion, now: Lesion) -> float | None:
    """The change in mean diameter."""
    diameters = _diameters(then, now)
    return round(diameters[1] - diameters[0], 1) if diameters else None


def doubling_days(then: Lesion, now: Lesion, days: int) -> float | None:
    """The volume doubling time, from stated volumes where both exams have one. None unless it grew."""
    if then.volume_mm3 and now.volume_mm3:
        ratio = now.volume_mm3 / then.volume_mm3
        grew = round(ratio, 6) >= _GROWTH_IN_VOLUME
    elif diameters := _diameters(then, now):
        ratio = (diameters[1] / diameters[0]) ** 3
        grew = (growth_mm(then, now) or 0) > _GROWTH_MM
    else:
        return None
    return round(days * math.log(2) / math.log(ratio), 1) if grew and days > 0 else None


def recist_like(earlier_mm: Sequence[float], now_mm: float | None) -> Response | None:
    """RECIST 1.1's cut-offs on one lesion's long axis, against its first and its smallest size."""
    if not earlier_mm or now_mm is None or earlier_mm[0] < _MEASURABLE_MM:
        return None
    if has_progressed(earlier_mm, now_mm):
        return "progression"
    return "partial_response" if now_mm <= round(earlier_mm[0] * _RESPONSE_SHARE, 6) else "stable"


def is_same_size(one_mm: float | None, other_mm: float | None) -> bool:
    """As far as two readers agree on one lesion."""
    return bool(one_mm and other_mm and abs(other_mm / one_mm - 1) <= _SAME_SIZE_SHARE)


def has_progressed(earlier_mm: Sequence[float], now_mm: float | None) -> bool:
    smallest = min(earlier_mm, default=math.inf)
    return (now_mm or 0) >= round(max(smallest * _PROGRESSION_SHARE, smallest + _PROGRESSION_MM), 6)


def _diameters(then: Lesion, now: Lesion) -> tuple[float, float] | None:
    """Like with like: a mean of two axes against a long axis alone would show growth where there is none."""
    both_axes = then.short_mm and now.short_mm
    then_mm, now_mm = (mean_mm(lesion.long_mm, lesion.short_mm if both_axes else None) for lesion in (then, now))
    return (then_mm, now_mm) if then_mm and now_mm else None
