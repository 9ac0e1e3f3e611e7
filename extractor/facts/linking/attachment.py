"""Give each place and modifier of a sentence to the head that it describes."""

from bisect import bisect_left
from itertools import pairwise

from extractor.facts.linking.place_attachment import attach_places
from extractor.facts.terms import HEADS, HEDGES, NOUNS, VERDICTS, Place, Statement, Term, has
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_ORGANS = schema("anatomy")["organs"]
_QUANTIFIERS = frozenset({"multiple", "another", "degree", "change", "earlier"})
_DIMENSIONS = frozenset({"size", "prior_size", "measure_type", "solid_part", "shape", "largest"})
_MODIFIERS = _QUANTIFIERS | _DIMENSIONS | {"measure", "density", "enhancement", "enlargement", "relative"}
_THINGS = NOUNS | VERDICTS
_PLACEABLE = HEADS | {"normal", "gone"}
_MEASURABLE = ("mass", "lymph", "opacity")
_REACH = 12  # heads that a modifier may pass on its way back
_FARTHEST_BACK = 2.6  # a description runs on for many clauses, so distance to the head before stops counting here


def attach(statement: Statement, lexicon: Lexicon) -> tuple[list[Place], list[Term]]:
    """Returns the places and modifiers that no head of the sentence takes."""
    if "enlargement" in statement.kinds:
        _name_enlarged_organs(statement)
    heads = [
        term
        for term in statement.terms
        if term.kind in _PLACEABLE and not (term.kind in VERDICTS and _is_adjective(statement, term, lexicon))
    ]
    loose_places = attach_places(statement, heads, lexicon)
    things = [head for head in heads if head.kind in _THINGS]
    for thing in things[1:]:
        thing.aside = thing.kind in ("mass", "lymph") and _is_aside(statement, thing)
    if statement.kinds.isdisjoint(_MODIFIERS):
        return loose_places, []
    # In "the aorta measures 4 cm" a structure with no finding takes the modifier for itself.
    unremarked = loose_places + [place for head in heads if head.kind == "normal" for place in head.places]
    structures = [place.first for place in unremarked if place.kind in ("organ", "vessel", "pleura", "airway")]
    indexes = [thing.index for thing in things]
    loose_modifiers: list[Term] = []
    for term in statement.terms:
        if term.kind in _MODIFIERS:
            at = bisect_left(indexes, term.index)
            left = _head_before(term, things[max(0, at - _REACH) : at])
            head = _nearer(statement, term, left, things[at], lexicon) if at < len(things) else left
            if term.means("enlargement", "fused"):  # it is nodes that fuse, with each other or with the mass
                head = next((each for each in statement.clause(term.clause) if each.kind == "lymph"), head)
            if head is left and term.kind == "multiple" and _counts_signs(statement, term):
                continue  # many spicules are not many nodules
            if not head and _leads_structure(statement, term):
                continue
            if not (structures and _is_of_structure(term, head, structures)):
                (head.modifiers if head else loose_modifiers).append(term)
    if "size" in statement.kinds:
        _share_sizes([thing for thing in things if thing.kind == "mass" and not thing.aside])
    if "enlargement" in statement.kinds:
        _share_enlargement(statement, things)
    return loose_places, loose_modifiers


def _share_enlargement(statement: Statement, things: list[Term]) -> None:
    """In "hilar nodes and subcarinal nodes are enlarged" the last word serves both."""
    for second, first in pairwise(things[::-1]):
        listed = first.kind == second.kind == "lymph" and statement.links_between(first, second) == {"and"}
        if listed and first.holds and not first.modifiers:
            first.modifiers += [each for each in second.modifiers if each.kind == "enlargement" and each.at > second.at]


def _name_enlarged_organs(statement: Statement) -> None:
    """An enlarged organ is a finding of its own."""
    for term in statement.terms:
        if term.kind == "enlargement":
            clause = statement.clauses[term.clause]
            if has(clause, "organ") and not has(clause, "lymph", "mass"):
                statement.recast(term, "finding")


def _is_of_structure(term: Term, head: Term | None, structures: list[Term]) -> bool:
    between = [each for each in structures if (head.index if head else -1) < each.index < term.index]
    return any(head is None or each.clause == term.clause for each in between)


def _leads_structure(statement: Statement, adjective: Term) -> bool:
    """As in "calcific aortic stenosis"."""
    following = statement.next(adjective)
    return adjective.kind == "density" and following.kind in ("vessel", "organ") and not following.links


def _counts_signs(statement: Statement, count: Term) -> bool:
    inside = any(term.means("relative", "inside") for term in statement.behind(count))
    return inside or has(statement.ahead(count)[:2], "shape")


def _share_sizes(masses: list[Term]) -> None:
    """In "a mass and a nodule, of 48 and 7 mm" the sizes pair with the nouns in order."""
    for first, second in pairwise(masses):
        sizes = [term for term in second.modifiers if term.kind == "size"]
        singular = "plural" not in second.codes and not has(second.modifiers, "multiple", "another", "solid_part")
        listed = len(sizes) == 2 and sizes[1].index == sizes[0].index + 1 and "and" in sizes[1].links
        if singular and listed and first.holds and not has(first.modifiers, "size"):
            second.modifiers.remove(sizes[0])
            first.modifiers.append(sizes[0])


def is_minor(head: Term) -> bool:
    """A head that only describes the lesion before it, so that what follows goes past it."""
    if head.assertion == "absent" or head.kind == "paop" or head.aside:
        return True
    for term in head.modifiers:
        if term.kind != "relative":
            continue
        if head.kind == "finding" and "adjacent" in term.codes:
            return True
        leads = head.kind in ("mass", "opacity") and term.index < head.index
        if leads and term.means("relative", "inside", "adjacent", "distal"):
            return all(place.kind == "side" for place in head.places)
    if head.kind in ("mass", "lymph"):
        return (
            "vague" in head.codes and not head.places and any(term.means("shape", "patchy") for term in head.modifiers)
        )
    if head.kind == "effusion":
        return not head.places
    own = [place for place in head.places if head.kind != "finding" or place.name not in _ORGANS["neighbours"]]
    return not has(own, "lung", "organ", "station")


def is_far_from_lung(places: list[Place]) -> bool:
    return any(place.kind == "organ" and place.name in _ORGANS["far"] for place in places)


def _is_adjective(statement: Statement, term: Term, lexicon: Lexicon) -> bool:
    """In "metastatic nodules" the noun takes the place and the size."""
    nouns: tuple[str, ...] = ("mass", "effusion", "lymph") if lexicon.side_first else ("mass", "effusion")
    if term.kind == "metastasis" and lexicon.side_first and not lexicon.head_last:
        nouns += ("malignancy",)  # in "metastatic renal carcinoma" the organ is the cancer's
    adjectives = {
        "density",
        "shape",
        "degree",
        "multiple",
        *(() if lexicon.head_last else ("place", "pleura", "organ")),
    }
    for _ in range(3):
        neighbour = statement.next(term) if lexicon.side_first else statement.previous(term)
        later = neighbour if lexicon.side_first else term
        if later.links or later.gap > 3 or neighbour.kind not in adjectives:
            return not later.links and later.gap <= 3 and neighbour.kind in nouns
        term = neighbour
    return False


def _is_aside(statement: Statement, head: Term) -> bool:
    lead = {link for term in [*statement.behind(head), head] for link in term.links}
    ahead = statement.ahead(head)
    set_against = "against" in lead and "verb" not in lead
    if set_against and (has(ahead, "contact", "change") or any("fused" in term.codes for term in ahead)):
        return True
    if head.kind != "mass" or not ("part" in head.codes or "like" in head.links):
        return False
    placed = any(place.kind in ("station", "pleura") or (place.kind == "lung" and place.side) for place in head.places)
    placed = placed or ("and" in lead and has(head.places, "organ"))
    return not (placed or has(ahead[:1], "opacity") or has(ahead[:3], "mass"))


def _head_before(term: Term, heads: list[Term]) -> Term | None:
    if not heads or not is_minor(last := heads[-1]):
        return heads[-1] if heads else None
    own_clause = last.clause == term.clause
    passes = (term.kind == "shape" and last.kind == "finding") or (
        last.kind in VERDICTS and term.kind != "multiple" and not term.means("density", "bone")
    )
    if own_clause and not passes:
        return last
    major = next((head for head in reversed(heads) if not is_minor(head) or is_far_from_lung(head.places)), None)
    return major or (last if last.holds and (own_clause or (last.kind == "mass" and not last.aside)) else None)


def _nearer(statement: Statement, term: Term, left: Term | None, right: Term, lexicon: Lexicon) -> Term | None:
    distance = right.at - term.at
    own_clause = right.clause == term.clause
    if left is None:
        reaches = own_clause and (right.kind in NOUNS or not has(statement.between(term, right), *HEDGES))
        return right if reaches or (lexicon.comma_lists and right.kind in _MEASURABLE) else None
    if "open" in statement.links_between(term, right) and term.kind not in _QUANTIFIERS:
        return left
    if left.kind not in _MEASURABLE and right.kind in ("mass", "lymph") and distance < 0.3:
        return right
    if term.kind == "enlargement" and (left.kind, right.kind) == ("mass", "lymph") and own_clause:
        return right  # "the mass merges with nodes"
    if term.kind == "another" and own_clause and distance < 8:
        return right
    if term.kind in _DIMENSIONS and right.kind not in _MEASURABLE and distance > 0.1:
        return left
    if not own_clause and lexicon.comma_lists and _opens_noun_phrase(statement, term, left, right):
        return right
    if not lexicon.side_first and term.kind not in _QUANTIFIERS and left.clause == term.clause:
        distance += 1.0
    return right if distance < min(term.at - left.at, _FARTHEST_BACK) else left


def _opens_noun_phrase(statement: Statement, term: Term, left: Term, right: Term) -> bool:
    """As in "and a 9 mm, smooth, solid nodule": an article, and then nothing but commas up to the noun."""
    return "a" in statement.links_between(left, term) and statement.links_between(term, right) <= {"comma"}
