"""The things that one mention's places and sizes make: one, a group with its largest member, or several."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise
from sys import maxsize

from extractor.facts.linking.measurements import Measurement, measurements
from extractor.facts.mention import Mention
from extractor.facts.terms import Place
from extractor.text.lexicon import Lexicon


@dataclass(slots=True)
class Member:
    places: list[Place]
    size: Measurement | None = None
    extras: list[Measurement] = field(default_factory=list)  # earlier sizes and solid parts
    stands_for_group: bool = True
    stretch: range = range(maxsize)  # the text whose modifiers are its own


def members(mention: Mention, places: list[Place], lexicon: Lexicon) -> list[Member]:
    """`places` are those of the mention that can hold such a thing."""
    found = measurements(mention, lexicon)
    sizes = [each for each in found if each.is_current_size]
    extras = [each for each in found if not each.is_current_size]
    places = sorted(places, key=lambda place: place.start)
    others = [term.start for term in mention.modifiers if term.kind == "another" and "rest" not in term.codes]
    cuts = sorted(start for start in others if start > mention.head.start)
    if cuts and len({place.start > cuts[0] for place in places if place.side}) == 2:
        return _one_and_another(cuts, places, sizes, extras)
    own, sizes = _of_largest(mention, places, sizes, lexicon)
    group = [place for place in places if place not in own]
    if len(sizes) > 1:
        return _several(mention, _within(own, group) if len(own) > 1 else places, sizes, extras)
    size, specific = next(iter(sizes), None), _specific(places)
    if own:
        return [Member(_within(own, group), size, extras)]
    statement = mention.statement
    own_terms = [mention.head, *(term for term in mention.modifiers if term.sentence == mention.head.sentence)]
    one_each = any("each" in term.links | statement.links_after(term) for term in own_terms)
    if len(specific) > 1 and one_each and not mention.has("multiple"):
        return [Member([place], size, extras, stands_for_group=False) for place in specific]
    return [Member(_within(specific, places) if size and len(specific) == 1 else places, size, extras)]


def _of_largest(
    mention: Mention, places: list[Place], sizes: list[Measurement], lexicon: Lexicon
) -> tuple[list[Place], list[Measurement]]:
    """The places of a group's largest member, and the sizes that are left to count."""
    largest = min(
        (term for term in mention.modifiers if term.kind == "largest"), key=lambda term: term.start, default=None
    )
    if largest is None:
        return [], sizes
    own = [place for place in places if place.start > largest.start]
    if not own and len(places) > 1 and not lexicon.head_last and not largest.links:
        own = [place for place in places if place.last.index == largest.index - 1]
    if len(sizes) <= 1:
        own = [place for place in own if place.first.shares_clause(own[0].first) or place.kind != "station"]
    later = [size for size in sizes if size.start > largest.start]
    return own, later[:1] if len(own) <= 1 and later and (len(later) == 1 or not _is_list(later)) else sizes


def _one_and_another(
    cuts: list[int], places: list[Place], sizes: list[Measurement], extras: list[Measurement]
) -> list[Member]:
    return [
        Member(
            [place for place in places if place.start in stretch] or places[:1],
            next((size for size in sizes if size.start in stretch), None),
            [size for size in extras if size.start in stretch],
            stands_for_group=False,
            stretch=stretch,
        )
        for stretch in _stretches(cuts)
    ]


def _stretches(cuts: list[int]) -> list[range]:
    return [range(start, end) for start, end in pairwise([0, *cuts, maxsize])]


def _is_list(sizes: list[Measurement]) -> bool:
    return all("and" in size.term.links for size in sizes[1:])


def _specific(places: list[Place]) -> list[Place]:
    exact = [place for place in places if place.level or place.kind == "station"]
    return exact or [place for place in places if place.side not in (None, "bilateral")]


def _within(places: list[Place], group: list[Place]) -> list[Place]:
    """A member takes the side or lobe that its whole group has."""
    sides, levels = {each.side for each in group if each.side}, {each.level for each in group}
    for place in places:
        if not place.side and len(sides) == 1 and "bilateral" not in sides and place.kind != "station":
            place.side = next(iter(sides))
        if not place.level and len(levels) == 1 and place.kind in ("lung", "side"):
            place.level = next(iter(levels))
    return places


def _several(
    mention: Mention, places: list[Place], sizes: list[Measurement], extras: list[Measurement]
) -> list[Member]:
    specific = _within(_specific(places), places)
    if len(specific) == len(sizes):
        homes = [[place] for place in specific]
    elif len(specific) > 1:
        homes = _nearest_places(specific, sizes)
    elif mention.has("another") or (mention.plural and _is_list(sizes)):
        homes = [places] * len(sizes)
    else:
        exact = [size for size in sizes if not size.term.links & {"over", "under"}] or sizes  # "over 7 cm (78 mm)"
        exact = [size for size in exact if size.term.shares_clause(mention.head)] or exact  # "1 cm away, a 7 mm nodule"
        return [Member(places, max(sizes, key=lambda size: size.millimetres) if mention.plural else exact[0], extras)]
    found = [Member(home, size, stands_for_group=False) for home, size in zip(homes, sizes, strict=True)]
    cuts = [
        min(size.start, home[0].start) if len(specific) > 1 else size.start
        for home, size in zip(homes, sizes, strict=True)
    ][1:]
    if all(size.start < cut for size, cut in zip(sizes, cuts, strict=False)):  # each is told whole before the next
        for member, stretch in zip(found, _stretches(cuts), strict=True):
            member.stretch, member.extras = stretch, [each for each in extras if each.start in stretch]
    elif len(extras) == len(found):
        for member, extra in zip(found, extras, strict=True):
            member.extras = [extra]
    return found


def _nearest_places(places: list[Place], sizes: list[Measurement]) -> list[list[Place]]:
    """Each size goes with the places next to it: those after it if a size comes first, else those before."""
    order: list[Place | Measurement] = [*places, *sizes]
    order.sort(key=lambda each: each.start)
    runs = [list(run) for _, run in groupby(order, key=type)]
    step = 1 if isinstance(order[0], Measurement) else -1
    return [
        [each for each in runs[min(index + step, len(runs) - 1)] if isinstance(each, Place)] or places
        for index, run in enumerate(runs)
        for size in run
        if isinstance(size, Measurement)
    ]
