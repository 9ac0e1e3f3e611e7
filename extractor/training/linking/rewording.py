"""The same report in other words: terms are swapped for others that play the same part, so every label holds."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from extractor.facts.terms import MEASURES, Term
from extractor.labelled.linked import LinkedReport
from extractor.text.edits import Edit, Edited

_KEPT = (*MEASURES, "Cat")  # their values bear on other terms' labels
_RATES = (0.15, 0.3, 0.5)


def _parts(report: LinkedReport) -> Iterator[tuple[Term, Hashable]]:
    for term, following in zip(report.terms, [*report.terms[1:], None], strict=False):
        closes = following is None or following.sentence != term.sentence  # as "is not seen" does, and "no" does not
        heads = tuple((each.tag, each.codes) for each in term.targets[:1]) if term.tag != "L" else bool(term.targets)
        if term.tag not in _KEPT and not any(map(str.isdigit, term.text)):
            yield term, (report.language, term.tag, term.codes, heads, closes and not term.codes, bool(term.parts))


class Rewording:
    def __init__(self, reports: Sequence[LinkedReport]) -> None:
        pools = defaultdict(list)
        for term, part in (each for report in reports for each in _parts(report)):
            pools[part].append(term.text)
        # Half of the draws are even among the wordings, so that rare ones come up.
        self._pools = {part: (texts, sorted(set(texts))) for part, texts in pools.items()}

    def reworded(self, report: LinkedReport) -> LinkedReport:
        """Its terms have their spans and tags alone."""
        rate = random.choice(_RATES)
        edited = Edited([
            Edit(term.start, term.end, random.choice(random.choice(self._pools[part])))
            for term, part in _parts(report)
            if part in self._pools and random.random() < rate
        ])  # fmt: skip
        folded = edited.of(report.folded)
        spans = [edited.after(term.span) for term in report.terms]
        terms = [
            Term(term.tag, start, end, folded[start:end], term.sentence)
            for term, (start, end) in zip(report.terms, spans, strict=True)
        ]
        edges = [edited.after((each.start, each.end)) for each in report.sentences]
        sentences = [
            each._replace(start=start, end=end) for each, (start, end) in zip(report.sentences, edges, strict=True)
        ]
        return report._replace(folded=folded, sentences=sentences, terms=terms)
