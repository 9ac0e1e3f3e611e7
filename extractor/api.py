"""The functions that the package `ctreg` exports."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, TypeVar, Unpack, overload

from extractor.errors import ConfigError
from extractor.records.guideline_results import Edition
from extractor.records.record import Record
from extractor.runtime.workers import Task, on_every_core
from extractor.source.memory import Given, as_reports
from extractor.source.report import Report
from extractor.tagging.formats import as_json

if TYPE_CHECKING:
    from extractor.runtime.pipeline import Pipeline

T = TypeVar("T")

_in_use = Lock()  # threads share a pipeline, whose tagger remembers sentences


class Entity(NamedTuple):
    """`spans` are [start, end) offsets into the text. Several of them make a discontinuous entity."""

    label: str
    kind: str | None
    spans: tuple[tuple[int, int], ...]
    confidence: float


class TaggedReport(NamedTuple):
    """`reason` says why a report was not tagged."""

    report_id: str
    text: str
    entities: list[Entity]
    reason: str | None


class Running(TypedDict, total=False):
    model: str | os.PathLike[str] | None
    device: Literal["auto", "cpu", "cuda"]
    workers: int


@overload
def extract(reports: Given, *, edition: Edition | None = None, **running: Unpack[Running]) -> Record: ...  # type: ignore[overload-overlap]
@overload
def extract(
    reports: Iterable[Given], *, edition: Edition | None = None, **running: Unpack[Running]
) -> list[Record]: ...
def extract(reports: Any, *, edition: Edition | None = None, **running: Unpack[Running]) -> Record | list[Record]:
    """The record of one report, or a list of the records of several, in order.

    A report is a text, a mapping of fields or a Report. One that cannot be read is quarantined, and raises nothing.
    `edition` is TNM 8 or 9; by default, the one in force on the exam date. `model` is a model folder, `device` is
    auto, cpu or cuda, and `workers` above 1 shares a large input among that many processes.
    """
    records = list(iter_extract(reports, edition=edition, **running))
    return records[0] if _is_one(reports) else records


def iter_extract(
    reports: Iterable[Given], *, edition: Edition | None = None, **running: Unpack[Running]
) -> Iterator[Record]:
    """As `extract`, but lazily, so that memory does not grow with the input."""
    if edition not in (None, 8, 9):
        raise ConfigError(f"There is no TNM edition {edition!r}. Use 8 or 9.")
    return _run(partial(_records, edition), reports, **running)


@overload
def tag(reports: Given, **running: Unpack[Running]) -> TaggedReport: ...  # type: ignore[overload-overlap]
@overload
def tag(reports: Iterable[Given], **running: Unpack[Running]) -> list[TaggedReport]: ...
def tag(reports: Any, **running: Unpack[Running]) -> TaggedReport | list[TaggedReport]:
    """The taggers' entities alone. It takes what `extract` takes, but for `edition`."""
    tagged = list(_run(_tagged, reports, **running))
    return tagged[0] if _is_one(reports) else tagged


def _is_one(reports: object) -> bool:
    return isinstance(reports, str | Report | Mapping)


def _run(
    task: Task["Pipeline", T],
    reports: Any,
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
    workers: int = 1,
) -> Iterator[T]:
    if workers < 1:
        raise ConfigError("workers must be 1 or more.")
    folder = Path(model).resolve() if model else None
    # A model that is trained again into the same folder is a new one.
    saved = max((file.stat().st_mtime for file in folder.glob("*.*")), default=0) if folder else 0
    given = as_reports([reports] if _is_one(reports) else reports)
    return on_every_core(task, partial(_open_pipeline, folder, device, saved), given, workers)


def _open_pipeline(folder: Path | None, device: str, saved: float, threads: int | None = None) -> "Pipeline":
    with _in_use:
        return _pipeline(folder, device, saved, threads)


@lru_cache(maxsize=4)
def _pipeline(folder: Path | None, device: str, _saved: float, threads: int | None) -> "Pipeline":
    from extractor.runtime.pipeline import Pipeline

    return Pipeline(folder, device=device, threads=threads)


def _records(edition: Edition | None, pipeline: "Pipeline", reports: list[Report]) -> list[Record]:
    with _in_use:
        return list(pipeline.extract(reports, edition))


def _tagged(pipeline: "Pipeline", reports: list[Report]) -> list[TaggedReport]:
    with _in_use:
        readings = list(pipeline.tag(reports))
    return [
        TaggedReport(
            each.report.report_id, each.report.text, [Entity(**as_json(one)) for one in each.entities], each.refusal
        )
        for each in readings
    ]
