"""What an encoding cannot represent, found by encoding, decoding and comparing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from extractor.labelled.document import Document
from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity, Span
from extractor.tagging.formats import one_word

DISCONTINUOUS = "discontinuous"
NO_COLUMN = "overlapping, with no free column"
OFF_TOKENS = "with an edge inside a token or in white space"
OTHER_LABEL = "with a label outside the scheme"
SPACED_LABEL = "with white space in the label, which becomes _"
WHITE_SPACE = "with white space at an edge, which is trimmed"
ACROSS_LINES = "with pieces parted only by a line break, which are joined"


@dataclass
class Losses:
    entities: int = 0  # distinct ones, in all
    lost: Counter[str] = field(default_factory=Counter)  # entities that do not come back as they were, by reason
    dropped: Counter[str] = field(default_factory=Counter)  # all else that is left out, by name
    first_places: dict[str, str] = field(default_factory=dict)  # where each reason first applies

    def count_written(self, document: Document, back: Iterable[Entity], flat: bool) -> None:
        """Adds a document whose entities were read `back` from a file, which has only BIO tags if it is `flat`."""
        for label, spans in self._missing(document.entities, back):
            words = [document.text[start:end] for start, end in spans]
            if flat and len(spans) > 1:
                reason = DISCONTINUOUS
            elif any(each.strip("\ufeff").strip() != each for each in words):
                reason = WHITE_SPACE
            elif one_word(label) != label:
                reason = SPACED_LABEL
            else:
                reason = NO_COLUMN if flat else ACROSS_LINES
            self.lost[reason] += 1
            self.first_places.setdefault(reason, document.place)

    def count_encoded(self, schemes: Sequence[Columns], entities: Sequence[Entity], offsets: Sequence[Span]) -> None:
        """Adds a passage as the tag columns of `schemes` hold it, for tokens at `offsets`."""
        back = [entity for scheme in schemes for entity in _round_trip(scheme, entities, offsets)]
        for label, spans in self._missing(entities, back):
            own = [scheme for scheme in schemes if label in scheme.labels]
            if not own:
                reason = OTHER_LABEL
            elif not ({edge for span in offsets for edge in span}).issuperset(edge for span in spans for edge in span):
                reason = OFF_TOKENS
            elif any(each.spans == spans for one in own for each in _round_trip(one, [Entity(label, spans)], offsets)):
                reason = NO_COLUMN  # alone, it comes back
            else:
                reason = DISCONTINUOUS if len(spans) > 1 else OFF_TOKENS
            self.lost[reason] += 1

    def lines(self) -> list[str]:
        """For people to read. Empty if nothing is lost."""
        lines = []
        if total := self.lost.total():
            lines.append(
                f"{total:,} of {self.entities:,} entities ({total / self.entities:.1%}) cannot be represented:"
            )
            for reason, count in self.lost.most_common():
                place = self.first_places.get(reason)
                lines.append(f"  {count:,} {reason}" + (f" (first in {place})" if place else ""))
        if self.dropped:
            lines.append("Left out, having no place in the format:")
            lines += [f"  {count:,} × {name}" for name, count in self.dropped.most_common()]
        return lines

    def as_json(self) -> dict[str, Any]:
        return {"entities": self.entities, "lost": dict(self.lost), "dropped": dict(self.dropped)}

    def _missing(self, entities: Iterable[Entity], back: Iterable[Entity]) -> list[tuple[str, tuple[Span, ...]]]:
        distinct = {(entity.label, entity.spans) for entity in entities}
        self.entities += len(distinct)
        return sorted(distinct - {(entity.label, entity.spans) for entity in back})


def column_losses(schemes: Sequence[Columns], rows: Iterable[tuple[Sequence[Entity], Sequence[Span]]]) -> Losses:
    """What training cannot be shown, of passages given as their entities and their tokens' offsets."""
    losses = Losses()
    for entities, offsets in rows:
        losses.count_encoded(schemes, entities, offsets)
    return losses


def _round_trip(scheme: Columns, entities: Sequence[Entity], offsets: Sequence[Span]) -> list[Entity]:
    sure = [1.0] * len(offsets)
    return [entity for column in scheme.encode(entities, offsets) for entity in scheme.decode(column, offsets, sure)]
