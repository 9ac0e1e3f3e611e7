"""A report's entities as one row of terms with no overlaps. The linker fills in what each means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from typing import Literal, NamedTuple

from extractor.records.rows import Assertion, Span
from extractor.resources import schema
from extractor.tagging.entities import Entity
from extractor.tagging.tags import label_of
from extractor.text.sentences import Sentence

Status = Literal["present", "probable", "possible", "absent", "past", "unasserted"]

HEADS = frozenset(schema("codes")["heads"])
THINGS = {"M": 1, "Op": 1, "Ly": 2}  # heads with one number may be mentions of one thing
VERDICTS = ("Ca", "Met", "Ben")
PLACES = ("L", "A", "Pl", "Br", "V", "VB")
ORGANS = ("A", "Pl", "VB")
SITES = ("pleura", "pericardium", "bone", "liver", "adrenal", "brain", "other")  # of a metastasis, besides the lung
MEASURES = ("S", "Old", "Me")
SURENESS: dict[str, int] = {"possible": 1, "probable": 2, "present": 3}

_UNSEEN_SAME = 0.25
_VALUE = r"\d+(?:[.,]\d+)?(?: ?(?:[cm]m|[厘毫]米|m(?![a-z])))?"
_MEASUREMENT = re.compile(rf"{_VALUE}(?:(?:\([^()\d]{{1,14}}\))?(?: ?[x×*~] ?|- ?| - ){_VALUE}){{0,3}}")
_WORD = re.compile(r"[a-z]+")

_Piece = tuple[int, int, str, float]  # start, end, tag and confidence


class Hesitation(NamedTuple):
    """The linker's chance that each of its decisions about a term is wrong."""

    tag: float = 0.0
    holds: float = 0.0
    hedge: float = 0.0  # whether it is only possible
    link: float = 0.0  # to its head, or to none
    rival: float = 0.0  # of a head: that another place, size or verdict is its own


@dataclass(slots=True, eq=False)
class Term:
    tag: str  # the labelling guide's; empty where the linker takes it for no entity
    start: int
    end: int
    text: str
    sentence: int  # its sentence's index
    confidence: float = 1.0
    codes: frozenset[str] = frozenset()
    status: Status = "present"
    targets: list["Term"] = field(default_factory=list)  # the heads that it is said of
    parts: list["Term"] = field(default_factory=list)  # what is said of it, in the report's order
    same: dict["Term", float] = field(default_factory=dict)  # earlier heads, with the chance that each is this thing
    window: int = 0  # which part of a long report it was linked in
    names_lung: bool = False  # of a cancer: its own words say so, and not only what it is said of
    odds: dict[str, float] = field(default_factory=dict)  # a head's chance of each code, where it is not negligible
    hesitation: Hesitation = Hesitation()  # noqa: RUF009

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def holds(self) -> bool:
        """Whether it is said of this exam, if only as a possibility."""
        return self.status in SURENESS

    @property
    def counts(self) -> bool:
        return self.status in ("present", "probable")

    @property
    def assertion(self) -> Assertion:
        return self.status if self.status in ("present", "probable", "possible") else "absent"

    def means(self, tag: str, *codes: str) -> bool:
        """Whether it has this tag and, if any codes are given, one of them."""
        return self.tag == tag and not (codes and self.codes.isdisjoint(codes))

    def chance_of_being(self, other: "Term") -> float:
        if self.window != other.window:  # the linker never saw the two together
            return _UNSEEN_SAME
        return max(self.same.get(other, 0.0), other.same.get(self, 0.0))

    def said(self, *tags: str) -> list["Term"]:
        """Its parts with these tags that hold."""
        return [part for part in self.parts if part.tag in tags and part.holds]


def surest(assertions: Iterable[Assertion | None]) -> Assertion | None:
    return max(filter(None, assertions), key=lambda each: SURENESS.get(each, 0), default=None)


@cache
def _tags() -> dict[str, str]:
    return {label_of(tag): tag for tag in schema("labels")["tags"]}


def terms_of(folded: str, sentences: Sequence[Sentence], entities: Iterable[Sequence[Entity]]) -> list[Term]:
    """Each sentence's entities have offsets into that sentence."""
    terms = []
    for number, (sentence, own) in enumerate(zip(sentences, entities, strict=True)):
        text, offset = folded[sentence.start : sentence.end], sentence.start
        terms += [
            Term(tag, offset + start, offset + end, text[start:end], number, confidence)
            for start, end, tag, confidence in _row(text, own)
        ]
    return terms


def _row(text: str, entities: Sequence[Entity]) -> list[_Piece]:
    """Where the tagger's heads or columns claim the same words, the surer entity stands."""
    pieces = [
        (*_whole(text, spans[0][0], spans[-1][1], tag), tag, confidence)
        for label, spans, confidence in entities
        if (tag := _tags().get(label)) and spans[0][0] < spans[-1][1]
    ]
    kept: list[_Piece] = []
    for piece in sorted(pieces, key=itemgetter(0, 1)):
        if kept and _opens(kept[-1], piece):
            piece = (kept[-1][1] + (text[kept[-1][1]] == " "), *piece[1:])
        elif kept and _closes(kept[-1], piece):
            kept[-1] = (kept[-1][0], piece[0] - (text[piece[0] - 1] == " "), *kept[-1][2:])
        while kept and piece[0] < kept[-1][1] and _outranks(piece, kept[-1]):
            kept.pop()
        if not kept or piece[0] >= kept[-1][1]:
            kept.append(piece)
    return kept


def _whole(text: str, start: int, end: int, tag: str) -> Span:
    """A term is whole words, or a whole measurement."""
    is_number = tag in MEASURES and any(map(str.isdigit, text[start:end]))
    if not is_number and not (text[start - 1 : start].islower() or text[end : end + 1].islower()):
        return start, end
    for found in (_MEASUREMENT if is_number else _WORD).finditer(text, max(0, start - 30), end + 30):
        is_item = text[start - 1 : start] in ("-", ",") and _WORD.match(text, max(0, found.start() - 1))  # "im45-12 mm"
        if found.start() < end and start < found.end() and not (is_number and is_item and found.start() < start):
            start, end = min(start, found.start()), max(end, found.end())
    return start, end


def _opens(adjective: _Piece, noun: _Piece) -> bool:
    """One head found a noun with its adjective, as in 微小结节, and the other head the adjective."""
    return adjective[0] == noun[0] and adjective[1] + 1 < noun[1] and _is_cut_off(adjective, noun)


def _closes(noun: _Piece, adjective: _Piece) -> bool:
    """The same the other way round, as in "adenopatías patológicas"."""
    return noun[0] + 1 < adjective[0] < noun[1] <= adjective[1] and _is_cut_off(adjective, noun)


def _is_cut_off(adjective: _Piece, noun: _Piece) -> bool:
    """A noun whose edge is in doubt gives up those words, and is not lost with them."""
    is_surer = adjective[2] in ("Deg", "Many", "Big") or _outranks(adjective, noun)
    return noun[2] in HEADS and adjective[2] != noun[2] and is_surer


def _outranks(piece: _Piece, other: _Piece) -> bool:
    (start, end, tag, confidence), (other_start, other_end, other_tag, other_confidence) = piece, other
    if "Me" in (tag, other_tag):  # a size's own dimensions
        return other_tag == "Me" and (tag in ("S", "Old") or confidence > other_confidence)
    return (confidence, end - start) > (other_confidence, other_end - other_start)
