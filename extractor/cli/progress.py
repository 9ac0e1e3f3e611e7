"""A long job's progress on standard error, and the line that sums it up."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, Self, TypeVar

if TYPE_CHECKING:
    import rich.progress

Item = TypeVar("Item")

_FIRST_BAR_SECONDS = 1.0  # a shorter job shows nothing, and does not pay for importing rich
_REDRAW_SECONDS = 0.2
_FIRST_LOG_SECONDS = 60.0


class Progress:
    """A bar on a terminal. In a log, a line after 1, 2, 4, 8… minutes. It starts no thread, so a job may fork."""

    def __init__(self, label: str, *, shown: bool = True) -> None:
        self._label = label
        self._on_terminal = sys.stderr.isatty()
        self._started = monotonic()
        self._due = (_FIRST_BAR_SECONDS if self._on_terminal else _FIRST_LOG_SECONDS) if shown else float("inf")
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, done: int, total: int | None = None) -> None:
        """Cheap enough to call for every item."""
        if (seconds := monotonic() - self._started) < self._due:
            return
        state = f"{done:,}" + (f" of {total:,}" if total else "") + f", {done / seconds:,.0f} a second"
        if total and 0 < done < total:
            state += f", {_duration(seconds * (total - done) / done)} left"
        if self._on_terminal:
            self._draw(done, total, state)
            self._due = seconds + _REDRAW_SECONDS
        else:
            print(f"{self._label}: {state}", file=sys.stderr, flush=True)
            self._due = 2 * seconds

    def track(self, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        for done, item in enumerate(items, 1):
            yield item
            self(done, total)

    def summary(self, noun: str, counts: Mapping[str, int], remarks: Mapping[str, str] | None = None) -> str:
        """Such as `Reports: 1,200 ok, 3 quarantined (3 empty) in 4.1 s.`"""
        asides = {name: f" ({remark})" for name, remark in (remarks or {}).items() if remark}
        told = ", ".join(f"{count:,} {name.replace('_', ' ')}{asides.get(name, '')}" for name, count in counts.items())
        return f"{noun}: {told} in {_duration(monotonic() - self._started)}."

    def _draw(self, done: int, total: int | None, state: str) -> None:
        if self._bar is None:
            import rich.console
            import rich.progress

            self._bar = rich.progress.Progress(
                "{task.description}", rich.progress.BarColumn(30), "{task.fields[state]}",
                console=rich.console.Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False,
            )  # fmt: skip
            self._bar.add_task(self._label, total=total, state=state)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, state=state, refresh=True)


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))
