"""A telling is one mention of one lung lesion, with what that mention alone says of it."""

from dataclasses import dataclass, field, replace
from typing import Any

from extractor.facts.anatomy.places import Atlas, Place, joint_side
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.description import describe
from extractor.facts.rows.evidence import described
from extractor.facts.rows.members import Measured, paired, sizes_of
from extractor.facts.terms import VERDICTS, Term

_REACH = 8  # terms


@dataclass(slots=True, eq=False)
class Telling:
    head: Term
    terms: list[Term]  # those that describe it
    places: list[Place]  # where its row is
    extent: list[Place]  # where its whole group is
    multiple: bool
    values: dict[str, Any]  # fields of the Lesion row
    traits: set[str]
    verdicts: list[Term]
    others: list["Telling"] = field(default_factory=list)  # of the same lesion

    @property
    def long_mm(self) -> float | None:
        return self.values.get("long_mm")

    @property
    def side(self) -> str | None:
        return joint_side(self.places)

    @property
    def level(self) -> str | None:
        levels = {place.level for place in self.places if place.level}
        return levels.pop() if len(levels) == 1 else None

    @property
    def lobe(self) -> str | None:
        return Place(self.head, self.side, self.level).lobe

    @property
    def tellings(self) -> list["Telling"]:
        return [self, *self.others]


def is_lung_lesion(head: Term) -> bool:
    """Nothing is one by default: the linker must have placed it in the lung."""
    if not head.holds or "lung" not in head.codes:
        return False
    if head.tag in ("M", "Op"):
        is_focal = head.codes.isdisjoint({"patchy", "cyst", "cav"}) and (head.tag == "M" or _is_like_a_nodule(head))
        return is_focal or any(each.counts for each in head.said("Ca", "Met"))
    if head.tag == "F":  # a measured thickening that is called a cancer
        return bool(head.said("S")) and any(each.counts for each in head.said("Ca"))
    if head.tag not in VERDICTS or head.codes & {"lymphangitic", "cyst"}:
        return False
    # A verdict is a lesion itself only where it is passed on none, or brings a place or a size of its own.
    if any(_is_shadow(each) for each in head.targets):
        return head.tag != "Ben" and bool(head.said("L", "S"))
    return head.counts or bool(head.said("S")) or (head.tag == "Ca" and bool(head.said("L")))


def _is_shadow(head: Term) -> bool:
    return ("lung" in head.codes and head.tag in ("M", "Op")) or (head.tag == "F" and is_lung_lesion(head))


def _is_like_a_nodule(opacity: Term) -> bool:
    return bool(opacity.said("S")) and any(
        each.codes - {"lung", "many"} for each in [opacity, *opacity.said("Sh", "D")]
    )


def lesion_tellings(graph: Graph, atlas: Atlas) -> list[Telling]:
    return [each for head in graph.terms if is_lung_lesion(head) for each in _tell(graph, head, atlas)]


def _tell(graph: Graph, head: Term, atlas: Atlas) -> list[Telling]:
    extent, sizes = atlas.lung_places(head), sizes_of(graph, head)
    verdicts = [part for part in head.parts if part.tag in VERDICTS and part.status not in ("absent", "unasserted")]
    verdicts = [each for each in verdicts if "lymphangitic" not in each.codes]  # it is beside a nodule, and not one
    verdicts += [head] * (head.tag in VERDICTS)
    many = "many" in head.codes or (head.tag in VERDICTS and joint_side(extent) == "bilateral")
    if not many and len(sizes) < 2:
        extent = _of_one(graph, head, extent, atlas)
    members = _members(graph, head, extent, sizes, many)
    anchors = [[each.term for each in places] + ([size.term] if size else []) for places, size in members]
    shares = _shared_out(described(head), anchors) if len(members) > 1 else [described(head)]
    # A group stays one row, which its largest member stands for.
    is_group = many and (len(members) == 1 or bool(head.said("Top")))
    largest = max(members, key=lambda member: member[1].millimetres if member[1] else [])
    tellings = []
    for member, terms in zip(members, shares, strict=True):
        multiple = is_group and member is largest
        values, traits = describe(graph, head, terms, member[1])
        tellings.append(
            Telling(head, terms, member[0], extent if multiple else member[0], multiple, values, traits, [*verdicts])
        )
    return tellings


def _of_one(graph: Graph, head: Term, places: list[Place], atlas: Atlas) -> list[Place]:
    """One lesion is at its nearest place. With none, it is on the side of the bronchus or the lobe that it harms."""
    if places and not joint_side(places) and all(place.level for place in places):  # "Another is in the lower lobe"
        before = graph.terms[max(0, (at := graph.index(head)) - _REACH) : at]
        named = [
            atlas.side_of(each)
            for each in before
            if each.tag == "L" and each.targets and each.sentence >= head.sentence - 1 and atlas.side_of(each)
        ]
        places = [replace(place, side=named[-1]) for place in places] if named and named[-1] != "bilateral" else places
    if exact := [place for place in places if place.is_exact]:
        own = min(exact, key=lambda each: (each.term.sentence != head.sentence, abs(each.term.start - head.start))).term
        return [place for place in places if _is_listed(graph, own, place.term) or _is_wider(place, atlas.side_of(own))]
    harms = [term for term in graph.beside(head, _REACH) if term.tag in ("Obs", "Inv", "PA") and term.holds]
    sides = {atlas.side_of(place) for term in harms for place in term.said("L", "Br")} - {None}
    is_shown = len(sides) == 1 and "bilateral" not in sides and not joint_side(places) and head.tag in ("M", "Ca")
    return [replace(place, side=next(iter(sides))) for place in places or [Place(head)]] if is_shown else places


def _is_listed(graph: Graph, first: Term, second: Term) -> bool:
    start, end = sorted(map(graph.index, (first, second)))
    return all(term.tag == "L" for term in graph.terms[start:end])


def _is_wider(place: Place, side: str | None) -> bool:
    return not place.lobe and place.side in (None, side)


def _members(
    graph: Graph, head: Term, places: list[Place], sizes: list[Measured], many: bool
) -> list[tuple[list[Place], Measured | None]]:
    largest = head.said("Top")
    exact = [place for place in places if place.is_exact]
    exact = [place for place in exact if place.level] or exact
    if len(sizes) > 1 and (len({place.term for place in exact}) > 1 or (many and (len(exact) > 1 or not largest))):
        later = [place for place in exact if not largest or place.term.start > largest[0].start]
        pairs = list(zip(paired(sizes, later if len(later) >= len(sizes) else exact or places), sizes, strict=True))
        # In a list with a place for each, a place's second size is a mean or an earlier one.
        firsts = {own[0]: size for own, size in reversed(pairs) if own}
        pairs = [(own, size) for own, size in pairs if len(firsts) < 2 or not own or firsts[own[0]] is size]
        return [(_in_groups_lobe(own, places), size) for own, size in pairs]
    size = _one_size(graph, [each for each in sizes if largest and each.term.start > largest[0].start] or sizes, many)
    if largest and exact:
        later = [place for place in exact if place.term.start > largest[0].start]
        near = [place for place in exact if place.term.sentence == largest[0].sentence]
        if later or len(exact) < len(places):
            return [(_in_groups_lobe(later, places) or near[-1:] or places, size)]
    if size and exact and len(exact) < len(places) and not any(place.level for place in places if not place.is_exact):
        return [(exact, size)]  # "in both lungs, for example 4 mm in the lingula"
    is_spread = len({place.term for place in places}) == len(places) or joint_side(places) == "bilateral"
    if size and many and len(places) > 1 and is_spread and all(each.lobe for each in places) and not head.said("Many"):
        return [([place], size) for place in places]
    return [(places, size)]


def _in_groups_lobe(own: list[Place], places: list[Place]) -> list[Place]:
    """As in "in both apices, the largest on the left"."""
    levels = {place.level for place in places if place.side == "bilateral"}
    return [replace(place, level=place.level or next(iter(levels))) for place in own] if len(levels) == 1 else own


def _one_size(graph: Graph, sizes: list[Measured], many: bool) -> Measured | None:
    """Of a group the largest, of an addendum the last; and the axes of one lesion are often told one by one."""
    if amended := [size for size in sizes if graph.role(size.term) == "D"]:
        return amended[-1]
    if many or len(sizes) < 2:
        return max(sizes, key=lambda size: size.millimetres, default=None)
    first, *near = [size for size in sizes if graph.index(size.term) - graph.index(sizes[0].term) < 6]
    named = [size for size in near if any(each.tag == "Ty" for each in graph.beside(size.term, 1))]
    axes = [mm for size in [first, *(near if len(first.millimetres) == 1 else named)] for mm in size.millimetres]
    return Measured(sizes[0].term, sorted(axes, reverse=True)) if len(axes) <= 3 else sizes[0]


def _shared_out(terms: list[Term], anchors: list[list[Term]]) -> list[list[Term]]:
    """What stands before the noun describes every member, and the rest the nearest one."""
    shares: list[list[Term]] = [[] for _ in anchors]
    first = min(each.start for own in anchors for each in own)
    opening, densities = min(terms[0].end, first), [term for term in terms if term.tag == "D"]
    earlier = [term for term in terms if term.tag == "Old"]
    for term in terms:
        apart = [min((each.sentence != term.sentence, abs(each.start - term.start)) for each in own) for own in anchors]
        if len(earlier) == len(anchors) and term in earlier:
            shares[earlier.index(term)].append(term)
        elif (
            term.start < opening
            or term is terms[0]
            or (densities == [term] and (term.start < first or term.end <= terms[0].start))
        ):
            shares = [[*share, term] for share in shares]
        else:
            shares[apart.index(min(apart))].append(term)
    return shares
