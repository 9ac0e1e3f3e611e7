"""Teach the shipped linker a site's labels, while every answer without a label stays the original's own."""

import copy
import logging
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, kl_div

from extractor.facts.linking.folder import LINKER_INPUTS
from extractor.retraining.rehearsal import CHOICES, OUTPUTS, Label
from extractor.retraining.row_lessons import RowLesson
from extractor.training.linking.networks import Linker
from extractor.training.optimiser import Optimiser, Rates, share_of_peak

log = logging.getLogger(__name__)
_WORD_RATE, _NETWORK_RATE, _WARM_UP = 0.1, 5e-5, 0.1
_LEAST_STEPS, _MOST_STEPS, _EPOCHS = 80, 2000, 6
_TAUGHT, _CONFIRMED, _REPLAYED = 2, 2, 2  # reports in a step
_RARE = 0.02  # the share of rightly read reports that may hold a token that counts as the site's own
_BESIDE_LABEL = 0.05  # the weight of a labelled term's other answers, which may have to move with it


def tune_linker(linker: Linker, words: Tensor, site: Sequence[RowLesson], replay: Sequence[RowLesson]) -> Tensor:
    """Trains the network in place. Returns the word vectors, of which only the site's own have moved."""
    original = copy.deepcopy(linker.eval()).requires_grad_(False)
    taught, confirmed = [each for each in site if each.labels], [each for each in site if not each.labels]
    own = _own_tokens(taught, [*confirmed, *replay])
    vectors = _OwnVectors(words, own)
    rates: Rates = [([vectors.own], _WORD_RATE), (list(linker.parameters()), _NETWORK_RATE)]
    optimiser = Optimiser(linker, rates, 0.0)
    # Other reports show what must not change, and none better than those with the same tokens.
    alike = [each for each in replay if not set(own).isdisjoint(each.inputs.tokens.tolist())]
    pools = [(taught, _TAUGHT), (confirmed, _CONFIRMED), (alike, 1), (replay, _REPLAYED)]
    streams = [(_shuffled(pool), count) for pool, count in pools]
    steps = min(_MOST_STEPS, max(_LEAST_STEPS, _EPOCHS * len(taught) // _TAUGHT))
    log.info("Tuning the linker on %d reports and %d rare tokens, for %d steps", len(taught), len(own), steps)
    for step in range(steps):
        # One at a time, so that a report is read without padding, as in use.
        for inputs, labels in (each for stream, count in streams for each in islice(stream, count)):
            tokens, *rest = (torch.from_numpy(getattr(inputs, name))[None] for name in LINKER_INPUTS)
            torch.autograd.backward(_loss(linker(vectors.of(tokens), *rest), original(words[tokens], *rest), labels))
        optimiser.step(share_of_peak((step + 0.5) / steps, _WARM_UP))
        vectors.clamp()
    return vectors.of(torch.arange(len(words))).detach()


class _OwnVectors:
    """Word vectors of which a few learn."""

    def __init__(self, words: Tensor, tokens: list[int]) -> None:
        self._words, self._limit = words, float(words.abs().max())
        self.own = nn.Parameter(words[[0, *tokens]])
        self._rows = torch.zeros(len(words), dtype=torch.long)
        self._rows[tokens] = torch.arange(1, len(tokens) + 1)

    def of(self, tokens: Tensor) -> Tensor:
        rows = self._rows[tokens]
        return torch.where(rows[..., None] > 0, self.own[rows], self._words[tokens])

    def clamp(self) -> None:
        """They are stored as int8, on the scale of the others."""
        self.own.data.clamp_(-self._limit, self._limit)


def _own_tokens(taught: Sequence[RowLesson], others: Sequence[RowLesson]) -> list[int]:
    """Those that recur in the misread reports and are rare elsewhere, so that they can move far at no cost."""
    own, other = (
        Counter(token for each in pool for token in set(each.inputs.tokens.tolist())) for pool in (taught, others)
    )
    return sorted(token for token, count in own.items() if count > 1 and other[token] <= _RARE * len(others))


def _shuffled(lessons: Sequence[RowLesson]) -> Iterator[RowLesson]:
    while lessons:
        yield from random.sample(lessons, len(lessons))


def _loss(scores: Sequence[Tensor], old_scores: Sequence[Tensor], labels: Sequence[Label]) -> Tensor:
    total = torch.zeros(())
    for output, (new,), (old,) in zip(OUTPUTS, scores, old_scores, strict=False):
        is_choice = output in CHOICES
        wanted = old.softmax(dim=-1) if is_choice else old.sigmoid()
        weights = torch.ones_like(wanted)
        weights[[each.term for each in labels]] = _BESIDE_LABEL
        for _, term, column, holds in (each for each in labels if each.output == output):
            asked = (term, slice(None) if is_choice else column)
            wanted[asked], weights[asked] = 0, 1
            wanted[term, column] = holds
        if is_choice:
            losses = kl_div(new.log_softmax(dim=-1), wanted, reduction="none")
        else:
            losses = binary_cross_entropy_with_logits(new, wanted, reduction="none")
        total = total + (weights * losses).sum()
    return total
