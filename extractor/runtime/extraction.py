"""A loading job's records, made in this process or in workers. Workers import this, so it knows no database."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from extractor.quality.batch_rules import measures_a_lesion
from extractor.quality.row_rules import quarantined
from extractor.records.record import Record
from extractor.runtime.failures import isolating
from extractor.runtime.workers import Workers
from extractor.source.report import Report


class Extractor(Protocol):
    """What a job needs of `extractor.runtime.pipeline.Pipeline`."""

    @property
    def model_version(self) -> str: ...
    @property
    def rules_version(self) -> str: ...
    def extract(self, reports: Iterable[Report]) -> Iterator[Record]: ...


@dataclass(frozen=True)
class PooledExtractor:
    """An extractor that is opened only where and when there is work for it."""

    model_version: str
    rules_version: str
    workers: Workers[Extractor]

    def extract(self, reports: Iterable[Report]) -> Iterator[Record]:
        return (record for record, _ in start_extracting(self, list(reports)))


def open_pipeline(*arguments: Any, **options: Any) -> Extractor:
    from extractor.runtime.pipeline import Pipeline

    return Pipeline(*arguments, **options)


def busy_workers(extractor: Extractor) -> int:
    return extractor.workers.running if isinstance(extractor, PooledExtractor) else 0


def start_extracting(extractor: Extractor, reports: list[Report]) -> Iterator[tuple[Record, bool]]:
    """Each report's record, and whether its text measures a lesion that the record lacks.

    Workers begin at once. Without them, nothing is done until the first result is taken.
    """
    if isinstance(extractor, PooledExtractor):
        results = extractor.workers.submit(_described, reports)
    else:
        results = _described(extractor, reports)
    return ((Record.model_validate_json(record), measured) for record, measured in results)


def _described(extractor: Extractor, reports: list[Report]) -> Iterator[tuple[str, bool]]:
    """As JSON, which is several times quicker than a record's pickle."""
    records = isolating(extractor.extract, reports, lambda report, reason: quarantined(report.report_id, reason))
    for report, record in zip(reports, records, strict=True):
        language = record.language if record.status == "ok" and not record.lesions else None
        yield record.model_dump_json(), language is not None and measures_a_lesion(report.text, language)
