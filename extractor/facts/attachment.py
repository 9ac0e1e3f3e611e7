"""Give each place and modifier of a sentence to the head that it describes: the nearest that it suits."""

import math
from bisect import bisect_left

from extractor.facts.places import CENTRAL, Place
from extractor.facts.terms import HEADS, LISTING, NOUNS, RELATIONS, VERDICTS, Statement, Term
from extractor.text.lexicon import Lexicon

MODIFIERS = frozenset({
    "size", "prior_size", "measure", "measure_type", "solid_part", "density", "shape", "enhancement", "enlargement",
    "multiple", "largest", "another", "degree", "change", "relative", "earlier",
})  # fmt: skip
_QUANTIFIERS = frozenset({"multiple", "another", "degree", "change", "earlier"})
_NEIGHBOURS = ("diaphragm", "chest_wall", "pericardium")  # what happens to these is told of the tumour
FAR_ORGANS = ("liver", "adrenal", "brain", "kidney", "spleen", "pancreas", "thyroid", "other")
_REACH = 4  # heads considered on each side
_ACROSS_CLAUSES = 3.5

# What it costs a place to go to a head of each kind, over and above the distance.
_RELATION_COSTS = dict.fromkeys(RELATIONS, 0.0)
_COSTS: dict[str, dict[str, float]] = {
    "lung": {"mass": 0, "opacity": 0, "paop": 0, "finding": 0, "malignancy": 0.1, "metastasis": 0.1, "benign": 0.3,
             "normal": 0.2, "gone": 0.2, "lymph": 3, "effusion": 3, "invasion": 0.3, "contact": 0.3, "obstruction": 1.5},
    "station": {"lymph": -2.5, "mass": 0, "metastasis": 0.2, "malignancy": 0.5, "normal": 0.3, "finding": 0.5,
                "effusion": 0.5, "benign": 0.5, "opacity": 0.5, "invasion": 0.3, "contact": 0.3, "gone": 0.3},
    "central": {"lymph": -1.5, "mass": 0, "metastasis": 0.2, "malignancy": 0.2, "normal": 0, "finding": 0.1,
                "effusion": 1, "benign": 0.5, "opacity": 0.3, "paop": 0.5, "invasion": -0.2, "contact": -0.2},
    "pleura": {"effusion": -1, "mass": 0.1, "finding": 0, "metastasis": 0, "malignancy": 0.2, "normal": 0,
               "benign": 0.3, "opacity": 0.5, "invasion": -0.1, "contact": -0.1, "retraction": -1.5},
    "airway": {**_RELATION_COSTS, "obstruction": -1, "normal": -0.3, "mass": 0.5, "finding": 0.1, "malignancy": 0.5,
               "benign": 0.5, "opacity": 1, "lymph": 2},
    "vessel": {**_RELATION_COSTS, "normal": -0.3, "finding": 0, "mass": 1.5, "lymph": 1.5, "metastasis": 2},
    "organ": {**_RELATION_COSTS, "mass": 0, "finding": 0, "effusion": 0, "metastasis": 0.05, "malignancy": 0.05,
              "benign": 0.1, "normal": 0, "opacity": 0.1, "gone": 0.2, "lymph": 0.8},
    "side": {**dict.fromkeys(NOUNS | VERDICTS, 0.1), "effusion": -0.3, "normal": 0.2, "gone": 0.2, "retraction": 0.2},
}  # fmt: skip


def attach(statement: Statement, lexicon: Lexicon) -> tuple[list[Place], list[Term]]:
    """Returns the places and modifiers that no head of the sentence takes."""
    for term in statement.terms:
        if term.kind == "enlargement" and _is_of_organ(statement, term):
            term.kind = "finding"
    heads = [term for term in statement.terms if term.kind in HEADS or term.kind in ("normal", "gone")]
    heads = [head for head in heads if not _is_adjective(statement, head, lexicon)]
    indexes = [head.index for head in heads]
    loose_places = []
    for place in statement.places:
        assert place.first
        at = bisect_left(indexes, place.first.index)
        head = (
            None
            if _is_heading(statement, place, heads)
            else _head_of_place(statement, place, heads[max(0, at - _REACH) : at], heads[at : at + _REACH], lexicon)
        )
        (head.places if head else loose_places).append(place)
    things = [head for head in heads if head.kind in NOUNS | VERDICTS]
    for thing in things[1:]:
        thing.aside = thing.kind in ("mass", "lymph") and _is_aside(statement, thing)
    indexes = [thing.index for thing in things]
    subjects = {
        place.first.index for place in statement.places if place.first and _is_subject(place, loose_places, heads)
    }
    loose_modifiers = []
    for term in statement.terms:
        if term.kind in MODIFIERS:
            at = bisect_left(indexes, term.index)
            head = _head_of_modifier(
                statement, term, things[max(0, at - 3 * _REACH) : at], things[at : at + 2], lexicon
            )
            # "The aorta measures 4 cm": a structure that stands between takes the modifier for itself.
            since = head.index if head else -1
            if any(
                since < index < term.index and (head is None or statement.terms[index].clause == term.clause)
                for index in subjects
            ):
                continue
            (head.modifiers if head else loose_modifiers).append(term)
    return loose_places, loose_modifiers


def _is_of_organ(statement: Statement, enlargement: Term) -> bool:
    kinds = {term.kind for term in statement.clause(enlargement.clause)}
    return "organ" in kinds and not kinds & {"lymph", "mass"}


def _is_adjective(statement: Statement, term: Term, lexicon: Lexicon) -> bool:
    """In "metastatic nodules" the noun takes the place and the size."""
    if term.kind not in VERDICTS:
        return False
    step = 1 if lexicon.side_first else -1
    for index in range(term.index + step, term.index + 4 * step, step):
        if (
            not 0 <= index < len(statement.terms)
            or (between := statement.terms[max(index, index - step)]).links
            or between.gap > 3
        ):
            return False
        if statement.terms[index].kind in ("mass", "effusion") or (
            statement.terms[index].kind == "lymph" and lexicon.side_first
        ):
            return True
        if statement.terms[index].kind not in (
            "density",
            "shape",
            "degree",
            "multiple",
            *(() if lexicon.head_last else ("place", "pleura", "organ")),
        ):
            return False
    return False


def _is_aside(statement: Statement, head: Term) -> bool:
    clause = statement.clause(head.clause)
    lead = set().union(*(term.links for term in clause if term.index <= head.index))
    after = [term for term in clause if term.index > head.index]
    if (
        "against" in lead
        and "verb" not in lead
        and any(term.kind in ("contact", "change") or "fused" in term.codes for term in after)
    ):
        return True
    placed = any(
        place.kind in ("lung", "station", "pleura") and (place.side or place.kind != "lung") for place in head.places
    )
    followed = (bool(after) and after[0].kind in ("mass", "opacity")) or any(term.kind == "mass" for term in after[:3])
    return head.kind == "mass" and not placed and not followed and ("part" in head.codes or "like" in head.links)


def _is_heading(statement: Statement, place: Place, heads: list[Term]) -> bool:
    """ "Mediastinum:" only sets the scene for what follows."""
    assert place.first
    opening = statement.clause(0)
    labelled = len(opening) < len(statement.terms) and "colon" in statement.terms[len(opening)].links
    if not (labelled and place.first.clause == 0 and heads and heads[0].clause > 0):
        return False
    if place.name == "lungs":
        place.side = None
    return not place.level and not (place.kind == "station" and place.name not in CENTRAL)


def _is_subject(place: Place, loose: list[Place], heads: list[Term]) -> bool:
    foreign = place.kind in ("organ", "vessel", "pleura", "airway")
    return foreign and (any(each is place for each in loose) or any(
        head.kind == "normal" and any(each is place for each in head.places) for head in heads
    ))  # fmt: skip


def _head_of_place(
    statement: Statement, place: Place, before: list[Term], after: list[Term], lexicon: Lexicon
) -> Term | None:
    assert place.first and place.last
    costs = _COSTS["central" if place.name in CENTRAL and place.kind == "station" else place.kind]
    first, last = place.first, place.last
    opener = first
    while (
        opener.index
        and opener.at - statement.terms[opener.index - 1].at < 0.7
        and statement.terms[opener.index - 1].kind not in HEADS
        and "in" not in opener.links
    ):
        opener = statement.terms[opener.index - 1]
    introduced = "in" in opener.links or (opener.kind == "largest")
    clause = statement.clause(first.clause)
    headless = not any(term.kind in HEADS or term.kind in ("normal", "negation", "gone") for term in clause)
    head_before = bool(before) and before[-1].clause == first.clause
    best, least = None, math.inf
    for passed, head in enumerate(reversed(before)):
        cost = first.at - head.at + costs.get(head.kind, math.inf) + passed * 0.8
        if (
            head.kind != "metastasis"
            and place.kind in ("organ", "pleura")
            and first.links & LISTING
            and _follows_metastasis(before, head)
        ):
            continue
        if head.clause != first.clause:
            elaborates = (
                introduced
                or "colon" in clause[0].links
                or not lexicon.head_last
                or any(term.kind in ("size", "largest") for term in clause)
            )
            listing = head.kind in ("mass", "lymph", "metastasis", "effusion") or (
                head.kind in RELATIONS and place.kind != "lung" and not lexicon.head_last
            )
            if not (
                (elaborates and listing and head.assertion != "absent")
                or (listing and not lexicon.head_last and headless)
            ) or (place.kind == "vessel" and head.kind not in RELATIONS):
                continue
            if (
                place.kind in ("organ", "airway", "pleura")
                and head.kind not in RELATIONS
                and not (
                    introduced or head.kind == "metastasis" or any(each.kind == place.kind for each in head.places)
                )
            ):
                continue
            if (
                head.kind == "metastasis"
                and any(term.kind == "size" for term in clause)
                and place.kind == "organ"
                and not introduced
            ):
                continue
            if headless or (introduced and place.kind == "lung"):
                cost = min(cost, _ACROSS_CLAUSES + costs.get(head.kind, math.inf) + passed * 0.3)
        elif lexicon.head_last and not introduced and head.kind not in RELATIONS:
            cost += 0.3 if "open" in opener.links else 2.5
        if head.kind in ("normal", "gone") and "in" not in first.links and lexicon.side_first:
            cost += 0.5
        if cost < least:
            best, least = head, cost
    for passed, head in enumerate(after):
        cost = head.at - last.at + costs.get(head.kind, math.inf) + passed * 0.8
        if head.clause != last.clause:
            # Only a heading, an opening phrase or a string of adjectives reaches into a later clause.
            between = statement.terms[last.index + 1 : head.index]
            if lexicon.head_last or head_before or passed or any(term.kind == "normal" for term in between):
                continue
            if any(term.kind == "negation" and term.clause == last.clause for term in between) or place.kind in (
                "vessel",
                "airway",
            ):
                continue
            cost = max(cost, _ACROSS_CLAUSES + 1) + 3 * (head.kind not in NOUNS)
        if head.kind in RELATIONS and place.kind in ("lung", "side"):
            continue
        if not lexicon.head_last and head_before:
            cost += 1.5 if "in" in first.links or not lexicon.side_first else 0.0
            cost += 1.0 if head.kind in RELATIONS and introduced else 0.0
            cost += 2.0 if not lexicon.side_first else 0.0
        if lexicon.head_last and introduced and before:
            cost += 3.0
        if cost < least:
            best, least = head, cost
    return best


def _follows_metastasis(heads: list[Term], head: Term) -> bool:
    """In "metastases to nodes, liver and bone" the nodes are only the first item."""
    return head.kind == "lymph" and any(each.kind == "metastasis" and 0 < head.at - each.at < 1 for each in heads)


def is_minor(head: Term) -> bool:
    """A head that only describes the lesion before it, so that what follows goes past it."""
    if head.assertion == "absent" or head.kind == "paop" or head.aside:
        return True
    if (
        head.kind == "mass"
        and "vague" in head.codes
        and not head.places
        and any(term.kind == "shape" and "patchy" in term.codes for term in head.modifiers)
    ):
        return True
    if head.kind == "finding" and any(term.kind == "relative" and "adjacent" in term.codes for term in head.modifiers):
        return True
    if head.kind in ("mass", "opacity") and any(
        term.kind == "relative" and term.index < head.index and {"inside", "adjacent", "distal"} & set(term.codes)
        for term in head.modifiers
    ):
        return not any(place.kind != "side" for place in head.places)
    if head.kind in ("mass", "lymph"):
        return False
    return not any(
        (place.kind in ("lung", "organ", "station") and not (head.kind == "finding" and place.name in _NEIGHBOURS))
        or head.kind == "effusion"
        for place in head.places
    )


def _is_elsewhere(head: Term) -> bool:
    return any(place.kind == "organ" and place.name in FAR_ORGANS for place in head.places)


def _head_of_modifier(
    statement: Statement, term: Term, before: list[Term], after: list[Term], lexicon: Lexicon
) -> Term | None:
    left = before[-1] if before else None
    if (
        left
        and is_minor(left)
        and (
            left.clause != term.clause
            or (term.kind == "shape" and left.kind == "finding")
            or (left.kind in VERDICTS and term.kind != "multiple")
        )
    ):
        left = next(
            (head for head in reversed(before) if not is_minor(head) or _is_elsewhere(head)),
            left if left.holds and left.clause == term.clause else None,
        )
    right = after[0] if after else None
    if right is None:
        return left
    distance = right.at - term.at
    if left is None:
        listed = lexicon.comma_lists and right.kind in ("mass", "lymph", "opacity")
        return (
            right
            if (right.clause == term.clause and (distance < 2 or right.kind in NOUNS or right.places)) or listed
            else None
        )
    if "open" in statement.links_between(term, right) and term.kind not in _QUANTIFIERS:
        return left
    if left.kind not in ("mass", "lymph", "opacity") and right.kind in ("mass", "lymph") and distance < 0.3:
        return right
    if term.kind == "another" and distance < 8 and (right.clause == term.clause):
        return right
    if (
        right.kind not in ("mass", "lymph", "opacity")
        and term.kind in ("size", "shape", "solid_part", "largest", "prior_size", "measure_type")
        and distance > 0.1
    ):
        return left
    if not lexicon.side_first and term.kind not in _QUANTIFIERS and left.clause == term.clause:
        distance += 1.0
    if right.clause != term.clause and lexicon.comma_lists and _opens_noun_phrase(statement, term, left, right):
        return right
    return right if distance < min(term.at - left.at, 2.6) else left


def _opens_noun_phrase(statement: Statement, term: Term, left: Term, right: Term) -> bool:
    """ "…and a 9 mm, smooth, solid nodule": nothing but commas between the modifier and its noun."""
    between = statement.terms[term.index + 1 : right.index + 1]
    article = any("a" in each.links for each in statement.terms[left.index + 1 : term.index + 1])
    return article and all(not each.links - {"comma"} for each in between)
