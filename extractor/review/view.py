"""A report laid out for a reader: its text in highlighted pieces, its stage with the reasons, and its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from extractor.records.record import Record
from extractor.records.rows import Model, Span
from extractor.records.sheet import Sheet, as_edited
from extractor.review.verdicts import Line, Verdict, headline, verdicts_of
from extractor.review.wording import (
    TAGS,
    WORDING,
    describe_row,
    reason_name,
    visible,
)
from extractor.source.report import Report
from extractor.source.settings import SourceSettings
from extractor.tagging.entities import Entity
from extractor.tagging.tags import tagged_spans

_QUOTE = 90  # characters


class Piece(NamedTuple):
    """A stretch of text with no edge of an entity or of evidence inside it."""

    start: int
    end: int
    text: str
    tag: str | None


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
    settled: set[str] = field(default_factory=set)  # reasons for review that corrections have dealt with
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
    def open_reasons(self) -> list[str]:
        return [code for code in self.record.review_reasons if code not in self.settled] if self.record else []

    @property
    def checks(self) -> list[Line]:
        doubtful = self.record.review_evidence if self.record else {}
        return [Line(reason_name(code), "", doubtful.get(code, [])) for code in self.open_reasons]

    @property
    def marks(self) -> list[tuple[int, int, str]]:
        return tagged_spans(self.entities)

    @property
    def pieces(self) -> list[Piece]:
        text, marks = visible(self.report.text), self.marks
        lines = [line for _, lines in self.groups for line in lines]
        lines += [line for verdict in self.verdicts for line in verdict.reasons] + self.checks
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
        return groups

    def _line(self, part: str, row: Model) -> Line:
        values = row.model_dump(mode="json")
        corrected = as_edited(row) not in map(as_edited, getattr(self.extracted, part, [row]))
        return Line(
            *describe_row(values), getattr(row, "evidence", []), part, values, corrected, values.get("confidence")
        )

    @property
    def verdicts(self) -> list[Verdict]:
        if self.record is None or self.record.status != "ok":
            return []
        verdicts = list(verdicts_of(self.record)) or [Verdict("No stage or category", "", [], [])]
        if self.extracted and (was := headline(self.extracted)) != headline(self.record):
            verdicts[0].notes.insert(0, f"the extractor gave {was}")
        return verdicts

    def quote(self, spans: Sequence[Span]) -> str:
        words = " … ".join(" ".join(visible(self.report.text[start:end]).split()) for start, end in spans)
        return words if len(words) <= _QUOTE else f"{words[: _QUOTE - 1]}…"


def family_of(tag: str) -> str:
    return str(TAGS[tag][0])


def view_of_record(report: Report, entities: Iterable[Entity], record: Record) -> View:
    notices = [f"In quarantine: {record.reason}."] if record.reason else []
    return View(report, list(entities), record, notices=notices)
