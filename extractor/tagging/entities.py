"""What the taggers find."""

from typing import NamedTuple

Span = tuple[int, int]


class Entity(NamedTuple):
    label: str  # a BERT-BTN type or an overlap label, the latter perhaps with a kind after a dot
    spans: tuple[Span, ...]
    confidence: float = 1.0

    def shifted(self, offset: int) -> "Entity":
        return Entity(self.label, tuple((start + offset, end + offset) for start, end in self.spans), self.confidence)


class Tagged(NamedTuple):
    """One sentence's entities, in order of position, and the probability of its least sure tag."""

    entities: list[Entity]
    confidence: float
