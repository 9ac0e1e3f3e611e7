"""Rules for each fact. One broken rule sends the whole report to quarantine."""

from collections.abc import Iterator, Mapping, Sequence

from extractor.guidelines.staging import stage_group
from extractor.quality.suites import Result, validate
from extractor.records.record import Record
from extractor.records.rows import Row


def check_rows(records: Sequence[Record], text_lengths: Sequence[int]) -> tuple[list[Record], list[Result]]:
    """The records, with a quarantined one in place of each that breaks a rule."""
    rows = [
        (place, row)
        for place, (record, length) in enumerate(zip(records, text_lengths, strict=True))
        for row in _measures(record, length)
    ]
    results = validate("rows", [row for _, row in rows])
    checked = list(records)
    for result in sorted(results):
        for place in {rows[failing][0] for failing in result.failing}:
            checked[place] = quarantined(records[place].report_id, f"{result.rule}: {result.description}")
    return checked, results


def quarantined(report_id: str, reason: str) -> Record:
    return Record(report_id=report_id, status="quarantined", reason=reason)


def _measures(record: Record, text_length: int) -> Iterator[Mapping[str, object]]:
    """The columns that `schemas/quality/rows.json` speaks of. A margin is negative for what is out of bounds."""
    for lesion in record.lesions:
        long_mm, short_mm = lesion.long_mm, lesion.short_mm
        yield {
            "lesion_long_mm": long_mm,
            "lesion_long_minus_short_mm": None if long_mm is None or short_mm is None else long_mm - short_mm,
            "lesion_side_and_lobe": lesion.lobe and f"{lesion.side} {lesion.lobe}",
        }
    yield from ({"node_short_mm": node.short_mm} for node in record.nodes)
    facts: list[Row | None] = [*record.lesions, *record.nodes, *record.findings, *record.invasions, *record.metastases]
    facts += [record.lung_rads, record.fleischner]
    for stage in filter(None, (record.stage, record.other_edition_stage)):
        facts += [stage.t_reason, stage.n_reason, stage.m_reason]
        primary = stage.primary
        yield {
            "stage_group": stage.group or "none",
            "stage_group_of_parts": stage_group(stage.edition, stage.t, stage.n, stage.m) or "none",
            "stage_primary_margin": None if primary is None else min(primary, len(record.lesions) - 1 - primary),
        }
    margins = [min(start, end - start, text_length - end) for fact in facts if fact for start, end in fact.evidence]
    if margins:
        yield {"evidence_margin": min(margins)}
