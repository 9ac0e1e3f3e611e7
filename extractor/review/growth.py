"""A nodule's sizes over time as points, ready for a template to draw."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

_LABEL_ROOM = 15  # per cent of the width that a date takes
_HEADROOM = 1.15
_LEAST_TOP_MM = 10  # so that a millimetre's wobble in a small nodule does not look like growth


class Point(NamedTuple):
    x: float  # per cent, from the left
    y: float  # per cent, from the top; 100 is 0 mm
    mm: float
    day: date
    is_labelled: bool


def growth_lines(sightings: Sequence[Any]) -> dict[str, list[Point]]:
    """The long axis and the solid part, where each is measured. Nothing for a nodule that is measured on one day."""
    measured = [each for each in sightings if each.long_mm and each.exam_date]
    if len({each.exam_date for each in measured}) < 2:
        return {}
    first, last = measured[0].exam_date, measured[-1].exam_date
    top = _HEADROOM * max(_LEAST_TOP_MM, *(each.long_mm for each in measured))
    lines: dict[str, list[Point]] = {}
    for name in ("long_mm", "solid_mm"):
        next_label = 0.0
        for each in measured:
            if mm := getattr(each, name):
                x = 100 * (each.exam_date - first) / (last - first)
                is_labelled = next_label <= x <= 100 - _LABEL_ROOM or each is measured[-1]
                next_label = x + _LABEL_ROOM if is_labelled else next_label
                point = Point(round(x, 1), round(100 - 100 * mm / top, 1), mm, each.exam_date, is_labelled)
                lines.setdefault(name, []).append(point)
    return lines
