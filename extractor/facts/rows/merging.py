"""The tellings of each lesion gathered into one. The linker proposes, and a place or a size that disagrees refuses."""

from itertools import pairwise

from extractor.facts.anatomy.places import Place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import VERDICTS, Term
from extractor.records.report_facts import Doubts

_COMPARED = 60  # earlier lesions; more than any real report has, and it keeps the time linear
_SURE, _TUMOUR_MM = 0.95, 10  # one tumour told with two sizes or places is a slip
_RECENT = 8
_NODULE_MM = 30
_ROUNDING_MM, _ROUNDING = 1.0, 0.15  # an impression rounds a size, or gives the mean of two axes


def merged(graph: Graph, tellings: list[Telling], doubts: Doubts) -> list[Telling]:
    def vagueness(telling: Telling) -> tuple[bool, ...]:
        return graph.role(telling.head) == "D", not telling.long_mm, telling.head.tag in VERDICTS

    lesions: list[Telling] = []
    for new in sorted(tellings, key=vagueness):  # so that a vague telling finds its lesion wherever that is told
        others = [old for old in lesions[-_COMPARED:] if new.head not in _heads(old)]
        scores = {old: _affinity(graph, old, new) for old in others}
        matches = sorted((old for old in others if scores[old] > 0.5), key=lambda old: -scores[old])
        is_summary = new.multiple and not new.long_mm
        for old in matches if is_summary else matches[:1]:
            if graph.role(new.head) != "D" and new.side:
                doubts |= {conflict: sorted([old.head.span, new.head.span]) for conflict in _conflicts(old, new)}
            _absorb(graph, old, new)
        if not matches:
            new.verdicts += [verdict for group in new.head.targets for verdict in group.said(*VERDICTS)]
            lesions.append(new)
    return sorted(lesions, key=lambda each: each.head.start)


def _heads(lesion: Telling) -> list[Term]:
    """Its first mention and its latest ones."""
    return [each.head for each in [lesion, *lesion.others[-_RECENT:]]]


def _affinity(graph: Graph, old: Telling, new: Telling) -> float:
    """Above 0.5, the two are one lesion. It is the linker's chance, raised by what the linker cannot see."""
    heads = _heads(old)
    linked = any(head in new.head.targets or new.head in head.targets for head in heads)
    chance = max(linked, *map(new.head.chance_of_being, heads))
    repeats = graph.role(new.head) != graph.role(old.head)  # as an impression does
    if repeats and graph.role(new.head) == "D":
        return chance + _amends(old, new)
    if conflicts := _conflicts(old, new):
        is_slip = repeats and len(conflicts) == 1 and min(old.long_mm or 0, new.long_mm or 0) >= _TUMOUR_MM
        return 0.51 * (chance > _SURE and (is_slip or not new.places) and not (old.multiple or new.multiple))
    if new.head.tag in VERDICTS and not any("lung" in each.codes for each in new.head.targets):
        return _names(old, new)
    if _refers_back(old, new):
        return 0.51 + chance + 0.001 / min(abs(new.head.start - head.start) for head in heads)
    is_another = bool(new.head.said("Also"))
    is_vague = not (old.long_mm and new.long_mm) and new.multiple == old.multiple and not is_another
    shares_place = is_vague and not {each.term for each in old.places}.isdisjoint(each.term for each in new.places)
    if shares_place or any(_is_one_noun(graph, head, new.head) for head in heads):
        return 1 + chance
    same_size = bool(old.long_mm and new.long_mm) and round(old.long_mm or 0) == round(new.long_mm or 0)
    if is_vague and repeats and new.lobe and new.lobe == old.lobe and not new.head.said("Met"):
        return 0.51 + chance
    sums_up = new.multiple and not new.long_mm and (old.long_mm or 0) <= _NODULE_MM and not old.verdicts
    return (
        chance
        + 0.45 * (repeats and (same_size or sums_up))
        + 0.05 * (repeats and same_size)
        + 0.01 * same_size
        + 0.35 * is_vague
    )


def _amends(old: Telling, new: Telling) -> float:
    """An addendum may change anything, so it is known by what it repeats."""
    repeats_size = bool(old.long_mm) and old.long_mm in (new.long_mm, new.values.get("prior_long_mm"))
    return 0.0 if new.head.said("Also") else 0.2 + 0.35 * (not new.side or new.lobe == old.lobe) + 0.6 * repeats_size


def _names(old: Telling, verdict: Telling) -> float:
    """Of the lesions that an unlinked verdict may name, "the cancer" is the largest, and "the metastases" are not."""
    is_called = any(each.tag == verdict.head.tag for each in old.verdicts)
    fits = verdict.multiple == old.multiple or (verdict.multiple and all(each.tag != "Ca" for each in old.verdicts))
    may_be = fits and (verdict.head.tag == "Ca" or is_called or verdict.multiple) and "second" not in verdict.head.codes
    return may_be * (0.6 + 0.2 * is_called + (old.long_mm or 0) / 2000)


def _refers_back(old: Telling, new: Telling) -> bool:
    """As "the lesion" does, or one nodule of the group just named. A bare plural may also head a list."""
    if new.head.tag == "Met" or new.long_mm or new.side or new.level or new.head.said("Also", "Many", "Met", "Rel"):
        return False
    if new.multiple and not old.multiple:
        return not new.head.parts and old.head.sentence > new.head.sentence
    return new.multiple == old.multiple or old.head.sentence == new.head.sentence


def _is_one_noun(graph: Graph, first: Term, second: Term) -> bool:
    """As in "nodular dense foci", which has two heads."""
    start, end = sorted(map(graph.index, (first, second)))
    run = graph.terms[start : end + 1] if end - start < 4 else []
    return bool(run) and all(not graph.folded[one.end : other.start].strip() for one, other in pairwise(run))


def _conflicts(old: Telling, new: Telling) -> list[str]:
    own, other = (
        each.extent if each.multiple and not (old.long_mm and new.long_mm) else each.places for each in (old, new)
    )
    is_elsewhere = own and other and not any(_may_be_one(first, second) for first in own for second in other)
    return ["size_conflict"] * _is_of_other_size(old, new) + ["place_conflict"] * bool(is_elsewhere)


def _is_of_other_size(old: Telling, new: Telling) -> bool:
    if not (old.long_mm and new.long_mm) or new.long_mm == old.values.get("solid_mm"):
        return False
    slack = max(_ROUNDING_MM, _ROUNDING * old.long_mm)
    shortest: float = old.values.get("short_mm", old.long_mm)
    return new.long_mm < shortest - slack or new.values.get("short_mm", new.long_mm) > old.long_mm + slack


def _may_be_one(first: Place, second: Place) -> bool:
    return {first.side, second.side} != {"left", "right"} and len({first.level, second.level} - {None}) < 2


def _absorb(graph: Graph, old: Telling, new: Telling) -> None:
    old.others.append(new)
    old.verdicts += new.verdicts
    if graph.role(new.head) == "D":
        old.values |= new.values
        if new.side or new.level:
            old.places = old.extent = new.places if new.level or new.side != old.side else old.places
    elif new.multiple and not old.multiple and new.head.tag not in VERDICTS:
        old.multiple = bool(old.head.said("Top"))  # its largest member stands for a group
    elif new.multiple == old.multiple or new.head.tag in VERDICTS:
        is_vaguer = not old.side or (
            new.lobe and not old.level and (not old.multiple or (new.long_mm and not old.long_mm))
        )
        old.places = new.places if is_vaguer and (new.side or not old.level) else old.places
        old.values = new.values | old.values
    elif not old.side:  # a group that has no place is where its member is
        old.places = old.extent = new.places
    if old.values.get("short_mm", 0) > (old.long_mm or 0):  # the axes are of two measurements
        del old.values["short_mm"]
    old.traits |= new.traits if new.multiple == old.multiple or old.multiple else set()
