"""Labels for the linker from accepted rows: small edits of a report's graph that bring its rows closer to them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from extractor.facts.assembly import assemble
from extractor.facts.linking.features import Inputs
from extractor.facts.terms import Term
from extractor.records.record import RECORD_PARTS
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Span, spans_overlap
from extractor.retraining.graph_edits import GraphEdits
from extractor.retraining.material import Accepted
from extractor.retraining.rehearsal import Dictation, Label, Rehearsal, Window, labels_of
from extractor.retraining.row_distance import AcceptedRows, Distance
from extractor.runtime.pipeline import Pipeline
from extractor.text.cleaning import Cleaned
from extractor.text.lexicon import Lexicon

_MOST_EDITS = 8  # of one report
_MOST_TRIALS = 600  # for one edit
_NEARLY = 1.5  # as log odds
_PLAINEST = ("statuses", "links", "same", "codes", "tags")


class RowLesson(NamedTuple):
    """Every answer without a label is unknown. A report that is read rightly has no label at all."""

    inputs: Inputs
    labels: Sequence[Label] = ()


def row_lessons(accepted: Iterable[Accepted], shipped: Pipeline) -> list[RowLesson]:
    rehearsal = Rehearsal()
    searches = (Search(each, rehearsal, shipped.lexicon(each.reading.language or "")) for each in accepted)
    return [lesson for search in searches for lesson in search.lessons()]


class Search:
    def __init__(self, accepted: Accepted, rehearsal: Rehearsal, lexicon: Lexicon) -> None:
        report, record = accepted.reading.report, accepted.record.model_copy(deep=True)
        cleaned = Cleaned(report.text)
        self._reading = accepted.reading.moved(cleaned.folded, cleaned.from_original)
        self._rehearsal, self._lexicon = rehearsal, lexicon
        for row in (row for part in RECORD_PARTS for row in getattr(record, part)):
            row.evidence = list(map(cleaned.from_original, row.evidence))
        self._accepted = AcceptedRows(record, report.indication, self.read(())[0])

    def read(self, dictation: Dictation) -> tuple[ReportFacts, list[Window]]:
        graph, windows = self._rehearsal.rehearse(self._reading, self._lexicon, dictation)
        return assemble(graph, screening=self._reading.report.indication == "screening"), windows

    def lessons(self) -> list[RowLesson]:
        """None where the rows differ and nothing in the graph explains why."""
        dictation = self.explain()
        facts, windows = self.read(dictation)
        lessons = [RowLesson(each.inputs, labels_of(dictation, number)) for number, each in enumerate(windows)]
        return [each for each in lessons if each.labels] if self._accepted.distance(facts).size else lessons

    def explain(self) -> Dictation:
        edits: list[Dictation] = []
        while len(edits) < _MOST_EDITS and (edit := self._best_edit(list(chain(*edits)))):
            edits.append(edit)
        # An edit that leaves its own row wrong has most likely helped by chance.
        facts, windows = self.read(list(chain(*edits)))
        wrong = list(chain(*self._accepted.distance(facts).disputed))
        kept = [each for edit in edits if not _within(_terms_of(edit, windows), wrong) for each in edit]
        before, after = (self._accepted.distance(self.read(each)[0]).size for each in ((), kept))
        return kept if after < before else []

    def _best_edit(self, dictation: Dictation) -> Dictation:
        """Of those that help most, the plainest."""
        facts, windows = self.read(dictation)
        distance = self._accepted.distance(facts)
        edits = sorted(self._edits(windows, distance), key=lambda edit: _oddness(edit, windows))
        best: Dictation = ()
        least = distance.size
        for edit in edits[:_MOST_TRIALS]:
            if not least:
                break
            if (size := self._accepted.distance(self.read([*dictation, *edit])[0]).size) < least:
                best, least = edit, size
        return best

    def _edits(self, windows: Sequence[Window], distance: Distance) -> Iterator[Dictation]:
        for number, window in enumerate(windows):
            disputed = [_within(window.terms, spans) for spans in distance.disputed]
            disputed += [[term for term in window.terms if term.tag == "Ca"]] * distance.invents_cancer
            edits = GraphEdits(window, self._rehearsal.settings, self._lexicon)
            for edit in edits.near(disputed, _within(window.terms, distance.unread)):
                yield [(number, label) for label in edit]


def _oddness(edit: Dictation, windows: Sequence[Window]) -> tuple[bool, int, float]:
    """What the linker nearly said comes first. The rest go by kind, so that like reports get like labels."""
    surprise = sum(windows[number].surprise(label) for number, label in edit)
    number, first = edit[0]
    is_call = first.output == "codes" and windows[number].terms[first.term].tag == "Ca"
    return surprise > _NEARLY, -1 if is_call else _PLAINEST.index(first.output), surprise


def _terms_of(edit: Dictation, windows: Sequence[Window]) -> Iterator[Term]:
    for number, label in edit:
        yield windows[number].terms[label.term]
        if label.output in ("links", "same"):
            yield windows[number].terms[label.column]


def _within(terms: Iterable[Term], spans: Sequence[Span]) -> list[Term]:
    return [term for term in terms if spans_overlap([term.span], spans)]
