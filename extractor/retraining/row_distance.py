"""How far the rows that a graph gives are from those that a registrar accepted, and at which words."""

from typing import Any, NamedTuple

from extractor.guidelines.primary import infer_indication, primaries
from extractor.records.record import RECORD_PARTS, Record
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Span
from extractor.review.editing import paired_rows

# Others, such as a segment or a trait, are often left as they were when these are corrected.
_FIELDS = frozenset({
    "side", "lobe", "long_mm", "short_mm", "density", "suspicion", "suspicion_assertion", "assertion", "metastatic",
})  # fmt: skip
_ROW = len(_FIELDS)  # so that losing a row never beats keeping it with wrong fields


class Distance(NamedTuple):
    size: int
    disputed: list[list[Span]]  # the evidence of each row that differs
    unread: list[Span]  # that of the accepted rows that the graph lacks
    invents_cancer: bool


class AcceptedRows:
    def __init__(self, record: Record, indication: str | None, first_read: ReportFacts) -> None:
        """`indication` is the source's. The record's evidence is in the same text as that of the facts."""
        self._indication, self._is_staged = indication, record.stage is not None
        self._rows: dict[str, list[Any]] = {
            part: [row.rated(None) for row in getattr(record, part) if getattr(row, "assertion", None) != "absent"]
            for part in RECORD_PARTS
        }
        self._added = {id(row) for read, row in self._pairs(first_read) if read is None}

    def distance(self, facts: ReportFacts) -> Distance:
        size, disputed, unread = 0, list[list[Span]](), list[Span]()
        for read, row in self._pairs(facts):
            if differences := self._differences(read, row) if read and row else _ROW:
                size += differences
                disputed += [[span for each in filter(None, (read, row)) for span in each.evidence]]
                unread += [] if read else row.evidence
        # A stage that only the registrar gives may rest on what they know from elsewhere, so it is not asked for.
        invents = not self._is_staged and primaries(facts, self._indication or infer_indication(facts)) is not None
        return Distance(size + invents, disputed, unread, invents)

    def _pairs(self, facts: ReportFacts) -> list[tuple[Any, Any]]:
        read = {part: [row.rated(None) for row in getattr(facts, part)] for part in self._rows}
        return [pair for part, rows in self._rows.items() for pair in paired_rows(part, read[part], rows)]

    def _differences(self, read: Any, row: Any) -> int:
        """A field that is left blank in an added row says nothing."""
        given = [name for name, value in row if name in _FIELDS and (value is not None or id(row) not in self._added)]
        return sum(getattr(read, name) != getattr(row, name) for name in given)
