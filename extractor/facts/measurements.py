"""A mention's sizes, each with its role, and the members of a group that they and its places make."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from extractor.facts.mentions import Mention
from extractor.facts.places import Place
from extractor.facts.sizes import read_size
from extractor.facts.terms import Term
from extractor.text.lexicon import Lexicon


@dataclass(slots=True)
class Measurement:
    term: Term
    millimetres: list[float]  # largest first
    axis: str | None
    prior: bool
    solid: bool


@dataclass(slots=True)
class Member:
    """One thing, or one group, that a mention places and measures."""

    places: list[Place]
    size: Measurement | None = None
    extras: list[Measurement] = field(default_factory=list)  # earlier sizes and solid parts
    stands_for_group: bool = True
    start: int = 0
    end: int | None = None  # the stretch of text whose modifiers are its own


def measurements(mention: Mention, lexicon: Lexicon) -> list[Measurement]:
    modifiers = sorted(mention.modifiers, key=lambda term: term.start)
    sizes = [term for term in modifiers if term.kind in ("size", "prior_size") and term.time != "advice"]
    sizes = [
        term
        for term in sizes
        if not any(
            each.index == term.index + 1 and "offset" in each.codes and each.gap < 2 and each.shares_clause(term)
            for each in modifiers
        )
    ]
    if not any(term.kind == "size" for term in sizes):
        sizes = sorted(sizes + _named_diameters(modifiers), key=lambda term: term.start)
    compares = any(
        term.kind in ("earlier", "change", "gone", "treatment") for term in [*mention.statement.terms, *modifiers]
    )
    found: list[Measurement] = []
    for index, term in enumerate(sizes):
        units = (read_size(other.text, lexicon).unit for other in sizes[index:] + sizes[:index][::-1])
        millimetres = read_size(term.text, lexicon).millimetres(next(filter(None, units), mention.statement.unit))
        at = modifiers.index(term)
        axis = _axis(term, modifiers[max(0, at - 2) : at], modifiers[at + 1 : at + 3], lexicon)
        if not millimetres or axis == "other":
            continue
        prior = (term.kind == "prior_size" and compares and "now" not in term.links) or (
            len(sizes) > 1 and _follows_earlier(term, modifiers[max(0, at - 2) : at])
        )
        solid = _is_solid_part(term, modifiers[:at], modifiers[at + 1 : at + 2], found)
        last = found[-1] if found else None
        prior |= solid and bool(
            last
            and last.prior
            and not last.solid
            and "now" not in term.links
            and not any(not each.prior for each in found)
        )
        if last and (last.prior, last.solid) == (prior, solid) and len(last.millimetres) == len(millimetres) == 1 and (
            {last.axis, axis} in ({"long", "short"}, {None, "short"}) and not last.term.links & {"each"}
            and not any(last.term.start < place.start < term.start for place in mention.places)
        ):  # fmt: skip
            last.millimetres, last.axis = sorted(last.millimetres + millimetres, reverse=True), None
        elif last and (last.prior, last.solid) == (prior, solid) and axis and len(last.millimetres + millimetres) <= 3 and not (
            mention.plural or any(last.term.start < place.start < term.start for place in mention.places) or last.term.sentence != term.sentence
        ):  # fmt: skip
            last.millimetres = sorted(last.millimetres + millimetres, reverse=True)  # a third axis, given apart
        else:
            found.append(Measurement(term, millimetres, axis, prior, solid))
    return found


def _named_diameters(modifiers: list[Term]) -> list[Term]:
    """A measure that is called a diameter is a size, whatever the tagger took it for."""
    return [
        term for before, term in pairwise(modifiers)
        if term.kind == "measure" and before.kind == "measure_type" and before.codes[-1:] == ("diameter",) and "other" not in before.codes
        and before.shares_clause(term) and term.index == before.index + 1 and "3" not in term.text[-1:]
    ]  # fmt: skip


def _axis(size: Term, before: list[Term], after: list[Term], lexicon: Lexicon) -> str | None:
    trailing = (
        after[:1]
        if after
        and not lexicon.head_last
        and after[0].index == size.index + 1
        and after[0].clause == size.clause
        and not after[0].links - {"in", "the", "open"}
        else []
    )
    leading = [term for term in before[::-1] if term.shares_clause(size) and 0 < size.index - term.index <= 2]
    if leading and leading[0].kind in ("size", "prior_size"):
        leading = []
    return next((term.codes[0] for term in trailing + leading if term.kind == "measure_type" and term.codes), None)


def _follows_earlier(size: Term, before: list[Term]) -> bool:
    words = [term for term in before if term.kind != "measure_type"][-1:]
    return "now" not in size.links and any(
        term.kind == "earlier" and term.clause == size.clause and 0 < size.at - term.at < 0.7 and "close" not in size.links
        for term in words
    )  # fmt: skip


def _is_solid_part(size: Term, before: list[Term], after: list[Term], found: list[Measurement]) -> bool:
    if (
        after
        and after[0].kind == "solid_part"
        and after[0].index == size.index + 1
        and not after[0].links - {"in"}
        and found
    ):
        return True
    if after and after[0].kind == "solid_part" and after[0].index == size.index + 1 and not after[0].links:
        return True
    part = next((term for term in reversed(before) if term.kind == "solid_part"), None)
    if part is None or part.assertion == "absent":
        return False
    whole_known = any(not each.prior and not each.solid for each in found)
    since = [each for each in found if each.term.start > part.start]
    if any(each.solid and each.term.index == part.index - 1 for each in found) and not since:
        return size.kind == "prior_size"
    if since:  # its other axis, or its size on the other exam
        return all(each.solid for each in since) and (
            len(since) == 1
            and ("now" not in size.links or size.shares_clause(part) or whole_known)
            and (since[0].prior != (size.kind == "prior_size") or since[0].axis == "long")
        )
    return size.start - part.end < 60 and (size.shares_clause(part) or whole_known)


def members(mention: Mention, places: list[Place], lexicon: Lexicon) -> list[Member]:
    """`places` are those of the mention that can hold such a thing."""
    found = measurements(mention, lexicon)
    sizes = [each for each in found if not each.prior and not each.solid]
    extras = [each for each in found if each.prior or each.solid]
    places = sorted(places, key=lambda place: place.start)
    cuts = [
        term.start
        for term in mention.modifiers
        if term.kind == "another" and "rest" not in term.codes and term.start > mention.head.start
    ]
    if cuts and any(place.start > min(cuts) and place.side for place in places):
        return _one_and_another(sorted(cuts), places, sizes, extras)
    largest = next(
        (term for term in sorted(mention.modifiers, key=lambda term: term.start) if term.kind == "largest"), None
    )
    own = [place for place in places if largest and place.start > largest.start]
    if largest and not own and len(places) > 1 and largest.index and not lexicon.head_last:
        own = [place for place in places if place.last and place.last.index == largest.index - 1 and not largest.links]
    group = [place for place in places if not any(place is each for each in own)]
    if (
        len(sizes) > 1
        and largest
        and len(own) <= 1
        and (later := [size for size in sizes if size.term.start > largest.start])
    ):
        if len(later) == 1 or not _is_list(later):
            sizes = later[:1]
    if len(sizes) <= 1:
        if own:
            return [Member(_within(own, group), next(iter(sizes), None), extras)]
        specific = _specific(places)
        links = {link for term in mention.statement.terms for link in term.links} | mention.statement.closing
        if len(specific) > 1 and "each" in links and not mention.has("multiple"):
            return [Member([place], next(iter(sizes), None), extras, False) for place in specific]
        if sizes and len(specific) == 1 and len(places) > 1:
            return [Member(_within(specific, places), sizes[0], extras)]
        return [Member(places, next(iter(sizes), None), extras)]
    return _paired(mention, _within(own, group) if len(own) > 1 else places, sizes, extras)


def _one_and_another(
    cuts: list[int], places: list[Place], sizes: list[Measurement], extras: list[Measurement]
) -> list[Member]:
    found = []
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        own = [place for place in places if start <= place.start < (end or place.start + 1)] or places[:1]
        size, *_ = [each for each in sizes if start <= each.term.start < (end or each.term.end)] or [None]
        found.append(
            Member(
                own,
                size,
                [each for each in extras if start <= each.term.start < (end or each.term.end)],
                False,
                start,
                end,
            )
        )
    return found


def _is_list(sizes: list[Measurement]) -> bool:
    return all("and" in size.term.links for size in sizes[1:])


def _specific(places: list[Place]) -> list[Place]:
    return [place for place in places if place.level or place.kind == "station"] or [
        place for place in places if place.side not in (None, "bilateral")
    ]


def _within(places: list[Place], group: list[Place]) -> list[Place]:
    """A member takes the side or lobe that its whole group has."""
    sides, levels = {each.side for each in group if each.side}, {each.level for each in group}
    for place in places:
        if not place.side and len(sides) == 1 and "bilateral" not in sides and place.kind != "station":
            place.side = next(iter(sides))
        if not place.level and len(levels) == 1 and place.kind in ("lung", "side"):
            place.level = next(iter(levels))
    return places


def _paired(mention: Mention, places: list[Place], sizes: list[Measurement], extras: list[Measurement]) -> list[Member]:
    specific = _within(_specific(places), places)
    if len(specific) == len(sizes):
        paired = [Member([place], size, stands_for_group=False) for place, size in zip(specific, sizes, strict=True)]
    elif len(specific) > 1:
        order = sorted([*specific, *sizes], key=lambda each: each.start if isinstance(each, Place) else each.term.start)
        runs = [list(run) for _, run in groupby(order, key=lambda each: isinstance(each, Place))]
        step = 1 if isinstance(order[0], Measurement) else -1
        paired = [
            Member([each for each in runs[min(max(index + step, 0), len(runs) - 1)] if isinstance(each, Place)] or places, size, stands_for_group=False)
            for index, run in enumerate(runs) for size in run if isinstance(size, Measurement)
        ]  # fmt: skip
    elif (mention.plural or mention.has("another")) and (_is_list(sizes) or mention.has("another")):
        paired = [Member(places, size, stands_for_group=False) for size in sizes]
    else:
        return [Member(places, max(sizes, key=lambda size: size.millimetres) if mention.plural else sizes[0], extras)]
    anchors = [
        min([member.size.term.start, *(place.start for place in member.places[:1] if len(specific) > 1)])
        for member in paired
        if member.size
    ]
    interleaved = all(
        member.size and member.size.term.start < anchor for member, anchor in zip(paired, anchors[1:], strict=False)
    )
    for index, member in enumerate(paired):
        if interleaved:
            member.start, member.end = (
                anchors[index] if index else 0,
                anchors[index + 1] if index + 1 < len(anchors) else None,
            )
            member.extras = [each for each in extras if member.start <= each.term.start < (member.end or each.term.end)]
        elif len(extras) == len(paired):
            member.extras = [extras[index]]
    return paired
