"""The steps that take a batch from the source to the registry: extract, check, publish.

Each commits its result and does nothing a second time, so steps can be retried, and run in different processes.
"""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from sqlalchemy import Connection

from extractor.errors import CtregError
from extractor.quality.batch_rules import check_batch, measures_a_lesion, tally_of
from extractor.quality.row_rules import check_rows, quarantined
from extractor.record import Record
from extractor.registry import batches, pending
from extractor.registry.batches import Batch
from extractor.registry.changes import find_changes
from extractor.registry.connection import writing
from extractor.registry.pending import Extracted
from extractor.registry.runs import Counts, Run, add_counts
from extractor.registry.source_reports import read_before, read_source_reports
from extractor.registry.storing import store_changes
from extractor.source.database import SourceDatabase
from extractor.source.report import Report
from extractor.source.versions import content_hash

log = logging.getLogger(__name__)


class Extractor(Protocol):
    """What a job needs of `extractor.pipeline.Pipeline`."""

    @property
    def model_version(self) -> str: ...
    @property
    def rules_version(self) -> str: ...
    def extract(self, reports: Iterable[Report]) -> Iterator[Record]: ...


def extract(registry: Connection, run: Run, batch: Batch, source: SourceDatabase, extractor: Extractor) -> None:
    run = _with_versions(run, extractor)
    with writing(registry):
        if not batches.is_at(registry, batch.batch_id, "planned"):
            return
        wanted = batches.wanted_by(registry, batch.batch_id)
        # Fetched under the lock, so that of two reads the later one has the newer version.
        read = source.fetch([item for item in wanted if item.keys])
        aged_out = [item.report_id for item in wanted if not item.keys]
        read += read_source_reports(registry, "report_id", aged_out).values()
        missed = len(wanted) - len(read)
        if run.kind == "run":
            read = pending.without_held(registry, read)
        changes = find_changes(registry, run, read)
        waiting = read if changes.stale and run.redo != "changed" else changes.copies
        unchanged = {report.report_id for report in read} - {report.report_id for report in waiting}
        pending.withdraw(registry, unchanged)  # the registry has their newest version
        pending.put_reports(registry, batch.batch_id, waiting)
    # The slow part holds no lock, so that workers extract side by side.
    reports = changes.to_extract
    extracted = [_described(run, *pair) for pair in zip(reports, _records(extractor, reports), strict=True)]
    with writing(registry):
        if not batches.is_at(registry, batch.batch_id, "planned"):
            return
        add_counts(registry, run, Counts(unchanged=len(unchanged), missed=missed))
        if waiting:
            pending.put_records(registry, batch.batch_id, extracted)
            batches.move_to(registry, batch.batch_id, "extracted")
        else:
            batches.forget(registry, batch.batch_id)


def check(registry: Connection, run: Run, batch: Batch, *, may_hold: bool) -> None:
    with writing(registry):
        if not batches.is_at(registry, batch.batch_id, "extracted"):
            return
        extracted = pending.records_of(registry, batch.batch_id)
        records, results = check_rows([each.record for each in extracted], [each.text_length for each in extracted])
        checked = [each._replace(record=record) for each, record in zip(extracted, records, strict=True)]
        broken = (new for new, old in zip(checked, extracted, strict=True) if new.record is not old.record)
        pending.put_records(registry, batch.batch_id, broken)

        tally = tally_of(pending.outcomes(registry, checked))
        verdicts = check_batch(tally, batches.usual_tally(registry))
        batches.save_tally(registry, batch.batch_id, tally)
        batches.save_results(registry, run.run_id, batch.batch_id, [*results, *verdicts])
        reason = "; ".join(f"{each.rule}: {each.description}" for each in sorted(verdicts) if each.failing)
        if reason and may_hold:
            pending.withdraw_earlier(registry, batch.batch_id)
            add_counts(registry, run, Counts(held=len(pending.reports_of(registry, batch.batch_id))))
        batches.move_to(registry, batch.batch_id, "held" if reason and may_hold else "passed", reason or None)


def publish(
    registry: Connection, run: Run, batch: Batch, extractor: Extractor, status: batches.Status = "passed"
) -> None:
    with writing(registry):
        if not batches.is_at(registry, batch.batch_id, status):
            return
        if batch.deletes:
            listed = [item.report_id for item in batches.wanted_by(registry, batch.batch_id)]
            gone = read_before(registry, listed, run.started_at)
            pending.withdraw(registry, gone)
            store(registry, run, extractor, gone=gone)
        else:
            pending.withdraw_earlier(registry, batch.batch_id)
            read, ready = pending.reports_of(registry, batch.batch_id), pending.records_of(registry, batch.batch_id)
            store(registry, run, extractor, read=read, ready=ready)
        batches.move_to(registry, batch.batch_id, "published")


def store(
    registry: Connection, run: Run, extractor: Extractor, *,
    read: Sequence[Report] = (), gone: Collection[str] = (), ready: Iterable[Extracted] = (),
) -> None:  # fmt: skip
    """The caller holds the write lock. What is not `ready`, such as an exam that has since gained an addendum, is
    extracted and checked here."""
    run = _with_versions(run, extractor)
    changes = find_changes(registry, run, read, gone)
    made = {each.made_from: each.record for each in ready}
    records = {report.report_id: made.get(_made_from(run, report)) for report in changes.to_extract}
    lacking = [report for report in changes.to_extract if records[report.report_id] is None]
    fresh, results = check_rows(_records(extractor, lacking), [len(report.text) for report in lacking])
    batches.save_results(registry, run.run_id, None, results)
    add_counts(registry, run, store_changes(registry, run, changes, [*filter(None, records.values()), *fresh]))


def _with_versions(run: Run, extractor: Extractor) -> Run:
    """A model may be promoted between two steps. Each report names the one that really read it."""
    return replace(run, model_version=extractor.model_version, rules_version=extractor.rules_version)


def _made_from(run: Run, report: Report) -> str:
    return f"{content_hash(report)} {run.model_version} {run.rules_version}"


def _described(run: Run, report: Report, record: Record) -> Extracted:
    language = record.language if record.status == "ok" and not record.lesions else None
    measured = language is not None and measures_a_lesion(report.text, language)
    return Extracted(_made_from(run, report), len(report.text), measured, record)


def _records(extractor: Extractor, reports: Sequence[Report]) -> list[Record]:
    """Reports are tagged together, so when the extractor raises, halve them until the cause is found."""
    try:
        return list(extractor.extract(reports))
    except (CtregError, MemoryError):
        raise
    except Exception as error:
        kind = type(error).__name__  # its message might quote the report
    if len(reports) > 1:
        half = len(reports) // 2
        return [*_records(extractor, reports[:half]), *_records(extractor, reports[half:])]
    (report,) = reports
    log.error("Report %s raised %s", report.report_id, kind)
    return [quarantined(report.report_id, f"extraction_failed: the extractor raised {kind}")]
