"""Drawing an audit from a registry, and scoring what has been read of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection

from extractor.audit.estimates import Estimate
from extractor.audit.measures import Pair
from extractor.audit.plan import STRATA, forecast, reading_order
from extractor.audit.results import Rescored, Result, StratumCounts
from extractor.audit.scoring import Sample, score
from extractor.errors import InputError
from extractor.records.record import Record
from extractor.registry import audits
from extractor.registry.audits import Audit, Drawn
from extractor.registry.connection import writing
from extractor.registry.corrections import read_site_terms
from extractor.runtime.site import named_model, site_pipeline


class Draw(NamedTuple):
    audit_id: int | None  # None where it was only planned
    seed: int
    populations: dict[str, int]
    sampled: dict[str, int]
    forecast: dict[str, Estimate | None]


def draw(
    registry: Connection, size: int, by: str, seed: int | None = None, dates: audits.Dates = (None, None), *,
    only_plan: bool = False,
) -> Draw:  # fmt: skip
    with writing(registry):
        seed = audits.count_audits(registry) + 1 if seed is None else seed
        populations, shuffled = audits.shuffled_strata(registry, seed, size, dates)
        if not populations:
            raise InputError(f"The registry has no final exam to audit{' between those dates' * any(dates)}.")
        order = reading_order(populations, size)
        queues = {name: iter(report_ids) for name, report_ids in shuffled.items()}
        sample = [(next(queues[name]), name) for name in order]
        audit_id = None if only_plan else audits.add_audit(registry, seed, dates, populations, sample, by)
    sampled = {name: order.count(name) for name in STRATA if name in populations}
    return Draw(audit_id, seed, populations, sampled, forecast(populations, sampled))


def report(registry: Connection, audit_id: int | None = None) -> Result:
    """Of the latest audit by default. It is stored too, for the summary page."""
    with writing(registry):
        audit = audits.read_audit(registry, audit_id)
        result = _result(audit, audits.read_sample(registry, audit.audit_id))
        audits.store_result(registry, audit.audit_id, result.model_dump_json())
    return result


def rescore(registry: Connection, audit_id: int | None = None, model: str | None = None) -> Result:
    """Also scores a new reading, by a model's folder or version, or else by the model in use. It stores nothing."""
    with registry.begin():
        audit = audits.read_audit(registry, audit_id)
        # A registrar signed the text as it then was, so both scores leave out one that has changed.
        drawn = audits.read_sample(registry, audit.audit_id)
        drawn = [each._replace(has_left=True) if each.text_changed else each for each in drawn]
        reports = audits.read_reports(registry, [each.report_id for each in drawn if each.is_scored])
        terms = read_site_terms(registry, without=audits.corrections_made_for(registry, audit))
        with named_model(registry, model) as folder:
            pipeline = site_pipeline(registry, terms, folder)
    result = _result(audit, drawn)
    if result.scores:
        records = {record.report_id: record for record in pipeline.extract(reports)}
        result.rescored = _rescored(audit, drawn, records, f"{pipeline.model_version}/{pipeline.rules_version}")
    return result


def _counting(audit: Audit, drawn: Sequence[Drawn]) -> dict[str, list[Drawn]]:
    """Each stratum up to its first unread report. Only that is still a random sample, whatever was skipped."""
    return {
        name: list(takewhile(lambda each: each.is_scored or each.has_left, (d for d in drawn if d.stratum == name)))
        for name in STRATA
        if name in audit.populations
    }


def _samples(audit: Audit, drawn: Sequence[Drawn], records: Mapping[str, Record] | None = None) -> list[Sample]:
    samples = []
    for name, own in _counting(audit, drawn).items():
        readings = [(each.report_id, each.reading) for each in own if each.reading and each.is_scored]
        pairs = [Pair(records[key] if records else read.extracted, read.accepted) for key, read in readings]
        samples.append(Sample(audit.populations[name], pairs, len(own) - len(pairs)))
    return samples


def _result(audit: Audit, drawn: Sequence[Drawn]) -> Result:
    counting, sizes = _counting(audit, drawn), Counter(each.stratum for each in drawn)
    counted = [each for own in counting.values() for each in own if each.is_scored]
    strata = [
        StratumCounts(
            stratum=name, population=audit.populations[name], drawn=sizes[name],
            counted=sum(each.is_scored for each in own), left=sum(each.has_left for each in own),
        )
        for name, own in counting.items()
    ]  # fmt: skip
    versions = sorted({each.reading.version for each in counted if each.reading})
    has_all_strata = all(each.counted or each.left == each.drawn for each in strata)
    return Result(
        **{name: getattr(audit, name) for name in ("audit_id", "seed", "drawn_at", "first_date", "last_date")},
        strata=strata,
        unread=sum(not (each.is_scored or each.has_left) for each in drawn),
        waiting=sum(each.is_scored for each in drawn) - len(counted),
        reviewed_before=sum(each.reviewed_before for each in counted),
        scores=score(_samples(audit, drawn), versions) if counted and has_all_strata else None,
    )


def _rescored(audit: Audit, drawn: Sequence[Drawn], records: Mapping[str, Record], version: str) -> Rescored:
    before, after = _samples(audit, drawn), _samples(audit, drawn, records)
    was, now = ([pair.agrees_on("tnm") for each in samples for pair in each.pairs] for samples in (before, after))
    changes = Counter(zip(was, now, strict=True))
    return Rescored(
        **dict(score(after, [version])), stages_mended=changes[False, True], stages_broken=changes[True, False]
    )
