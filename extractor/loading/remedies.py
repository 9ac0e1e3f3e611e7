"""What an operator does about held batches and quarantined reports. None of it needs the source."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from extractor.errors import ConfigError
from extractor.loading import steps
from extractor.loading.outcome import logged, succeed
from extractor.registry import batches, runs
from extractor.registry.batches import Batch
from extractor.registry.connection import open_registry, writing
from extractor.registry.quarantine import quarantine_pages
from extractor.registry.runs import Counts, Kind, Redo, Run
from extractor.registry.source_reports import read_source_reports
from extractor.runtime.extraction import Extractor


def release(registry_url: str | None, extractor: Extractor, batch_ids: Sequence[int] = ()) -> Counts:
    """Publishes held batches, or all of them. Reports that have been read again since are no longer in them."""
    with _run(registry_url, extractor, "release", "outdated") as (registry, run):
        with registry.begin():
            chosen = _held(registry, batch_ids)
        for batch_id in chosen:
            steps.publish(registry, run, Batch(batch_id, size=0, deletes=False), extractor, "held")
        return succeed(registry, run)


def discard(registry_url: str | None, batch_ids: Sequence[int] = ()) -> list[int]:
    """Drops held batches, or all of them. The next run reads their reports again."""
    with open_registry(registry_url) as registry, writing(registry):
        chosen = _held(registry, batch_ids)
        for batch_id in chosen:
            batches.move_to(registry, batch_id, "discarded")
        return chosen


def retry(
    registry_url: str | None, extractor: Extractor, report_ids: Collection[str] = (), code: str | None = None
) -> Counts:
    """Extracts quarantined reports again, from the registry's copies."""
    with _run(registry_url, extractor, "retry", "all") as (registry, run):
        for page in quarantine_pages(registry, report_ids, code):
            with writing(registry):
                copies = read_source_reports(registry, [entry.report_id for entry in page])
                steps.store(registry, run, extractor, read=list(copies.values()))
        return succeed(registry, run)


@contextmanager
def _run(registry_url: str | None, extractor: Extractor, kind: Kind, redo: Redo) -> Iterator[tuple[Connection, Run]]:
    with open_registry(registry_url) as registry:
        with writing(registry):
            run = runs.start_run(registry, kind, redo, extractor.model_version, extractor.rules_version)
        with logged(registry, run):
            yield registry, run


def _held(registry: Connection, batch_ids: Sequence[int]) -> list[int]:
    held = [each.batch_id for each in batches.held_batches(registry)]
    if unknown := [batch_id for batch_id in batch_ids if batch_id not in held]:
        raise ConfigError(f"Batch {unknown[0]} is not held. `ctreg status` lists those that are.")
    return list(batch_ids or held)
