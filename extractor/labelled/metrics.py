"""Precision, recall and F1 of found entities against gold ones. Only entities of one label and one document match.

exact    the same spans
inexact  any character in common, however many others match the same entity
lenient  one-to-one pairs, each credited with the Jaccard index of its characters, paired so that the sum is greatest
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

from extractor.tagging.entities import Entity

Match = Literal["exact", "inexact", "lenient"]
MATCHES: tuple[Match, ...] = ("exact", "inexact", "lenient")
Labelling = Sequence[Iterable[Entity]]  # each document's entities
Subset = Callable[[Entity], bool]
_Credits = tuple[list[float], list[float]]  # of each gold entity, and of each found one


class Figures(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int  # gold entities


class Scores(NamedTuple):
    micro: Figures
    macro: Figures  # each figure's mean over the labels that are in the gold or were found
    by_type: dict[str, Figures]  # the commonest first

    def as_json(self) -> dict[str, Any]:
        by_type = {label: figures._asdict() for label, figures in self.by_type.items()}
        return {"micro": self.micro._asdict(), "macro": self.macro._asdict(), "by_type": by_type}


def measure(gold: Labelling, found: Labelling, match: Match = "exact", only: Subset | None = None) -> Scores:
    """With `only`, recall is over the gold in that subset and precision over the found in it; any entity may match."""
    counts: tuple[Counter[str], ...] = Counter(), Counter()
    credits: tuple[dict[str, float], ...] = defaultdict(float), defaultdict(float)
    for document in zip(gold, found, strict=True):
        for group in _groups(*document):
            for side, (entities, earned) in enumerate(zip(group, _CREDITS[match](*group), strict=True)):
                for entity, credit in zip(entities, earned, strict=True):
                    if only is None or only(entity):
                        counts[side][entity.label] += 1
                        credits[side][entity.label] += credit
    labels = sorted(counts[0] | counts[1], key=lambda label: (-counts[0][label], label))

    def figures(*own: str) -> Figures:
        recall, precision = (
            sum(credit[label] for label in own) / (sum(count[label] for label in own) or 1)
            for credit, count in zip(credits, counts, strict=True)
        )
        f1 = 2 * precision * recall / (precision + recall or 1)
        return Figures(precision, recall, f1, sum(counts[0][label] for label in own))

    micro, by_type = figures(*labels), {label: figures(label) for label in labels}
    precision, recall, f1 = (fmean([each[index] for each in by_type.values()] or [0]) for index in range(3))
    return Scores(micro, Figures(precision, recall, f1, micro.support), by_type)


def is_discontinuous(entity: Entity) -> bool:
    return len(entity.spans) > 1


def at_least(characters: int) -> Subset:
    """The subset of long entities."""
    return lambda entity: _length(entity) >= characters


def shared_characters(first: Entity, second: Entity) -> int:
    return sum(max(0, min(b, d) - max(a, c)) for a, b in first.spans for c, d in second.spans)


def _length(entity: Entity) -> int:
    return sum(end - start for start, end in entity.spans)


def _groups(gold: Iterable[Entity], found: Iterable[Entity]) -> Iterator[tuple[list[Entity], list[Entity]]]:
    """Distinct entities of one label that overlap in a chain. No match joins two groups, which keeps pairing quick."""
    distinct = {(each.label, each.spans, side) for side, entities in enumerate((gold, found)) for each in entities}
    group: tuple[list[Entity], list[Entity]] = [], []
    current, reach = None, 0
    for label, spans, side in sorted(distinct):
        if label != current or spans[0][0] >= reach:
            if current is not None:
                yield group
            group, current, reach = ([], []), label, 0
        group[side].append(Entity(label, spans))
        reach = max(reach, spans[-1][1])
    if current is not None:
        yield group


def _exact(gold: list[Entity], found: list[Entity]) -> _Credits:
    both = set(gold) & set(found)
    return [each in both for each in gold], [each in both for each in found]


def _inexact(gold: list[Entity], found: list[Entity]) -> _Credits:
    return (
        [any(shared_characters(each, other) for other in found) for each in gold],
        [any(shared_characters(each, other) for other in gold) for each in found],
    )


def _lenient(gold: list[Entity], found: list[Entity]) -> _Credits:
    credits: _Credits = [0.0] * len(gold), [0.0] * len(found)
    if not gold or not found:
        return credits
    table = [[_jaccard(each, other) for other in found] for each in gold]
    pairs: Iterable[tuple[int, int]] = [(0, 0)]
    if len(gold) + len(found) > 2:
        from scipy.optimize import linear_sum_assignment  # slow to import, and often not needed

        pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    for row, column in pairs:
        credits[0][row] = credits[1][column] = table[row][column]
    return credits


def _jaccard(first: Entity, second: Entity) -> float:
    shared = shared_characters(first, second)
    return shared / (_length(first) + _length(second) - shared)


_CREDITS = {"exact": _exact, "inexact": _inexact, "lenient": _lenient}
