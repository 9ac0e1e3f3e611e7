"""Stretches of a report between commas, for what the graph has no links for: advice, and the patient's past."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from extractor.facts.anatomy.worded import Where, worded_place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import Term

Places = Mapping[Term, list[Where]]

_COMMA = re.compile(r"(?<!\d),|,(?! ?\d)|;")


@dataclass(frozen=True, slots=True)
class Passage:
    graph: Graph
    start: int
    end: int

    @classmethod
    def of_sentence(cls, graph: Graph, number: int) -> "Passage":
        return cls(graph, graph.sentences[number].start, graph.sentences[number].end)

    @property
    def text(self) -> str:
        return self.graph.folded[self.start : self.end]

    @property
    def span(self) -> tuple[int, int]:
        """Without the spaces and stops at its ends."""
        start = self.end - len(self.text.lstrip(" ,;"))
        return start, max(start, self.start + len(self.text.rstrip(" ,;.。")))

    @property
    def terms(self) -> Sequence[Term]:
        terms = self.graph.terms
        first, last = (bisect_left(terms, at, key=lambda term: term.start) for at in (self.start, self.end))
        return terms[first:last]

    def has(self, table: str, code: str) -> bool:
        return bool(self.graph.lexicon.pattern(table, code).search(self.text))

    def split(self, at: re.Pattern[str] = _COMMA) -> list["Passage"]:
        cuts = [self.start, *(self.start + found.end() for found in at.finditer(self.text)), self.end]
        return [Passage(self.graph, start, end) for start, end in pairwise(cuts) if start < end]

    def around(self, term: Term) -> "Passage":
        return next(part for part in self.split() if term.start < part.end)

    def unlinked_place(self, near: Term) -> Where:
        """By the words for places that are said of nothing on this exam, and the name of any operation."""
        terms = [term for term in self.terms if (term.tag == "L" and not term.targets) or self.is_lung_operation(term)]
        sided = {term: side for term in terms if (side := worded_place([term], self.graph.lexicon).side)}
        if len(set(sided.values())) > 1:  # the others are of other things
            terms = [min(sided, key=lambda term: abs(term.start - near.start))]
        return worded_place(terms, self.graph.lexicon)

    def is_lung_operation(self, term: Term) -> bool:
        is_named = term.tag == "Gone" and self.graph.lexicon.pattern("gone", "lung").search(term.text)
        return bool(is_named) or term.means("Gone", "lung")


def lesion_places(lesions: list[Telling]) -> Places:
    """Where the lesions are that each term names, or is passed on."""
    places: dict[Term, list[Where]] = {}
    for lesion in lesions:
        for term in {*lesion.verdicts, *(each.head for each in lesion.tellings)}:
            places.setdefault(term, []).append(Where(lesion.side, lesion.lobe))
    return places
