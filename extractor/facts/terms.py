"""A sentence's entities as a row of terms, each knowing the words between it and the one before."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from extractor.facts.rows import Assertion, Span
from extractor.facts.tidying import tidy
from extractor.tagging.entities import Entity
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import Sentence

if TYPE_CHECKING:
    from extractor.facts.places import Place

ANATOMY = frozenset({"place", "organ", "pleura", "bronchus", "vessel", "vertebra"})
NOUNS = frozenset({"mass", "lymph", "opacity", "effusion", "paop", "finding"})
VERDICTS = frozenset({"malignancy", "metastasis", "benign"})
RELATIONS = frozenset({"invasion", "contact", "obstruction", "retraction"})
HEADS = NOUNS | VERDICTS | RELATIONS
HEDGES = frozenset({"probable", "possible"})
LISTING = frozenset({"and", "or", "comma"})

# How far each linking word sets two terms apart. A modifier goes to the head that is nearest by this measure.
_DISTANCE = {
    "but": 6.0, "comma": 4.0, "with": 3.0, "because": 3.0, "and": 2.0, "or": 2.0, "which": 2.0, "for": 1.0, "by": 1.0,
    "colon": 1.0, "close": 1.0, "from": 1.0, "verb": 0.5, "open": 0.3, "in": 0.2,
}  # fmt: skip
_IMPLIED = {"causing": "with", "against": "and"}
_LIST_DISTANCE = 0.6
_BRACKETED = re.compile(r"\([^()]*\)|\[[^][]*\]")


@dataclass(slots=True, eq=False)
class Term:
    kind: str
    start: int
    end: int
    text: str
    confidence: float
    codes: tuple[str, ...] = ()
    links: frozenset[str] = frozenset()  # the linking words before it
    gap: int = 0  # how many characters of other text stand before it
    sentence: int = 0  # where its sentence starts
    index: int = 0
    clause: int = 0
    at: float = 0.0
    # Set by scope: whether it is affirmed, and whether it belongs to this exam ("now"), to the "past", to a
    # "question" or "advice", or is "gone".
    assertion: Assertion = "present"
    time: str = "now"
    # Set on heads by attachment.
    aside: bool = False  # it is only a part of another thing, a likeness, or something that it is compared with
    places: list["Place"] = field(default_factory=list)
    modifiers: list["Term"] = field(default_factory=list)

    @property
    def span(self) -> Span:
        return self.start, self.end

    def shares_clause(self, other: "Term") -> bool:
        return self.sentence == other.sentence and self.clause == other.clause

    @property
    def holds(self) -> bool:
        return self.time == "now" and self.assertion != "absent"


@dataclass(slots=True, eq=False)
class Statement:
    sentence: Sentence
    text: str
    terms: list[Term]
    closing: frozenset[str]  # the linking words after the last term
    confidence: float
    places: list["Place"] = field(default_factory=list)
    unit: str | None = None  # of sizes that name none

    def clause(self, number: int) -> list[Term]:
        return [term for term in self.terms if term.clause == number]

    def links_between(self, first: Term, last: Term) -> set[str]:
        return set().union(*(term.links for term in self.terms[first.index + 1 : last.index + 1]))

    def evidence(self, *terms: Term) -> Span:
        """The clauses that hold the terms."""
        clauses = {term.clause for term in terms}
        inside = [term for term in self.terms if min(clauses) <= term.clause <= max(clauses)]
        return inside[0].start, inside[-1].end


def read_statement(
    sentence: Sentence, folded: str, entities: list[Entity], sureness: float, lexicon: Lexicon
) -> Statement:
    text = folded[sentence.start : sentence.end].replace("\n", " ")
    terms = [Term(kind, start, end, text[start:end], sure) for kind, start, end, sure in tidy(text, entities, lexicon)]
    previous_end, at, clause, clause_has_head = 0, 0.0, 0, False
    for index, term in enumerate(terms):
        term.links, distance, term.gap = _gap(text[previous_end : term.start], lexicon)
        listed = index and term.kind in ANATOMY and terms[index - 1].kind in ANATOMY and term.links & LISTING
        if listed and not term.links & {"but", "with", "verb", "which"} and term.gap < 16 and (
            "comma" not in term.links or lexicon.comma_lists or not clause_has_head
        ):  # fmt: skip
            distance = _LIST_DISTANCE
        elif index and term.links & {"comma", "but", "colon"}:
            clause, clause_has_head = clause + 1, False
        at += distance + (2.0 if term.kind in HEDGES else 0.01)
        term.sentence, term.index, term.at, term.clause = sentence.start, index, at, clause
        clause_has_head |= term.kind in HEADS or term.kind in ("normal", "size", "negation")
        term.codes = lexicon.codes(term.kind, term.text)
        previous_end = term.end
        term.start, term.end = term.start + sentence.start, term.end + sentence.start
    return Statement(sentence, text, terms, _gap(text[previous_end:], lexicon)[0], sureness)


@lru_cache(50_000)
def _gap(text: str, lexicon: Lexicon) -> tuple[frozenset[str], float, int]:
    denied = ["minus"] if text.lstrip().startswith("(-)") else []
    text = _BRACKETED.sub("", text)
    links = frozenset(denied + [code for code, _ in lexicon.scan("links", text)])
    links |= {implied for link, implied in _IMPLIED.items() if link in links}
    length = len(text.strip()) * (1 if lexicon.spaces else 3)
    return links, sum(_DISTANCE.get(link, 0.0) for link in links) + min(length, 60) / 50, length
