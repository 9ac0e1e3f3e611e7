"""What the guidelines make of a report, as lines for a reader."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.guidelines.work_up import work_up
from extractor.records.guideline_results import Reason
from extractor.records.record import Record
from extractor.records.rows import Lesion, Span
from extractor.review.wording import (
    place_name,
    plain,
    why,
)


class Line(NamedTuple):
    """A row, or one reason for a stage or a category."""

    title: str
    details: str
    evidence: list[Span]
    part: str = ""
    values: dict[str, Any] | None = None
    corrected: bool = False
    confidence: float | None = None


class Verdict(NamedTuple):
    title: str
    details: str
    reasons: list[Line]
    notes: list[str]
    confidence: float | None = None


def headline(record: Record) -> str:
    if record.status != "ok":
        return "no facts"
    return "; ".join(f"{each.title} ({each.details})" for each in verdicts_of(record)) or "no stage or category"


def verdicts_of(record: Record) -> Iterator[Verdict]:
    if stage := record.stage:
        reasons = [_reason(getattr(stage, part), getattr(stage, f"{part}_reason")) for part in "tnm"]
        notes = [f"TNM {stage.edition}, provisional", *map(plain, stage.flags)]
        if "possible_upstage" in stage.flags:
            notes.append(f"at most {_tnm(stage.upper_bound)}, {stage.upper_bound.group or 'no group'}")
        if stage.stated:
            notes.append(f"the report states {_tnm(stage.stated)} {stage.stated.group or ''}".strip())
        title = f"Stage {stage.group}" if stage.group else "No stage group"
        yield Verdict(title, _tnm(stage), reasons, notes, stage.confidence)
    if screen := record.lung_rads:
        notes = [*_due(screen.follow_up_months), *map(plain, screen.flags)]
        if screen.derived_category not in (None, screen.category):
            notes.append(f"the findings give {screen.derived_category}")
        reason = Line(screen.category, "stated" if screen.source == "stated" else plain(screen.rule), screen.evidence)
        yield Verdict(f"Lung-RADS {screen.category}{'S' * bool(screen.s_modifier)}", screen.source, [reason], notes)
    if not record.stage and (due := work_up(record)):
        lines = [_work_up_of(None if at is None else record.lesions[at], reason) for at, reason in due.items()]
        yield Verdict("Work-up", "due now", lines, [])
    if advice := record.fleischner:
        risks = [Line("Low risk", advice.low_risk, advice.evidence), Line("High risk", advice.high_risk, [])]
        yield Verdict("Fleischner", plain(advice.rule), risks, [*map(plain, advice.risk_signs + advice.flags)])


def _reason(category: str, reason: Reason) -> Line:
    return Line(category, plain(reason.rule).replace("n2", "N2") + " (probable)" * reason.hedged, reason.evidence)


def _work_up_of(lesion: Lesion | None, reason: str) -> Line:
    return Line(place_name(lesion), why(reason), lesion.evidence) if lesion else Line("", why(reason), [])


def _tnm(stage: Any) -> str:
    return " ".join(filter(None, [stage.t, stage.n, stage.m]))


def _due(months: int | None) -> list[str]:
    return [f"next CT in {months} months"] if months else []
