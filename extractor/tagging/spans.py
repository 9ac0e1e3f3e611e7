"""The cascaded span decoder: which tokens start an entity of each label, and then where each of those ends.

Spans are scored whole, so entities may nest and cross. A piece of a discontinuous entity is a span of one more kind.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, embedding, logsigmoid

from extractor.tagging.folder import Design
from extractor.tagging.joining import Piece, PieceJoiner, TokenEntity

LEAST_PERCENT = 5
_SIZE = 64
_RARE = -4.0  # the logit that a start, an end or an inside begins with


class _Edges(NamedTuple):
    """For each token: logits by kind of span, and its state as a span's first and as its last."""

    starts: Tensor
    ends: Tensor
    insides: Tensor
    as_first: Tensor
    as_last: Tensor


class SpanDecoder(nn.Module):
    least_percents: Tensor  # the confidence that an unbroken and a discontinuous entity need; training tunes them

    def __init__(self, word_width: int, context_width: int, label_count: int, design: Design) -> None:
        super().__init__()
        self._piece_kind, self._kinds = label_count, label_count + design.discontinuous
        self._longest = design.longest_span
        self.edges = nn.Linear(context_width, 3 * self._kinds + 2 * _SIZE)
        self.kind = nn.Embedding(self._kinds, _SIZE)
        self.length = nn.Parameter(torch.zeros(design.longest_span, _SIZE))
        self.pair = nn.Linear(_SIZE, 1)
        # Saved weights go by this attribute's name.
        self.linker = PieceJoiner(word_width, context_width, label_count) if design.discontinuous else None
        self.register_buffer("least_percents", torch.tensor([40.0, 30.0]))
        nn.init.constant_(self.edges.bias[: 3 * self._kinds], _RARE)
        nn.init.normal_(self.kind.weight, std=0.3)

    def loss(self, words: Tensor, context: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        edges = self._edges(context)
        spans = sorted(
            {
                (row, first, entity.label if len(entity.pieces) == 1 else self._piece_kind, last)
                for row, entities in enumerate(gold)
                for entity in entities
                for first, last in entity.pieces
                if 0 <= first <= last < min(context.shape[1], first + self._longest)
                and (self.linker or len(entity.pieces) == 1)
            }
        )
        targets = torch.zeros(3, *edges.starts.shape)
        for row, first, kind, last in spans:
            targets[0, row, first, kind] = targets[1, row, last, kind] = targets[2, row, first : last + 1, kind] = 1
        total = binary_cross_entropy_with_logits(torch.stack(edges[:3]), targets.to(context.device), reduction="sum")
        if spans:
            rows, firsts, kinds, lasts = torch.tensor(spans, device=context.device).unbind(dim=1)
            total = total + cross_entropy(self._end_logits(edges, rows, firsts, kinds), lasts - firsts, reduction="sum")
        if self.linker:
            for row, (likely, own) in enumerate(zip(self._pieces(edges), gold, strict=True)):
                right = {
                    (first, last) for owner, first, kind, last in spans if (owner, kind) == (row, self._piece_kind)
                }
                total = total + self.linker.loss(words[row], context[row], sorted(right | set(likely)), own)
        return total

    def decode(self, words: Tensor, context: Tensor) -> list[list[TokenEntity]]:
        edges = self._edges(context)
        least, least_linked = ((self.least_percents - 0.5) / 100).tolist()  # confidences are rounded
        starts = edges.starts[..., : self._piece_kind].sigmoid()
        rows, firsts, labels = (starts >= least).nonzero().unbind(dim=1)
        probabilities = starts[rows, firsts, labels, None] * self._end_logits(edges, rows, firsts, labels).softmax(-1)
        kept, extra = (probabilities >= least).nonzero().unbind(dim=1)
        found: list[list[TokenEntity]] = [[] for _ in context]
        spans = torch.stack([rows[kept], labels[kept], firsts[kept], firsts[kept] + extra], dim=1).tolist()
        for (row, label, first, last), probability in zip(spans, probabilities[kept, extra].tolist(), strict=True):
            found[row].append(TokenEntity(label, ((first, last),), probability))
        if self.linker:
            for row, pieces in enumerate(self._pieces(edges)):
                found[row] += self.linker.decode(words[row], context[row], pieces, least_linked)
        return found

    def _edges(self, context: Tensor) -> _Edges:
        return _Edges(*self.edges(context).float().split([self._kinds] * 3 + [_SIZE] * 2, dim=-1))

    def _end_logits(self, edges: _Edges, rows: Tensor, firsts: Tensor, kinds: Tensor) -> Tensor:
        """The cascade's second step: for each start, a logit for each length of its span."""
        length = edges.starts.shape[1]
        lasts = firsts[:, None] + torch.arange(self._longest, device=firsts.device)
        tokens = rows[:, None] * length + lasts.clamp(max=length - 1)
        own = tokens * self._kinds + kinds[:, None]
        start = edges.as_first[rows, firsts] + self.kind(kinds)
        hidden = embedding(tokens, edges.as_last.flatten(0, 1)) + start[:, None] + self.length
        logits: Tensor = self.pair(hidden.relu())[..., 0].float() + edges.ends.take(own)
        return (logits + logsigmoid(edges.insides.take(own)).cumsum(dim=1)).masked_fill(lasts >= length, -torch.inf)

    @torch.no_grad()
    def _pieces(self, edges: _Edges) -> list[dict[Piece, float]]:
        """Each window's likeliest pieces of discontinuous entities, with their probabilities."""
        batch, length, _ = edges.starts.shape
        count = min(length, 8 + length // 10)
        starts, firsts = edges.starts[..., self._piece_kind].sigmoid().topk(count)
        rows = torch.arange(batch, device=firsts.device).repeat_interleave(count)
        ends = self._end_logits(edges, rows, firsts.flatten(), torch.full_like(rows, self._piece_kind)).softmax(dim=-1)
        probabilities, best = (starts[..., None] * ends.view(batch, count, -1)).flatten(1).topk(count)
        firsts = firsts.gather(1, best // self._longest)
        lasts = (firsts + best % self._longest).clamp(max=length - 1)
        return [
            {(first, last): probability for first, last, probability in reversed(list(zip(*window, strict=True)))}
            for window in zip(firsts.tolist(), lasts.tolist(), probabilities.tolist(), strict=True)
        ]
