"""A tagger's entities against the labels of sentences or of whole documents."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from extractor.labelled.document import Document, moved
from extractor.labelled.examples import Example
from extractor.labelled.metrics import MATCHES, Labelling, Subset, measure, shared_characters
from extractor.labelled.passages import cut
from extractor.tagging.columns import INNER_LABELS
from extractor.tagging.entities import Entity

if TYPE_CHECKING:
    from extractor.tagging.opening import AnyTagger

_SURE = 0.98


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    inexact_f1: float
    support: int
    lenient_f1: float


def score(tagger: "AnyTagger", examples: Sequence[Example]) -> dict[str, Score]:
    found = [tagged.entities for tagged in tagger.tag([example.text for example in examples])]
    return score_entities([example.entities for example in examples], found)


def score_entities(gold: Labelling, found: Labelling, only: Subset | None = None) -> dict[str, Score]:
    """Micro scores under "all", macro scores under "macro", and then by label."""
    gold, found = ([list(entities) for entities in side] for side in (gold, found))
    exact, inexact, lenient = (
        {"all": scores.micro, "macro": scores.macro}
        | {f"{label} (label)" if label in ("all", "macro") else label: each for label, each in scores.by_type.items()}
        for scores in (measure(gold, found, match, only) for match in MATCHES)
    )
    return {
        name: Score(each.precision, each.recall, each.f1, inexact[name].f1, each.support, lenient[name].f1)
        for name, each in exact.items()
    }


def tag_documents(
    tag: Callable[[list[str]], Sequence[Sequence[Entity]]], documents: Sequence[Document], passage_characters: int = 0
) -> list[list[Entity]]:
    """What `tag` finds in each document's folded passages, as offsets into its own text. The labels play no part."""
    cuts = [cut(document, passage_characters) for document in documents]
    tagged = iter(tag([each.folded[start:end] for each in cuts for start, end in each.passages]))
    return [
        moved(
            [entity.shifted(start) for start, _ in each.passages for entity in next(tagged)],
            each.cleaned.to_original,
        )
        for each in cuts
    ]


def disagreements(tagger: "AnyTagger", examples: Sequence[Example]) -> Iterator[str]:
    """Entities that the tagger is sure of and the labels deny. Run it on sentences that the tagger never saw."""
    for example, tagged in zip(examples, tagger.tag([example.text for example in examples]), strict=True):
        for found in tagged.entities:
            labels = [entity.label for entity in example.entities if shared_characters(entity, found)]
            if found.confidence >= _SURE and found.label not in labels and found.label not in INNER_LABELS:
                words = example.text[found.spans[0][0] : found.spans[-1][1]]
                yield f"{words}\tfound {found.label}\tlabelled {', '.join(labels) or 'nothing'}\t{example.text}"
