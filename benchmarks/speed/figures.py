"""The figures of a run. Each is saved as soon as it is measured, so that a run can be stopped and taken up again."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.timing import BadResultError, Timing


class Key(NamedTuple):
    section: str
    name: str
    language: str = ""
    size: int = 0


@dataclass(frozen=True)
class Figure:
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_mb: float | None = None
    server_mb: float | None = None
    sample: int | None = None  # the reports that really ran, when the seconds are scaled up from fewer
    found: float | None = None  # entities or facts a report, or a query's rows
    refused: int = 0
    note: str = ""
    failure: str = ""

    @classmethod
    def of(cls, timing: Timing, **more: Any) -> "Figure":
        return replace(cls(timing.seconds, timing.cpu_seconds, timing.peak_mb, timing.server_mb), **more)


class Figures(dict[Key, Figure]):
    def __init__(self, path: Path) -> None:
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        super().__init__((Key(**key), Figure(**figure)) for key, figure in map(json.loads, lines))
        self._path = path

    def lacks(self, key: Key) -> bool:
        return key not in self or bool(self[key].failure)

    def measure(self, key: Key, measure: Callable[..., Figure], *arguments: Any) -> None:
        """Does nothing if the figure is there. A failure is saved in its place, and does not stop the run."""
        if not self.lacks(key):
            return
        try:
            self[key] = figure = measure(*arguments)
        except BadResultError as error:
            self[key] = figure = Figure(failure=str(error))
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key._asdict(), asdict(figure)], ensure_ascii=False) + "\n")
        outcome = f"FAILED, {figure.failure}" if figure.failure else figure.note or f"{figure.seconds:.2f} s"
        print(*filter(None, key), "-", outcome, file=sys.stderr, flush=True)
