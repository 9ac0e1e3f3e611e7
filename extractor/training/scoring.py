"""Entity precision, recall and F1 of a tagger on labelled sentences."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from extractor.tagging.entities import Entity
from extractor.tagging.tagger import Tagger
from extractor.training.corpus import Example


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    inexact_f1: float  # any overlap with an entity of the same label counts
    support: int


def score(tagger: Tagger, examples: Sequence[Example]) -> dict[str, Score]:
    """Micro scores under "all", and by label."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for example, tagged in zip(examples, tagger.tag([example.text for example in examples]), strict=True):
        for side, own, others in (("gold", example.entities, tagged.entities), ("found", tagged.entities, example.entities)):
            for entity in own:
                alike = [other for other in others if other.label == entity.label]
                for label in ("all", entity.label):
                    counts[label][side] += 1
                    counts[label][f"{side} exact"] += any(other.spans == entity.spans for other in alike)
                    counts[label][f"{side} inexact"] += any(_overlap(other, entity) for other in alike)
    return {label: _score(count) for label, count in sorted(counts.items(), key=lambda item: -item[1]["gold"])}


def _overlap(first: Entity, second: Entity) -> bool:
    return any(a < d and c < b for a, b in first.spans for c, d in second.spans)


def _score(count: Counter[str]) -> Score:
    def figures(match: str) -> tuple[float, float, float]:
        precision, recall = (count[f"{side} {match}"] / (count[side] or 1) for side in ("found", "gold"))
        return precision, recall, 2 * precision * recall / (precision + recall or 1)

    return Score(*figures("exact"), figures("inexact")[2], count["gold"])
