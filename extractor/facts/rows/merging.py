"""The tellings of each lesion gathered into one. The linker proposes, and a place or a size that disagrees refuses."""

from extractor.facts.linking.linker import Graph
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import VERDICTS

_COMPARED = 60  # earlier lesions; more than any real report has, and it keeps the time linear
_ROUNDING_MM, _ROUNDING = 1.0, 0.15  # an impression rounds a size, or gives the mean of two axes


def merged(graph: Graph, tellings: list[Telling]) -> list[Telling]:
    lesions: list[Telling] = []
    # The most exact first, so that a vague telling finds its lesion wherever that is told.
    for new in sorted(tellings, key=lambda each: (graph.role(each.head) == "D", not each.long_mm, each.head.tag in VERDICTS)):
        scores = {old: _affinity(graph, old, new) for old in lesions[-_COMPARED:] if all(each.head is not new.head for each in old.tellings)}
        matches = sorted((old for old, score in scores.items() if score > 0.5), key=lambda old: -scores[old])
        is_summary = new.multiple and not new.long_mm
        for old in matches if is_summary else matches[:1]:
            _absorb(graph, old, new)
        if not matches:
            new.verdicts += [verdict for group in new.head.targets for verdict in group.said(*VERDICTS)]
            lesions.append(new)
    return sorted(lesions, key=lambda each: each.head.start)


def _affinity(graph: Graph, old: Telling, new: Telling) -> float:
    heads = [each.head for each in old.tellings]
    linked = any(head in new.head.targets or new.head in head.targets for head in heads)
    chance = max(linked, *(max(new.head.same.get(head, 0.0), head.same.get(new.head, 0.0)) for head in heads))
    same_size = bool(old.long_mm) and old.long_mm == new.long_mm
    if graph.role(new.head) == "D" and graph.role(old.head) != "D":  # an addendum may change anything
        return max(chance + 0.2, same_size * (not new.head.said("Also")))
    if _disagree(old, new):
        return 0.0
    repeats = graph.role(new.head) != graph.role(old.head)  # as an impression does
    if new.head.tag in VERDICTS and not new.head.targets:
        # Of several lesions that it may name, "the cancer" is the largest and "the metastases" are not.
        fits = new.multiple == old.multiple or (new.multiple and not any(each.tag == "Ca" for each in old.verdicts))
        is_called = any(each.tag == new.head.tag for each in old.verdicts)
        guess = 0.6 + 0.2 * is_called + (old.long_mm or 0) / 2000
        return guess if fits and (new.head.tag == "Ca" or is_called or new.multiple) and "second" not in new.head.codes else 0.0
    if not (new.long_mm or new.side or new.level or new.head.said("Also", "Many")) and new.multiple == old.multiple:
        return 0.51 + chance + 0.001 / min(abs(new.head.start - head.start) for head in heads)  # "the lesion" is the last one told
    is_vague = not (old.long_mm and new.long_mm) and new.multiple == old.multiple and not new.head.said("Also")
    is_one_noun = any(0 <= max(new.head.start - head.end, head.start - new.head.end) <= 1 for head in heads)  # "GGN nodule"
    return chance + is_one_noun + 0.45 * (same_size and repeats) + 0.01 * same_size + 0.35 * is_vague


def _disagree(old: Telling, new: Telling) -> bool:
    if old.long_mm and new.long_mm:
        low, high = old.values.get("short_mm", old.long_mm), old.long_mm
        slack = max(_ROUNDING_MM, _ROUNDING * high)
        if not low - slack <= new.long_mm <= high + slack and new.long_mm != old.values.get("solid_mm"):
            return True
    own, other = (each.extent if each.multiple and not (old.long_mm and new.long_mm) else each.places for each in (old, new))
    return not any(
        {first.side, second.side} != {"left", "right"} and (first.level == second.level or None in (first.level, second.level))
        for first in own
        for second in other
    ) and bool(own and other)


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
        is_vaguer = not old.side or (new.lobe and not old.level and (not old.multiple or (new.long_mm and not old.long_mm)))
        old.places = new.places if is_vaguer and (new.side or not old.level) else old.places
        old.values = new.values | old.values
    old.traits |= new.traits if new.multiple == old.multiple or old.multiple else set()
