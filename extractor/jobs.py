"""The jobs that load the registry. The command line and schedulers call these."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from extractor.databases import quiet_errors
from extractor.errors import ConfigError, CtregError, RefusedError
from extractor.record import Record
from extractor.registry import plan
from extractor.registry.batch import Redo, store_batch
from extractor.registry.connection import open_registry, writing
from extractor.registry.runs import Counts, Dates, Run, bind_source, finish_run, save_counts, start_run
from extractor.settings import Settings
from extractor.source.database import SourceDatabase
from extractor.source.report import Report


class Extractor(Protocol):
    """What a job needs of `extractor.pipeline.Pipeline`."""

    @property
    def model_version(self) -> str: ...
    @property
    def rules_version(self) -> str: ...
    def extract(self, reports: Iterable[Report]) -> Iterator[Record]: ...


@dataclass(frozen=True)
class Options:
    allow_deletions: bool = False  # however many
    rebind: bool = False  # the source has moved
    batch_size: int = 500  # Oracle takes at most 1,000 ids in a query
    progress: Callable[[int, int], None] | None = None  # told the reports done, and the reports in all


def run(settings: Settings, extractor: Extractor, options: Options | None = None, *, full: bool = False) -> Counts:
    """Loads new, changed and deleted reports. `full` compares every report, whatever its updated_at says."""
    return _load(settings, extractor, options or Options(), None, "changed", everything=full)


def backfill(
    settings: Settings, extractor: Extractor, first: date, last: date, options: Options | None = None, *,
    force: bool = False,
) -> Counts:  # fmt: skip
    """The same for a range of exam dates, and redoes what another model or rules version made, or with `force` all."""
    if first > last:
        raise ConfigError(f"The range is empty: --from {first} is after --to {last}.")
    redo: Redo = "all" if force else "outdated"
    return _load(settings, extractor, options or Options(), Dates(first, last), redo, everything=True)


def _load(
    settings: Settings, extractor: Extractor, options: Options, dates: Dates | None, redo: Redo, *, everything: bool
) -> Counts:
    with closing(SourceDatabase(settings.source)) as source:
        if dates and "exam_date" not in source.columns:
            raise ConfigError("A backfill needs the source's exam_date. Map it under [source.columns] in the config.")
        with open_registry(settings.registry.url) as registry:
            with writing(registry):
                bind_source(registry, source.identity, rebind=options.rebind)
                this_run = start_run(registry, extractor.model_version, extractor.rules_version, dates)
            with _logged(registry, this_run):
                work = plan.make_plan(registry, source, this_run, dates, everything=everything)
                _read(registry, source, extractor, this_run, options, redo, work.to_read)
                if dates is None:
                    with writing(registry):
                        plan.advance_cursor(registry, source)
                _delete(registry, extractor, this_run, options, work)
            return this_run.counts


def _read(
    registry: Connection, source: SourceDatabase, extractor: Extractor, this_run: Run, options: Options, redo: Redo,
    total: int,
) -> None:  # fmt: skip
    done = 0
    for wanted in plan.batches_to_read(registry, options.batch_size):
        with writing(registry):
            # Fetched under the lock, so that a slow job never writes an older version over another job's newer one.
            reports = source.fetch(wanted)
            this_run.counts.missed += len(wanted) - len(reports)
            store_batch(registry, this_run, extractor.extract, read=reports, redo=redo)
            save_counts(registry, this_run)
        done += len(wanted)
        if options.progress:
            options.progress(done, total)


def _delete(registry: Connection, extractor: Extractor, this_run: Run, options: Options, work: plan.Plan) -> None:
    if work.deletes_too_much and not options.allow_deletions:
        raise RefusedError(
            f"{work.to_delete} of the registry's {work.stored} reports are no longer in the source, and were kept. "
            "If they were deleted on purpose, give --allow-deletions; if they aged out, set keep_deleted."
        )
    for gone in plan.batches_to_delete(registry, options.batch_size):
        with writing(registry):
            store_batch(registry, this_run, extractor.extract, gone=gone)
            save_counts(registry, this_run)


@contextmanager
def _logged(registry: Connection, this_run: Run) -> Iterator[None]:
    """Records how the run ended."""
    try:
        with quiet_errors("registry"):
            yield
    except BaseException as error:
        # Only our own messages are known to hold no report text.
        said = str(error) if isinstance(error, CtregError) else type(error).__name__
        with suppress(SQLAlchemyError), registry.begin():  # if the registry is what failed, the next run marks it
            finish_run(registry, this_run, "failed" if isinstance(error, Exception) else "interrupted", said)
        raise
    with registry.begin():
        finish_run(registry, this_run, "succeeded")
