"""A sentence's entities as a row of terms, each knowing the words between it and the one before."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from extractor.facts.tidying import tidy
from extractor.records.rows import Assertion, Span
from extractor.resources import schema
from extractor.tagging.entities import Tagged
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import Sentence

ANATOMY = frozenset({"place", "organ", "pleura", "bronchus", "vessel", "vertebra"})
NOUNS = frozenset({"mass", "lymph", "opacity", "effusion", "paop", "finding"})
VERDICTS = frozenset({"malignancy", "metastasis", "benign"})
RELATIONS = frozenset({"invasion", "contact", "obstruction", "retraction"})
HEADS = NOUNS | VERDICTS | RELATIONS
HEDGES = frozenset({"probable", "possible"})
LISTING = frozenset({"and", "or", "comma"})
NEAR = 16  # characters of other text between two terms of one phrase

Time = Literal["now", "past", "gone", "question", "advice"]

# How far each linking word sets two terms apart. A modifier goes to the head that is nearest by this measure.
_DISTANCE = {
    "but": 6.0, "comma": 4.0, "with": 3.0, "because": 3.0, "and": 2.0, "or": 2.0, "which": 2.0, "for": 1.0, "by": 1.0,
    "colon": 1.0, "close": 1.0, "from": 1.0, "verb": 0.5, "open": 0.3, "in": 0.2,
}  # fmt: skip
_LIST_DISTANCE = 0.6
_HEDGE_DISTANCE = 2.0
_CLAUSE_ENDS = frozenset({"comma", "but", "colon"})
_COMMA = frozenset({"comma"})
_IMPLIED = {"causing": "with", "against": "and"}
_BRACKETED = re.compile(r"\([^()]*\)|\[[^][]*\]")
_LOBES, _REGIONS = schema("anatomy")["lobes"], schema("anatomy")["regions"]


@dataclass(slots=True, eq=False)
class Term:
    kind: str
    start: int
    end: int
    places: list["Place"]  # of a head
    modifiers: list["Term"]  # of a head
    text: str = ""
    confidence: float = 1.0
    codes: tuple[str, ...] = ()
    links: frozenset[str] = frozenset()  # the linking words before it
    gap: int = 0  # how many characters of other text stand before it
    sentence: int = 0  # where its sentence starts
    index: int = 0
    clause: int = 0
    at: float = 0.0  # its position, by the measure of linking words
    assertion: Assertion = "present"
    time: Time = "now"
    aside: bool = False  # a head that is only a part of another thing, a likeness, or what a thing is compared with

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def holds(self) -> bool:
        return self.time == "now" and self.assertion != "absent"

    def means(self, kind: str, *codes: str) -> bool:
        """Whether it is of this kind and, if any codes are given, has one of them."""
        return self.kind == kind and not (codes and set(codes).isdisjoint(self.codes))

    def shares_clause(self, other: "Term") -> bool:
        return self.sentence == other.sentence and self.clause == other.clause


NOTHING = Term("", 0, 0, [], [], clause=-1, index=-1)  # what lies past either end of a sentence


@dataclass(slots=True, eq=False)
class Place:
    kind: str  # lung, station, side, pleura, airway, vessel or organ
    name: str = ""
    side: str | None = None
    level: str | None = None
    segment: str | None = None
    station: str | None = None
    count: int = 0  # how many bones it names; 0 where it does not tell
    first: Term = NOTHING
    last: Term = NOTHING

    @property
    def lobe(self) -> str | None:
        lobe: str | None = _LOBES.get(f"{self.side} {self.level}")
        return lobe

    def copy(self, first: Term, last: Term) -> "Place":
        return Place(self.kind, self.name, self.side, self.level, self.segment, self.station, self.count, first, last)

    @property
    def region(self) -> str:
        return str(_REGIONS[self.name])

    @property
    def start(self) -> int:
        return self.first.start


def has(items: Iterable[Term | Place], *kinds: str) -> bool:
    for item in items:  # noqa: SIM110 (a third of the time of `any`, in the linker's commonest call)
        if item.kind in kinds:
            return True
    return False


def has_side(places: Iterable[Place]) -> bool:
    return any(place.side for place in places)


@dataclass(slots=True, eq=False)
class Statement:
    sentence: Sentence
    text: str
    terms: list[Term]
    clauses: list[list[Term]]
    closing: frozenset[str]  # the linking words after the last term
    kinds: set[str]  # every kind that a term of it has or had, so that a step with nothing to do can return at once
    places: list[Place] = field(default_factory=list)
    unit: str | None = None  # of sizes that name none

    def recast(self, term: Term, kind: str) -> None:
        term.kind = kind
        self.kinds.add(kind)

    def clause(self, number: int) -> list[Term]:
        return self.clauses[number] if 0 <= number < len(self.clauses) else []

    def ahead(self, term: Term) -> list[Term]:
        """The rest of the term's clause."""
        clause = self.clause(term.clause)
        return clause[max(0, term.index + 1 - clause[0].index) :] if clause else []

    def behind(self, term: Term) -> list[Term]:
        clause = self.clause(term.clause)
        return clause[: max(0, term.index - clause[0].index)] if clause else []

    def next(self, term: Term) -> Term:
        return self.terms[term.index + 1] if term.index + 1 < len(self.terms) else NOTHING

    def previous(self, term: Term) -> Term:
        return self.terms[term.index - 1] if 0 < term.index <= len(self.terms) else NOTHING

    def between(self, first: Term, last: Term) -> list[Term]:
        return self.terms[first.index + 1 : last.index]

    def links_between(self, first: Term, last: Term) -> set[str]:
        return {link for term in self.terms[first.index + 1 : last.index + 1] for link in term.links}

    def links_after(self, term: Term) -> frozenset[str]:
        return self.closing if term is self.terms[-1] else self.next(term).links

    def evidence(self, *terms: Term) -> Span:
        """The clauses that hold the terms."""
        numbers = sorted([term.clause for term in terms])
        return self.clauses[numbers[0]][0].start, self.clauses[numbers[-1]][-1].end


def read_statement(sentence: Sentence, folded: str, tagged: Tagged, lexicon: Lexicon) -> Statement:
    offset = sentence.start
    text = folded[offset : sentence.end].replace("\n", " ")
    terms: list[Term] = []
    clauses: list[list[Term]] = []
    kinds = set()
    read, at, in_brackets = 0, 0.0, False
    for start, end, kind, confidence in tidy(text, tagged.entities, lexicon):
        words = text[start:end]
        links, distance, gap = _gap(text[read:start], lexicon)
        one_aside = in_brackets and kind == "measure_type" and links == _COMMA  # "(short axis 13 mm, SUVmax 7)"
        in_brackets = "open" in links or (in_brackets and "close" not in links)
        term = Term(
            kind, offset + start, offset + end, [], [], words, confidence, lexicon.codes(kind, words), links, gap
        )
        if one_aside or (kind in ANATOMY and links and terms and _continues_list(term, clauses[-1], lexicon)):
            distance = _LIST_DISTANCE
        elif not (terms and links.isdisjoint(_CLAUSE_ENDS)):
            clauses.append([])
        at += distance + (_HEDGE_DISTANCE if kind in HEDGES else 0.01)
        term.sentence, term.index, term.clause, term.at = offset, len(terms), len(clauses) - 1, at
        terms.append(term)
        clauses[-1].append(term)
        kinds.add(kind)
        read = end
    return Statement(sentence, text, terms, clauses, _gap(text[read:], lexicon)[0], kinds)


def _continues_list(term: Term, clause: list[Term], lexicon: Lexicon) -> bool:
    """A comma between two places ends no clause. In Chinese it does, once the clause has said something."""
    if clause[-1].kind not in ANATOMY or term.gap >= NEAR:
        return False
    if not term.links & LISTING or term.links & {"but", "with", "verb", "which"}:
        return False
    return "comma" not in term.links or lexicon.comma_lists or not has(clause, *HEADS, "normal", "size", "negation")


@lru_cache(50_000)
def _gap(text: str, lexicon: Lexicon) -> tuple[frozenset[str], float, int]:
    """The linking words in the text between two terms, how far they set the terms apart, and its length."""
    links = {"minus"} if text.lstrip().startswith("(-)") else set()
    text = _BRACKETED.sub("", text)
    links.update(code for code, _ in lexicon.scan("links", text))
    links.update([implied for link, implied in _IMPLIED.items() if link in links])
    length = len(text.strip()) * (1 if lexicon.spaces else 3)
    return frozenset(links), sum(_DISTANCE.get(link, 0.0) for link in sorted(links)) + min(length, 60) / 50, length
