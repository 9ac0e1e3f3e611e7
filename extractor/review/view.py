"""A report laid out for a reader: its text in highlighted pieces, its stage with the reasons, and its rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from extractor.guidelines.work_up import work_up
from extractor.records.guideline_results import Reason
from extractor.records.record import Record
from extractor.records.rows import Fact, Lesion, Model, Span
from extractor.records.sheet import Sheet
from extractor.review.consequences import grounds_without_tumour
from extractor.review.wording import (
    TAGS,
    WORDING,
    describe_course,
    describe_row,
    describe_step,
    place_name,
    plain,
    reason_name,
    signature,
    visible,
    why,
)
from extractor.source.report import Report
from extractor.source.settings import SourceSettings
from extractor.tagging.entities import Entity
from extractor.tagging.tags import tagged_spans

if TYPE_CHECKING:
    from extractor.review.case import Case

_QUOTE = 90  # characters


class Piece(NamedTuple):
    """A stretch of text with no edge of an entity or of evidence inside it."""

    start: int
    end: int
    text: str
    tag: str | None


class Line(NamedTuple):
    """A row, or one reason for a stage or a category."""

    title: str
    details: str
    evidence: list[Span]
    part: str = ""
    values: dict[str, Any] | None = None
    corrected: bool = False


class Verdict(NamedTuple):
    title: str
    details: str
    reasons: list[Line]
    notes: list[str]


class Past(NamedTuple):
    """A registrar's step."""

    what: str
    signed: str
    is_current: bool  # on this text
    undone: str  # by whom and when


@dataclass
class View:
    report: Report
    entities: list[Entity]
    record: Record | None  # None for a report that is set aside
    sheet: Sheet | None = None  # in place of the record's rows
    extracted: Record | None = None  # the extractor's own, where a registrar's facts are shown
    status: str = ""
    notices: list[str] = field(default_factory=list)
    history: list[Past] = field(default_factory=list)

    @property
    def about(self) -> list[str]:
        report, record = self.report, self.record
        patient = report.patient_id and f"patient {report.patient_id}"
        facts = [patient, report.exam_date, record and record.language, record and record.indication]
        return [visible(str(each)) for each in facts if each]

    @property
    def is_preliminary(self) -> bool:
        """A file's report still has its source's word for that."""
        return SourceSettings().status_by_word().get(self.report.report_status or "") == "preliminary"

    @property
    def reasons(self) -> list[str]:
        return [reason_name(code) for code in self.record.review_reasons] if self.record else []

    @property
    def marks(self) -> list[tuple[int, int, str]]:
        return tagged_spans(self.entities)

    @property
    def pieces(self) -> list[Piece]:
        text, marks = visible(self.report.text), self.marks
        lines = [line for _, lines in self.groups for line in lines]
        lines += [line for verdict in self.verdicts for line in verdict.reasons]
        edges = {0, len(text), *(edge for mark in marks for edge in mark[:2])}
        edges |= {edge for line in lines for span in line.evidence for edge in span}
        tags: list[str | None] = [None] * (len(text) + 1)
        for start, end, tag in sorted(marks, key=lambda mark: mark[0] - mark[1]):  # an inner entity shows on top
            tags[start:end] = [tag] * (end - start)
        return [Piece(start, end, text[start:end], tags[start]) for start, end in pairwise(sorted(edges))]

    @property
    def groups(self) -> list[tuple[str, list[Line]]]:
        groups = []
        for part, names in WORDING["parts"].items():
            if rows := getattr(self.sheet or self.record, part, None):
                groups.append((names["heading"], [self._line(part, row) for row in rows]))
        for part, heading in WORDING["course"].items():
            if rows := getattr(self.record, part, None):
                groups.append((heading, [Line(describe_course(row), "", row.evidence) for row in rows]))
        return groups

    def _line(self, part: str, row: Model) -> Line:
        values = row.model_dump(mode="json")
        corrected = _unrated(row) not in map(_unrated, getattr(self.extracted, part, [row]))
        return Line(*describe_row(values), getattr(row, "evidence", []), part, values, corrected)

    @property
    def verdicts(self) -> list[Verdict]:
        if self.record is None or self.record.status != "ok":
            return []
        verdicts = list(_verdicts(self.record)) or [Verdict("No stage or category", "", [], [])]
        if self.extracted and (was := headline(self.extracted)) != headline(self.record):
            verdicts[0].notes.insert(0, f"the extractor gave {was}")
        return verdicts

    def quote(self, spans: Sequence[Span]) -> str:
        words = " … ".join(" ".join(visible(self.report.text[start:end]).split()) for start, end in spans)
        return words if len(words) <= _QUOTE else f"{words[: _QUOTE - 1]}…"


def _unrated(row: Model) -> Model:
    return row.rated(None) if isinstance(row, Fact) else row


def family_of(tag: str) -> str:
    return str(TAGS[tag][0])


def headline(record: Record) -> str:
    if record.status != "ok":
        return "no facts"
    return "; ".join(f"{each.title} ({each.details})" for each in _verdicts(record)) or "no stage or category"


def _verdicts(record: Record) -> Iterator[Verdict]:
    if stage := record.stage:
        reasons = [_reason(getattr(stage, part), getattr(stage, f"{part}_reason")) for part in "tnm"]
        notes = [f"TNM {stage.edition}, provisional", *map(plain, stage.flags)]
        if "possible_upstage" in stage.flags:
            notes.append(f"at most {_tnm(stage.upper_bound)}, {stage.upper_bound.group or 'no group'}")
        if stage.stated:
            notes.append(f"the report states {_tnm(stage.stated)} {stage.stated.group or ''}".strip())
        yield Verdict(f"Stage {stage.group}" if stage.group else "No stage group", _tnm(stage), reasons, notes)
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


def view_of_record(report: Report, entities: Iterable[Entity], record: Record) -> View:
    notices = [f"In quarantine: {record.reason}."] if record.reason else []
    return View(report, list(entities), record, notices=notices)


def view_of_case(case: "Case", *, editable: bool) -> View:
    """As the registry holds it or, for editing, with all that the stage is derived from."""
    standing, stored = case.standing, case.standing.record
    report = replace(standing.report, text=case.tagging.text)
    view = (
        view_of_record(report, case.tagging.entities, stored) if stored else View(report, case.tagging.entities, None)
    )
    if standing.sheet and standing.reviewed_at:
        view.extracted = standing.extracted
        done = "Accepted" if standing.accepted else "Corrected"
        view.status = f"{done} by {signature(standing.reviewed_by, standing.reviewed_at)}"
    view.history = [
        Past(
            visible(describe_step(step)),
            signature(step.made_by, step.made_at),
            step.is_current,
            signature(step.undone_by, step.undone_at) if step.undone_at else "",
        )
        for step in reversed(case.history)
    ]
    if stored is None or (editable and case.obstacle):
        view.notices = [case.obstacle or ""]
    elif editable:
        view.sheet = case.sheet.rated(1) if standing.accepted else case.rated(case.sheet)
        doubts = {"review_reasons": stored.review_reasons, "review_evidence": stored.review_evidence}
        view.record = case.record_of(view.sheet).at_risk(stored.risk).model_copy(update=doubts)
        if stored.status != "ok":
            view.notices.append("These rows are not in the registry. Changing or accepting them admits the report.")
        elif headline(stored) != headline(view.record):
            view.notices.append(f"The registry holds {headline(stored)}, from an earlier model or rules.")
        if standing.sheet and (grounds := grounds_without_tumour(view.record, case.sheet)) is not None:
            because = " and ".join(WORDING["grounds"][each] for each in grounds or ["staging"])
            view.notices.append(WORDING["grounds"]["notice"].format(because=because))
    return view
