"""Entity precision, recall and F1 of a tagger on labelled sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extractor.tagging.columns import INNER_LABELS
from extractor.tagging.entities import Entity
from extractor.tagging.tagger import Tagger
from extractor.training.corpus import Example

_SURE = 0.98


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
        for side, own, others in (
            ("gold", example.entities, tagged.entities),
            ("found", tagged.entities, example.entities),
        ):
            for entity in own:
                alike = [other for other in others if other.label == entity.label]
                for label in ("all", entity.label):
                    counts[label][side] += 1
                    counts[label][f"{side} exact"] += any(other.spans == entity.spans for other in alike)
                    counts[label][f"{side} inexact"] += any(_overlap(other, entity) for other in alike)
    return {label: _score(count) for label, count in sorted(counts.items(), key=lambda item: -item[1]["gold"])}


def disagreements(tagger: Tagger, examples: Sequence[Example]) -> Iterator[str]:
    """Entities that the tagger is sure of and the labels deny. Run it on sentences that the tagger never saw."""
    for example, tagged in zip(examples, tagger.tag([example.text for example in examples]), strict=True):
        for found in tagged.entities:
            labels = [entity.label for entity in example.entities if _overlap(entity, found)]
            if found.confidence >= _SURE and found.label not in labels and found.label not in INNER_LABELS:
                words = example.text[found.spans[0][0] : found.spans[-1][1]]
                yield f"{words}\tfound {found.label}\tlabelled {', '.join(labels) or 'nothing'}\t{example.text}"


def _overlap(first: Entity, second: Entity) -> bool:
    return any(a < d and c < b for a, b in first.spans for c, d in second.spans)


def _score(count: Counter[str]) -> Score:
    def figures(match: str) -> tuple[float, float, float]:
        precision, recall = (count[f"{side} {match}"] / (count[side] or 1) for side in ("found", "gold"))
        return precision, recall, 2 * precision * recall / (precision + recall or 1)

    return Score(*figures("exact"), figures("inexact")[2], count["gold"])
