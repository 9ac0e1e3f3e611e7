"""The steps that take a batch from the source to the registry: extract, check, publish.

Each commits its result and does nothing a second time, so steps can be retried, and run in different processes. A
process that takes all three does so in one transaction, and keeps the records in memory between them.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from extractor.quality.batch_rules import check_batch, tally_of
from extractor.quality.row_rules import check_rows
from extractor.quality.suites import Result
from extractor.records.record import Record
from extractor.registry import batches, pending
from extractor.registry.batches import Batch
from extractor.registry.changes import find_changes
from extractor.registry.connection import writing
from extractor.registry.losses import find_losses
from extractor.registry.pending import Extracted
from extractor.registry.runs import Counts, Run, add_counts
from extractor.registry.source_reports import read_before, read_source_reports
from extractor.registry.storing import store_changes
from extractor.runtime.extraction import Extractor, start_extracting
from extractor.source.interface import Source
from extractor.source.report import Report
from extractor.source.versions import content_hash


class Read(NamedTuple):
    """A batch that has been read from the source, and is being extracted."""

    batch: Batch
    counts: Counts
    has_changes: bool
    extracted: Iterator[Extracted]


def read(registry: Connection, run: Run, batch: Batch, source: Source, extractor: Extractor) -> Read | None:
    """The first half of extracting, which `keep` or `load` completes. None if the batch is past that."""
    run = _with_versions(run, extractor)
    while True:
        with registry.begin():
            if not batches.is_at(registry, batch.batch_id, "planned"):
                return None
            wanted = batches.wanted_by(registry, batch.batch_id)
            ids = [item.report_id for item in wanted]
            known = pending.reads_of(registry, ids)
        found = source.fetch([item for item in wanted if item.keys])  # without the lock, since a source may be slow
        with writing(registry):
            # What another job has read meanwhile may be newer.
            if pending.reads_of(registry, ids) != known or not batches.is_at(registry, batch.batch_id, "planned"):
                continue
            found += read_source_reports(registry, [item.report_id for item in wanted if not item.keys]).values()
            missed = len(wanted) - len(found)
            if run.kind == "run":
                found = pending.without_held(registry, found)
            changes = find_changes(registry, run, found)
            waiting = found if changes.stale and run.redo != "changed" else changes.copies
            unchanged = {report.report_id for report in found} - {report.report_id for report in waiting}
            pending.withdraw(registry, unchanged)  # the registry has their newest version
            pending.put_reports(registry, batch.batch_id, waiting)
            break
    # The slow part holds no lock, so that jobs extract side by side.
    reports = changes.to_extract
    extracted = (
        Extracted(_made_from(run, report), len(report.text), measured, record)
        for report, (record, measured) in zip(reports, start_extracting(extractor, reports), strict=True)
    )
    return Read(batch, Counts(unchanged=len(unchanged), missed=missed), bool(waiting), extracted)


def keep(registry: Connection, run: Run, read: Read) -> None:
    """Leaves the records in the registry, for `check` and `publish`."""
    extracted = list(read.extracted)
    with writing(registry):
        if _accept(registry, run, read):
            pending.put_records(registry, read.batch.batch_id, extracted)
            batches.move_to(registry, read.batch.batch_id, "extracted")


def load(registry: Connection, run: Run, read: Read, extractor: Extractor, *, may_hold: bool) -> None:
    """Does what `keep`, `check` and `publish` would."""
    extracted = list(read.extracted)
    with writing(registry):
        if not _accept(registry, run, read):
            return
        checked, is_held = _judge(registry, run, read.batch, extracted, may_hold=may_hold)
        if is_held:
            pending.put_records(registry, read.batch.batch_id, checked)
        else:
            _publish(registry, run, read.batch, extractor, checked)


def check(registry: Connection, run: Run, batch: Batch, *, may_hold: bool) -> None:
    with writing(registry):
        if not batches.is_at(registry, batch.batch_id, "extracted"):
            return
        extracted = pending.records_of(registry, batch.batch_id)
        checked, _ = _judge(registry, run, batch, extracted, may_hold=may_hold)
        broken = (new for new, old in zip(checked, extracted, strict=True) if new.record is not old.record)
        pending.put_records(registry, batch.batch_id, broken)


def publish(
    registry: Connection, run: Run, batch: Batch, extractor: Extractor, status: batches.Status = "passed"
) -> None:
    with writing(registry):
        if batches.is_at(registry, batch.batch_id, status):
            _publish(registry, run, batch, extractor, pending.records_of(registry, batch.batch_id))


def _accept(registry: Connection, run: Run, read: Read) -> bool:
    """Counts what was read, unless another process has. Whether there is more to do."""
    if not batches.is_at(registry, read.batch.batch_id, "planned"):
        return False
    add_counts(registry, run, read.counts)
    if not read.has_changes:
        batches.forget(registry, read.batch.batch_id)
    return read.has_changes


def _judge(
    registry: Connection, run: Run, batch: Batch, extracted: Sequence[Extracted], *, may_hold: bool
) -> tuple[list[Extracted], bool]:
    """The records that the row rules leave, and whether the batch is held."""
    records, results = check_rows([each.record for each in extracted], [each.text_length for each in extracted])
    checked = [each._replace(record=record) for each, record in zip(extracted, records, strict=True)]
    tally = tally_of(pending.outcomes(registry, checked))
    verdicts = check_batch(tally, batches.usual_tally(registry))
    reports = pending.reports_of(registry, batch.batch_id)
    losses = find_losses(registry, reports, records)
    batches.save_tally(registry, batch.batch_id, tally)
    batches.save_results(registry, run.run_id, batch.batch_id, [*results, *verdicts, *losses])
    if may_hold and _reason(verdicts):
        _hold(registry, run, batch.batch_id, _reason([*verdicts, *losses]))
        return checked, True
    if may_hold and losses:  # these wait alone, and the rest of the batch goes on
        lost = [reports[place].report_id for rule in losses for place in rule.failing]
        _hold(registry, run, batches.split_off(registry, batch.batch_id, lost), _reason(losses))
    batches.move_to(registry, batch.batch_id, "passed", None if may_hold else _reason([*verdicts, *losses]))
    return checked, False


def _reason(results: Iterable[Result]) -> str | None:
    return "; ".join(f"{each.rule}: {each.description}" for each in sorted(results) if each.failing) or None


def _hold(registry: Connection, run: Run, batch_id: int, reason: str | None) -> None:
    pending.withdraw_earlier(registry, batch_id)
    add_counts(registry, run, Counts(held=len(pending.reports_of(registry, batch_id))))
    batches.move_to(registry, batch_id, "held", reason)


def _publish(registry: Connection, run: Run, batch: Batch, extractor: Extractor, ready: Iterable[Extracted]) -> None:
    if batch.deletes:
        listed = [item.report_id for item in batches.wanted_by(registry, batch.batch_id)]
        gone = read_before(registry, listed, run.started_at)
        pending.withdraw(registry, gone)
        store(registry, run, extractor, gone=gone)
    else:
        pending.withdraw_earlier(registry, batch.batch_id)
        store(registry, run, extractor, read=pending.reports_of(registry, batch.batch_id), ready=ready)
    batches.move_to(registry, batch.batch_id, "published")


def store(
    registry: Connection, run: Run, extractor: Extractor, *,
    read: Sequence[Report] = (), gone: Collection[str] = (), ready: Iterable[Extracted] = (),
) -> None:  # fmt: skip
    """The caller holds the write lock. What is not `ready`, such as an exam that has since gained an addendum, is
    extracted and checked here."""
    run = _with_versions(run, extractor)
    made = {each.made_from: each.record for each in ready}

    def records_of(reports: Sequence[Report]) -> list[Record]:
        keys = [_made_from(run, report) for report in reports]
        lacking = {key: report for key, report in zip(keys, reports, strict=True) if key not in made}
        unchecked = [record for record, _ in start_extracting(extractor, list(lacking.values()))]
        fresh, results = check_rows(unchecked, [len(report.text) for report in lacking.values()])
        batches.save_results(registry, run.run_id, None, results)
        made.update(zip(lacking, fresh, strict=True))
        return [made[key] for key in keys]

    # A report that turns out to be unreadable, or of another exam, must not displace one that is not.
    refused: set[str] = set()
    changes = find_changes(registry, run, read, gone)
    while failed := {record.report_id for record in records_of(changes.on_trial) if record.status != "ok"}:
        refused |= failed
        changes = find_changes(registry, run, read, gone, refused)
    add_counts(registry, run, store_changes(registry, run, changes, records_of(changes.to_extract)))


def _with_versions(run: Run, extractor: Extractor) -> Run:
    """A model may be promoted between two steps. Each report names the one that really read it."""
    return replace(run, model_version=extractor.model_version, rules_version=extractor.rules_version)


def _made_from(run: Run, report: Report) -> str:
    return f"{content_hash(report)} {run.model_version} {run.rules_version}"
