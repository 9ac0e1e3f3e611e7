"""The jobs that load the registry. The command line runs them whole, and a scheduler in parts."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlalchemy import Connection

from extractor.errors import ConfigError, RefusedError, without_report_text
from extractor.loading import steps
from extractor.loading.opening import open_source
from extractor.loading.outcome import logged, succeed
from extractor.loading.settings import Settings
from extractor.quality import suites
from extractor.registry import absences, batches, bond, plan, runs
from extractor.registry.batches import Batch
from extractor.registry.connection import open_registry, writing
from extractor.registry.plan import Scope
from extractor.registry.runs import Counts, Dates, Run
from extractor.runtime.extraction import Extractor, busy_workers
from extractor.source.interface import Source

Step = Literal["extract", "check", "publish"]
STEPS: tuple[Step, ...] = ("extract", "check", "publish")
_HELD_BATCHES_NAMED = 5


@dataclass(frozen=True)
class Options:
    allow_deletions: bool = False  # however many
    rebind: bool = False  # the source has moved
    batch_size: int = 500  # Oracle takes at most 1,000 ids in a query
    progress: Callable[[int, int], None] | None = None  # told the reports done, and the reports in all


def run(settings: Settings, extractor: Extractor, options: Options | None = None, *, full: bool = False) -> Counts:
    """Loads new, changed and deleted reports. `full` compares every report, whatever its updated_at says."""
    return _load(settings, extractor, Scope(everything=full), options or Options())


def backfill(
    settings: Settings, extractor: Extractor, first: date | None = None, last: date | None = None,
    options: Options | None = None, *, force: bool = False,
) -> Counts:  # fmt: skip
    """Loads a range of exam dates, and redoes what another model or rules version made there, or with `force` all.

    With no dates it redoes the same throughout the registry.
    """
    return _load(settings, extractor, backfill_scope(first, last, force=force), options or Options())


def backfill_scope(first: date | None, last: date | None, *, force: bool) -> Scope:
    if bool(first) != bool(last):
        raise ConfigError("A range of dates needs both --from and --to.")
    if first and last and first > last:
        raise ConfigError(f"The range is empty: --from {first} is after --to {last}.")
    return Scope(backfill=True, dates=Dates(first, last) if first and last else None, everything=force)


def start(settings: Settings, extractor: Extractor, scope: Scope, options: Options) -> tuple[int, int]:
    """Plans a run that `work` and `finish` carry on, in any process. Returns its id and its number of batches."""
    with _started(settings, extractor, scope, options) as (registry, this_run), registry.begin():
        return this_run.run_id, len(batches.batches_of(registry, this_run.run_id))


def work(
    settings: Settings, extractor: Extractor, run_id: int, to_do: Collection[Step], share: int = 0, shares: int = 1
) -> None:
    """Takes one share of a run's batches through some steps. After a failure it can simply be called again."""
    with without_report_text(), open_registry(settings.registry.url) as registry:
        with writing(registry):
            this_run = runs.join_run(registry, run_id)
            mine = [batch for batch in batches.batches_of(registry, run_id) if batch.batch_id % shares == share]
        _work(registry, this_run, settings, extractor, mine, to_do)


def finish(settings: Settings, run_id: int) -> Counts:
    with open_registry(settings.registry.url) as registry:
        with writing(registry):
            this_run = runs.join_run(registry, run_id)
        with logged(registry, this_run):
            return _finish(registry, this_run)


def _load(settings: Settings, extractor: Extractor, scope: Scope, options: Options) -> Counts:
    with _started(settings, extractor, scope, options) as (registry, this_run):
        with registry.begin():
            planned = batches.batches_of(registry, this_run.run_id)
        _work(registry, this_run, settings, extractor, planned, STEPS, options.progress)
        return _finish(registry, this_run)


@contextmanager
def _started(
    settings: Settings, extractor: Extractor, scope: Scope, options: Options
) -> Iterator[tuple[Connection, Run]]:
    versions = extractor.model_version, extractor.rules_version
    with open_registry(settings.registry.url) as registry:
        # Before the source is opened, so that a night on which it cannot be reached is on record.
        with writing(registry):
            this_run = runs.start_run(registry, scope.kind, scope.redo, *versions, scope.dates)
            batches.forget_abandoned(registry)
            absences.purge_missing(registry)
        with logged(registry, this_run):
            with closing(open_source(settings)) as source:
                if scope.dates and "exam_date" not in source.fields:
                    raise ConfigError("A backfill needs the source's exam_date. Map it under [source.columns].")
                utc_offset = source.utc_offset()
                with writing(registry):
                    bond.bind_source(registry, source, rebind=options.rebind)
                    runs.note_source(registry, this_run, utc_offset)
                plan.make_plan(
                    registry, source, this_run, scope, options.batch_size, allow_deletions=options.allow_deletions
                )
            yield registry, this_run


def _work(
    registry: Connection, this_run: Run, settings: Settings, extractor: Extractor, planned: Sequence[Batch],
    to_do: Collection[Step], progress: Callable[[int, int], None] | None = None,
) -> None:  # fmt: skip
    done, total = 0, sum(batch.size for batch in planned)
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_source(settings))) if "extract" in to_do else None
        if source:
            with registry.begin():  # a worker may be configured otherwise than the planner was
                bond.check_source(registry, source)
        may_hold = settings.quality.hold_batches
        for batch, read in _read_ahead(registry, this_run, planned, source, extractor):
            if "check" in to_do and busy_workers(extractor):
                suites.prepare()  # while they start, and not under the lock
            if read and set(to_do) == set(STEPS):
                steps.load(registry, this_run, read, extractor, may_hold=may_hold)
            else:
                if read:
                    steps.keep(registry, this_run, read)
                if "check" in to_do:
                    steps.check(registry, this_run, batch, may_hold=may_hold)
                if "publish" in to_do:
                    steps.publish(registry, this_run, batch, extractor)
            done += batch.size
            if progress:
                progress(done, total)


def _read_ahead(
    registry: Connection, this_run: Run, planned: Sequence[Batch], source: Source | None, extractor: Extractor
) -> Iterator[tuple[Batch, steps.Read | None]]:
    """Workers are given later batches first, so that they extract while this process checks and writes."""
    under_way: deque[tuple[Batch, steps.Read | None]] = deque()
    for batch in planned:
        under_way.append((batch, steps.read(registry, this_run, batch, source, extractor) if source else None))
        if len(under_way) > busy_workers(extractor):
            yield under_way.popleft()
    yield from under_way


def _finish(registry: Connection, this_run: Run) -> Counts:
    with writing(registry):
        if undone := batches.batches_of(registry, this_run.run_id):
            raise RefusedError(f"{len(undone)} batch(es) were not finished. Finished batches are kept, so run again.")
        if this_run.kind == "run":
            plan.advance_cursor(registry, this_run)
        batches.close_emptied(registry)
        counts = runs.read_counts(registry, this_run.run_id)
        # The nightly run is what an operator watches, so it keeps failing for any held batch.
        held = [
            each for each in batches.held_batches(registry) if this_run.kind == "run" or each.run_id == this_run.run_id
        ]
    refusals = []
    if held:
        refusals += [
            f"{sum(each.reports for each in held):,} report(s) look wrong and are held back; all else was loaded.",
            *(f"Batch {each.batch_id} is held by {each.reason}." for each in held[:_HELD_BATCHES_NAMED]),
            "`ctreg status` lists all that are held. Mend the source, or use `ctreg release` or `ctreg discard`.",
        ]
    if counts.deletions_waiting:
        refusals.append(
            f"{counts.deletions_waiting} of the registry's reports are no longer in the source, and were kept. "
            "If they were deleted on purpose, give --allow-deletions; if they aged out, set keep_deleted."
        )
    if refusals:
        raise RefusedError(" ".join(refusals))
    return succeed(registry, this_run)
