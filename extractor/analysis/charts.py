"""Stacked column charts as numbers, ready for a template to draw, and their axis of time."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import NamedTuple

UNDATED = "undated"
_GAP = "…"
_MOST_PERIODS = 64
_LONGEST_GAP = 12  # periods; a longer one, as a mistyped year makes, is drawn as one column
_LABEL_CHARACTERS = {"small": 38, "medium": 64, "large": 140}  # what fits under a chart of each width
_MOST_TICKS = 5


class Segment(NamedTuple):
    series: str
    value: float
    base: float


class Column(NamedTuple):
    label: str
    labelled_when: list[str]  # the widths of chart that have room for its label
    segments: list[Segment]
    total: float


@dataclass(frozen=True)
class Chart:
    axis: str  # what the columns are of
    series: list[str]
    columns: list[Column]
    ticks: list[float]  # from 0 to the top of the plot
    unit: str


def chart(
    axis: str, labels: Sequence[str], series: Sequence[str], values: Mapping[tuple[str, str], float], unit: str = ""
) -> Chart:
    """`values` are by label and series. A series that is not named comes after those that are."""
    present = {name for _, name in values}
    names = [name for name in series if name in present] + sorted(present - set(series))
    needed = len(labels) * (max(map(len, labels), default=0) + 2)
    columns = []
    for place, label in enumerate(labels):
        heights = [values.get((label, name), 0) for name in names]
        segments = list(map(Segment, names, heights, accumulate(heights, initial=0)))
        from_end = len(labels) - 1 - place
        widths = [width for width, room in _LABEL_CHARACTERS.items() if from_end % math.ceil(needed / room) == 0]
        columns.append(Column(label, widths, segments, sum(heights)))
    highest = max((column.total for column in columns), default=0) or 1
    return Chart(axis, names, columns, _ticks(highest, smallest_step=0.01 if unit else 1), unit)


def _ticks(highest: float, smallest_step: float) -> list[float]:
    steps = (smallest_step * digit * 10**power for power in range(15) for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_TICKS >= highest)
    return [round(step * count, 2) for count in range(math.ceil(round(highest / step, 6)) + 1)]


class Period(NamedTuple):
    name: str
    number: Callable[[date], int]
    label: Callable[[int], str]

    def of(self, day: date | None) -> str:
        return self.label(self.number(day)) if day else UNDATED

    def axis(self, days: Iterable[date | None]) -> list[str]:
        """Every period from the first day to the last, so that an empty one shows."""
        seen = set(days)
        labels: list[str] = []
        previous = None
        for number in sorted({self.number(day) for day in seen if day}):
            empty = range(number if previous is None else previous + 1, number)
            labels += [_GAP] if len(empty) > _LONGEST_GAP else map(self.label, empty)
            labels.append(self.label(number))
            previous = number
        return labels + [UNDATED] * (None in seen)


YEAR = Period("year", lambda day: day.year, str)
_PERIODS = (
    Period("day", date.toordinal, lambda number: date.fromordinal(number).isoformat()),
    Period("month", lambda day: day.year * 12 + day.month - 1, lambda number: f"{number // 12}-{number % 12 + 1:02}"),
    Period("quarter", lambda day: day.year * 4 + (day.month - 1) // 3, lambda n: f"{n // 4} Q{n % 4 + 1}"),
)


def fitting_period(days: Collection[date | None]) -> Period:
    """The shortest that keeps the chart readable. A stray date at either end does not count against it."""
    for period in _PERIODS:
        labels = period.axis(days)
        if len(labels) <= _MOST_PERIODS and labels.count(_GAP) <= (0 if period.name == "day" else 2):
            return period
    return YEAR
