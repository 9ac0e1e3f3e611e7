"""The tellings of each lesion gathered into one. The linker proposes, and a place or a size that disagrees refuses."""

from itertools import pairwise

from extractor.facts.anatomy.places import Place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import VERDICTS, Term

_COMPARED = 60  # earlier lesions; more than any real report has, and it keeps the time linear
_SURE, _TUMOUR_MM = 0.95, 10  # one tumour told with two sizes or places is a slip
_ROUNDING_MM, _ROUNDING = 1.0, 0.15  # an impression rounds a size, or gives the mean of two axes


def merged(graph: Graph, tellings: list[Telling], doubts: set[str]) -> list[Telling]:
    lesions: list[Telling] = []
    # The most exact first, so that a vague telling finds its lesion wherever that is told.
    for new in sorted(
        tellings, key=lambda each: (graph.role(each.head) == "D", not each.long_mm, each.head.tag in VERDICTS)
    ):
        scores = {
            old: _affinity(graph, old, new)
            for old in lesions[-_COMPARED:]
            if all(each.head is not new.head for each in old.tellings)
        }
        matches = sorted((old for old, score in scores.items() if score > 0.5), key=lambda old: -scores[old])
        is_summary = new.multiple and not new.long_mm
        for old in matches if is_summary else matches[:1]:
            doubts.update(_conflicts(old, new) if graph.role(new.head) != "D" else ())
            _absorb(graph, old, new)
        if not matches:
            new.verdicts += [verdict for group in new.head.targets for verdict in group.said(*VERDICTS)]
            lesions.append(new)
    return sorted(lesions, key=lambda each: each.head.start)


def _affinity(graph: Graph, old: Telling, new: Telling) -> float:
    heads = [each.head for each in old.tellings]
    linked = any(head in new.head.targets or new.head in head.targets for head in heads)
    chance = max(linked, *map(new.head.chance_of_being, heads))
    same_size = bool(old.long_mm) and old.long_mm == new.long_mm
    if graph.role(new.head) == "D" and graph.role(old.head) != "D":  # an addendum may change anything
        is_named = same_size or old.long_mm == new.values.get("prior_long_mm", -1)
        return chance + (0.2 + 0.35 * (not new.side or new.lobe == old.lobe) + 0.6 * is_named) * (not new.head.said("Also"))
    repeats = graph.role(new.head) != graph.role(old.head)  # as an impression does
    if conflicts := _conflicts(old, new):
        is_slip = repeats and len(conflicts) == 1 and min(old.long_mm or 0, new.long_mm or 0) >= _TUMOUR_MM
        return 0.51 if is_slip and chance > _SURE and not (old.multiple or new.multiple) else 0.0
    if new.head.tag in VERDICTS and not new.head.targets:
        # Of several lesions that it may name, "the cancer" is the largest and "the metastases" are not.
        fits = new.multiple == old.multiple or (new.multiple and not any(each.tag == "Ca" for each in old.verdicts))
        is_called = any(each.tag == new.head.tag for each in old.verdicts)
        guess = 0.6 + 0.2 * is_called + (old.long_mm or 0) / 2000
        return (
            guess
            if fits and (new.head.tag == "Ca" or is_called or new.multiple) and "second" not in new.head.codes
            else 0.0
        )
    is_bare = not (new.long_mm or new.side or new.level or new.head.said("Also", "Many", "Met", "Rel"))
    if is_bare and (new.multiple == old.multiple or (old.multiple and old.head.sentence == new.head.sentence)):
        return (
            0.51 + chance + 0.001 / min(abs(new.head.start - head.start) for head in heads)
        )  # "the lesion" is the last one told
    if new.multiple and not new.head.parts and not old.multiple and old.head.sentence > new.head.sentence:
        return 1.0  # a list's heading
    is_vague = not (old.long_mm and new.long_mm) and new.multiple == old.multiple and not new.head.said("Also")
    shares_place = is_vague and not {each.term for each in old.places}.isdisjoint(each.term for each in new.places)
    is_one_noun = any(_is_one_noun(graph, head, new.head) for head in heads) or shares_place
    return chance + is_one_noun + 0.45 * (same_size and repeats) + 0.01 * same_size + 0.35 * is_vague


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
    old.traits |= new.traits if new.multiple == old.multiple or old.multiple else set()
