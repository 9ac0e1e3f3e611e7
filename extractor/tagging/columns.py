"""Entities as columns of tags, one tag a token, and back.

A column is BIO. An overlap column also has D, which resumes the column's last entity of that label after a gap: that
is how a discontinuous entity is written. Tag 0 is O; a label's tags follow each other in the order B, I, D.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extractor.tagging.entities import Entity, Span
from extractor.tagging.viterbi import Indexes, Scores

BEGIN, INSIDE, RESUME = range(3)
FORBIDDEN = -1e4
# These lie inside other entities so often that they fill columns from the last, which keeps each column's job steady.
INNER_LABELS = ("Measure", "Abbreviation")


class Columns:
    def __init__(
        self, labels: Sequence[str], count: int, discontinuous: bool, inner: Sequence[str] = INNER_LABELS
    ) -> None:
        self._inner = inner
        self.labels = list(labels)
        self.count = count
        self._step = 3 if discontinuous else 2
        self._first_tag = {label: 1 + self._step * index for index, label in enumerate(labels)}
        self.tag_count = 1 + self._step * len(labels)

    def constraints(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Scores to add for starting on each tag, and for going from each tag to each: I only continues its label."""
        starts = np.zeros(self.tag_count, np.float32)
        transitions = np.zeros((self.tag_count, self.tag_count), np.float32)
        for first in self._first_tag.values():
            starts[first + INSIDE : first + self._step] = FORBIDDEN
            transitions[:, first + INSIDE] = FORBIDDEN
            transitions[first : first + self._step, first + INSIDE] = 0
        return starts, transitions

    def encode(self, entities: Iterable[Entity], offsets: Sequence[Span]) -> list[list[int]]:
        """The columns for tokens at `offsets`. An entity of another scheme, or with no room left, is left out."""
        columns = [[0] * len(offsets) for _ in range(self.count)]
        taken: list[set[int]] = [set() for _ in columns]
        middles = [(start + end) / 2 for start, end in offsets]
        own = [entity for entity in entities if entity.label in self._first_tag]
        own.sort(key=lambda entity: (entity.label in self._inner, entity.spans[0][0], -entity.spans[-1][1]))
        for entity in own:
            pieces = [range(bisect_right(middles, start), bisect_left(middles, end)) for start, end in entity.spans]
            if not all(pieces) or (len(pieces) > 1 and self._step == 2):
                continue
            extent = set(range(pieces[0].start, pieces[-1].stop))  # gaps too, or D would resume the wrong entity
            order = range(self.count)[:: -1 if entity.label in self._inner else 1]
            if (number := next((number for number in order if not taken[number] & extent), None)) is not None:
                column = columns[number]
                taken[number] |= extent
                first = self._first_tag[entity.label]
                for piece in pieces:
                    column[piece.start : piece.stop] = [first + INSIDE] * len(piece)
                    column[piece.start] = first + (BEGIN if piece is pieces[0] else RESUME)
        return columns

    def decode(self, column: Sequence[int], offsets: Sequence[Span], probabilities: Sequence[float]) -> list[Entity]:
        sentences = np.zeros(len(column), np.intp)
        found = self.decode_many(np.array(column, np.intp), offsets, np.array(probabilities, np.float32), sentences)
        return [entity for _, entity in found]

    def decode_many(
        self, column: Indexes, offsets: Sequence[Span], probabilities: Scores, sentences: Indexes
    ) -> list[tuple[int, Entity]]:
        """A column of sentences laid end to end. `sentences` numbers each token's; the result, each entity's."""
        tagged = np.flatnonzero(column)
        if not len(tagged):
            return []
        (labels, roles), owners = np.divmod(column[tagged] - 1, self._step), sentences[tagged]
        follows = np.concatenate([[False], (labels[1:] == labels[:-1]) & (owners[1:] == owners[:-1])])
        continues = follows & (roles == INSIDE) & (np.diff(tagged, prepend=0) == 1)
        pieces = np.flatnonzero(~continues)
        firsts, lasts = tagged[pieces].tolist(), tagged[np.append(pieces[1:], len(tagged)) - 1].tolist()
        spans = [(offsets[first][0], offsets[last][1]) for first, last in zip(firsts, lasts, strict=True)]
        opening = np.flatnonzero(~(follows & (roles == RESUME))[pieces])
        begins = pieces[opening]
        entities = map(
            Entity,
            [self.labels[label] for label in labels[begins].tolist()],
            [tuple(spans[first:last]) for first, last in pairwise([*opening.tolist(), len(spans)])],
            np.minimum.reduceat(probabilities[tagged], begins).astype(float).round(2).tolist(),
        )
        return list(zip(owners[begins].tolist(), entities, strict=True))
