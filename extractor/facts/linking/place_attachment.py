"""Which head each place of a sentence belongs to: the one that costs least, in distance and in fit."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from extractor.facts.anatomy.place_words import CENTRAL
from extractor.facts.terms import HEADS, LISTING, NOUNS, RELATIONS, VERDICTS, Place, Statement, Term, has
from extractor.text.lexicon import Lexicon

_REACH = 4  # heads considered on each side
_PASSING = 0.8  # for each nearer head that a place passes over
_ACROSS_CLAUSES = 3.5

# What it costs a place to go to a head of each kind, over and above the distance. A kind that is missing never fits.
_RELATED = dict.fromkeys(RELATIONS, 0.0)
_FIT: dict[str, dict[str, float]] = {
    "lung": {"mass": 0, "opacity": 0, "paop": 0, "finding": 0, "malignancy": 0.1, "metastasis": 0.1, "benign": 0.3,
             "normal": 0.2, "gone": 0.2, "lymph": 3, "effusion": 3, "invasion": 0.3, "contact": 0.3,
             "obstruction": 1.5},
    "station": {"lymph": -2.5, "mass": 0, "metastasis": 0.2, "malignancy": 0.5, "normal": 0.3, "finding": 0.5,
                "effusion": 0.5, "benign": 0.5, "opacity": 0.5, "invasion": 0.3, "contact": 0.3, "gone": 0.3},
    "central": {"lymph": -1.5, "mass": 0, "metastasis": 0.2, "malignancy": 0.2, "normal": 0, "finding": 0.1,
                "effusion": 1, "benign": 0.5, "opacity": 0.3, "paop": 0.5, "invasion": -0.2, "contact": -0.2},
    "pleura": {"effusion": -1, "mass": 0.1, "finding": 0, "metastasis": 0, "malignancy": 0.2, "normal": 0,
               "benign": 0.3, "opacity": 0.5, "invasion": -0.1, "contact": -0.1, "retraction": -1.5},
    "airway": {**_RELATED, "obstruction": -1, "normal": -0.3, "mass": 0.5, "finding": 0.1, "malignancy": 0.5,
               "benign": 0.5, "opacity": 1, "lymph": 2},
    "vessel": {**_RELATED, "normal": -0.3, "finding": 0, "mass": 1.5, "lymph": 1.5, "metastasis": 2},
    "organ": {**_RELATED, "mass": 0, "finding": 0, "effusion": 0, "metastasis": 0.05, "malignancy": 0.05,
              "benign": 0.1, "normal": 0, "opacity": 0.1, "gone": 0.2, "lymph": 0.8},
    "side": {**dict.fromkeys(NOUNS | VERDICTS, 0.1), "effusion": -0.3, "normal": 0.2, "gone": 0.2, "retraction": 0.2},
}  # fmt: skip


@dataclass(slots=True)
class _Phrase:
    """A place in its surroundings."""

    place: Place
    clause: list[Term]
    opener: Term  # the first term of its list
    before: list[Term]  # the heads before it

    @property
    def introduced(self) -> bool:
        """Whether "in" or "the largest" leads it."""
        return "in" in self.opener.links or self.opener.kind == "largest"

    @property
    def headless(self) -> bool:
        return not has(self.clause, *HEADS, "normal", "negation", "gone")

    @property
    def follows_head(self) -> bool:
        return bool(self.before) and self.before[-1].clause == self.place.first.clause


def attach_places(statement: Statement, heads: list[Term], lexicon: Lexicon) -> list[Place]:
    """Returns the places that no head takes."""
    if not heads:
        return list(statement.places)
    indexes = [head.index for head in heads]
    loose: list[Place] = []
    for place in statement.places:
        at = bisect_left(indexes, place.first.index)
        head = None
        if not _is_heading(statement, place, heads[0]):
            head = _best_head(statement, place, heads[max(0, at - _REACH) : at], heads[at : at + _REACH], lexicon)
        (head.places if head else loose).append(place)
    return loose


def _is_heading(statement: Statement, place: Place, first_head: Term) -> bool:
    """A label such as "Mediastinum:" only sets the scene for what follows."""
    if place.first.clause or not first_head.clause or "colon" not in statement.clause(1)[0].links:
        return False
    if place.side == "bilateral" and place.kind in ("lung", "airway"):
        place.side = None
    return not place.level and (place.kind != "station" or place.name in CENTRAL)


def _best_head(
    statement: Statement, place: Place, before: list[Term], after: list[Term], lexicon: Lexicon
) -> Term | None:
    opener = place.first
    while (previous := statement.previous(opener)).kind and previous.kind not in HEADS:
        if "in" in opener.links or opener.at - previous.at >= 0.7:
            break
        opener = previous
    phrase = _Phrase(place, statement.clause(place.first.clause), opener, before)
    fit = _FIT["central" if place.kind == "station" and place.name in CENTRAL else place.kind]
    best, least = None, math.inf
    for passed, head in enumerate(reversed(before)):
        if head.kind in fit and (cost := _cost_back(phrase, head, passed, lexicon) + fit[head.kind]) < least:
            best, least = head, cost
    for passed, head in enumerate(after):
        if head.kind in fit and (cost := _cost_ahead(statement, phrase, head, passed, fit[head.kind], lexicon)) < least:
            best, least = head, cost
    return best


def _cost_back(phrase: _Phrase, head: Term, passed: int, lexicon: Lexicon) -> float:
    place, term = phrase.place, phrase.place.first
    # In "metastases to nodes, liver and bone" the nodes are only the first item.
    listed = head.kind == "lymph" and place.kind in ("organ", "pleura") and term.links & LISTING
    if listed and any(each.kind == "metastasis" and 0 < head.at - each.at < 1 for each in phrase.before):
        return math.inf
    cost = term.at - head.at + passed * _PASSING
    if head.clause != term.clause:
        if not _elaborates(phrase, head, lexicon):
            return math.inf
        if phrase.headless or (phrase.introduced and place.kind == "lung"):
            cost = min(cost, _ACROSS_CLAUSES + passed * 0.3)
    elif lexicon.head_last and not phrase.introduced and head.kind not in RELATIONS:
        cost += 0.3 if "open" in phrase.opener.links else 2.5
    return cost + 0.5 * (head.kind in ("normal", "gone") and "in" not in term.links and lexicon.side_first)


def _elaborates(phrase: _Phrase, head: Term, lexicon: Lexicon) -> bool:
    """Whether a place can say more of a head in an earlier clause."""
    place, clause = phrase.place, phrase.clause
    if head.assertion == "absent" and (lexicon.head_last or not phrase.headless or "but" in clause[0].links):
        return False
    if head.assertion != "absent" and clause[0].kind == "negation" and "after" not in clause[0].codes:
        return False
    if head.kind == "metastasis" and not head.places and has(clause, "largest") and has(phrase.before, "mass"):
        return False
    if head.kind in RELATIONS:
        return place.kind != "lung" and not lexicon.head_last
    if head.kind not in ("mass", "lymph", "metastasis", "effusion"):
        return False
    describes = has(clause, "size", "largest") or (
        head.kind == "lymph" and phrase.headless and has(clause, "enlargement")
    )
    if lexicon.head_last and not (phrase.introduced or "colon" in clause[0].links or describes):
        return False
    if place.kind in ("organ", "airway", "pleura") and not phrase.introduced:
        measured_organ = place.kind == "organ" and has(clause, "size")
        return not measured_organ if head.kind == "metastasis" else has(head.places, place.kind)
    return place.kind != "vessel"


def _cost_ahead(statement: Statement, phrase: _Phrase, head: Term, passed: int, fit: float, lexicon: Lexicon) -> float:
    place = phrase.place
    if head.kind in RELATIONS and place.kind in ("lung", "side"):
        return math.inf
    cost = head.at - place.last.at + passed * _PASSING + fit
    if head.clause != place.last.clause:
        # Only a label, an opening phrase or a string of adjectives reaches into a later clause.
        if lexicon.head_last or passed or phrase.follows_head or place.kind in ("vessel", "airway"):
            return math.inf
        if has(statement.between(place.last, head), "normal") or has(statement.ahead(place.last), "negation"):
            return math.inf
        if head.assertion != "absent" and has(phrase.clause, "negation"):
            return math.inf
        cost = max(cost, _ACROSS_CLAUSES + 1) + 3 * (head.kind not in NOUNS)
    if lexicon.head_last:
        return cost + 3.0 * (phrase.introduced and bool(phrase.before))
    if phrase.follows_head:  # it more likely describes that one, above all where adjectives follow their noun
        cost += 3.5 if not lexicon.side_first else 1.5 if "in" in place.first.links else 0.0
        cost += 1.0 * (head.kind in RELATIONS and phrase.introduced)
    return cost
