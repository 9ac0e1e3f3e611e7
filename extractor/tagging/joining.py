"""Joins the pieces of discontinuous entities, however far apart they lie in a window.

A link goes from one piece to the next, and says of which label the entity is, whether the first piece opens it and
whether the second closes it. An entity is a chain of links from an opening to a closing. Entities may share pieces.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

Piece = tuple[int, int]  # its first and last token
_OPENS, _CLOSES, _ROLES = 1, 2, 4
_SIZE = 128
_GAUGES = 8
_DISTANCES = 16
_MOST_PIECES = 4
_PIECE_WEIGHT = 0.25


class TokenEntity(NamedTuple):
    label: int
    pieces: tuple[Piece, ...]
    probability: float = 1.0


class PieceJoiner(nn.Module):
    def __init__(self, word_width: int, context_width: int, label_count: int) -> None:
        super().__init__()
        self.piece = nn.Sequential(nn.Linear(2 * context_width + word_width, _SIZE), nn.GELU(), nn.Dropout(0.2))
        self.earlier, self.later, self.together = (nn.Linear(_SIZE, _SIZE) for _ in range(3))
        # Summed over a gap, these learn to count what parts two pieces, such as full stops and rival pieces.
        self.gauges = nn.Linear(context_width, _GAUGES)
        self.gap = nn.Linear(_GAUGES, _SIZE)
        self.distance = nn.Embedding(_DISTANCES, _SIZE)
        self.link = nn.Linear(_SIZE, label_count * _ROLES)
        nn.init.zeros_(self.distance.weight)
        nn.init.constant_(self.gauges.bias, -3.0)
        nn.init.constant_(self.link.bias, -5.0)

    def forward(self, words: Tensor, context: Tensor, pieces: Sequence[Piece]) -> tuple[Tensor, Tensor]:
        """For one window: the pairs (2, pairs) of its sorted pieces that do not overlap, and their links' logits."""
        firsts, lasts = torch.tensor(pieces, device=words.device).unbind(dim=1)
        positions = torch.arange(len(words), device=words.device)
        within = ((firsts[:, None] <= positions) & (positions <= lasts[:, None])) / (lasts - firsts + 1)[:, None]
        states = self.piece(torch.cat([context[firsts], context[lasts], within.to(words.dtype) @ words], dim=-1))
        pairs = (lasts[:, None] < firsts).nonzero().T
        earlier, later = pairs
        counts = nn.functional.softplus(self.gauges(context).float()).cumsum(dim=0)
        gaps = (counts[firsts[later] - 1] - counts[lasts[earlier]]).clamp(min=0).log1p()
        distances = (2 * (firsts[later] - lasts[earlier]).log2()).long().clamp(max=_DISTANCES - 1)
        hidden = self.earlier(states).index_select(0, earlier) + self.later(states).index_select(0, later)
        hidden = hidden + self.together(states.index_select(0, earlier) * states.index_select(0, later))
        return pairs, self.link((hidden + self.gap(gaps) + self.distance(distances)).relu()).float()

    def loss(self, words: Tensor, context: Tensor, pieces: Sequence[Piece], gold: Sequence[TokenEntity]) -> Tensor:
        """`pieces` are the likeliest and the right ones, so the wrong links that it learns from are the hard ones."""
        pairs, logits = self(words, context, pieces)
        places = {piece: index for index, piece in enumerate(pieces)}
        targets = logits.new_zeros(len(pieces), len(pieces), logits.shape[1])
        for label, chain, _ in gold:
            for first, second in pairwise(chain):
                if first in places and second in places:
                    role = _OPENS * (first == chain[0]) + _CLOSES * (second == chain[-1])
                    targets[places[first], places[second], label * _ROLES + role] = 1
        return binary_cross_entropy_with_logits(logits, targets[pairs[0], pairs[1]], reduction="sum")

    def decode(self, words: Tensor, context: Tensor, found: dict[Piece, float], least: float) -> Iterator[TokenEntity]:
        """Chains of the pieces `found`. A link's probability is lowered by doubt of either piece."""
        pieces = sorted(found)
        pairs, logits = self(words, context, pieces)
        sureness = logits.new_tensor([found[piece] for piece in pieces])
        probabilities = logits.sigmoid() * (sureness[pairs].prod(dim=0) ** _PIECE_WEIGHT)[:, None]
        kept = probabilities >= least
        chains: list[tuple[TokenEntity, int]] = []
        onward: dict[tuple[int, Piece], list[tuple[Piece, int, float]]] = defaultdict(list)
        ends = pairs.T.tolist()
        for (pair, kind), probability in zip(kept.nonzero().tolist(), probabilities[kept].tolist(), strict=True):
            (label, role), (first, second) = divmod(kind, _ROLES), (pieces[index] for index in ends[pair])
            if role & _OPENS:
                chains.append((TokenEntity(label, (first, second), probability), role))
            else:
                onward[label, first].append((second, role, probability))
        while chains:
            chain, role = chains.pop()
            if role & _CLOSES:
                yield chain
            elif len(chain.pieces) < _MOST_PIECES:
                chains += [
                    (TokenEntity(chain.label, (*chain.pieces, piece), min(chain.probability, probability)), next_role)
                    for piece, next_role, probability in onward[chain.label, chain.pieces[-1]]
                ]
