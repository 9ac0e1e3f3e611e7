"""Teach a trained network new sentences while its answers to all others stay as they were.

A replayed sentence's target is the original network's own probabilities. Its labels would move the network too, and
any move costs a fact in some language, which bars promotion.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import kl_div

from extractor.tagging.network import Network
from extractor.training.corpus import Example
from extractor.training.recipe import Schedule
from extractor.training.trainer import (
    Objective,
    Row,
    mixed_precision,
    optimise,
    tagged_rows,
    tagging_loss,
    tagging_rates,
)

_UNLABELLED = -1
_REPLAY_WEIGHT = 8.0


class Epoch(NamedTuple):
    labelled: Sequence[Example]
    replayed: Sequence[str]


def fine_tune(
    network: Network, original: Network, tokenizer: Tokenizer, epoch: Callable[[], Epoch], schedule: Schedule
) -> list[float]:
    """Train `network` in place, and return each epoch's loss a token."""
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = schedule.dropout

    def rows() -> list[Row]:
        labelled, replayed = epoch()
        blank = tagged_rows(network, tokenizer, [Example(text, []) for text in replayed])
        unlabelled = [(ids, [[_UNLABELLED] * len(column) for column in columns]) for ids, columns in blank]
        return [*tagged_rows(network, tokenizer, labelled), *unlabelled]

    def loss(tokens: Tensor, tags: Tensor) -> Tensor:
        replayed = tags[:, 0, 0] == _UNLABELLED
        with mixed_precision():
            btn, overlap = (scores.float() for scores in network(tokens))
        total = torch.zeros((), device=tokens.device)
        if not replayed.all():
            total += tagging_loss(network, btn[~replayed], overlap[~replayed], tags[~replayed])
        if replayed.any():
            with torch.no_grad(), mixed_precision():
                old_btn, old_overlap = original.to(tokens.device)(tokens[replayed])
            total += _REPLAY_WEIGHT * _divergence(btn[replayed], old_btn, btn.shape[-1])
            total += _REPLAY_WEIGHT * _divergence(overlap[replayed], old_overlap, network.overlap_tags)
        return total

    return optimise(network, Objective(rows, loss, tagging_rates(network, schedule)), schedule)


def _divergence(scores: Tensor, old_scores: Tensor, tag_count: int) -> Tensor:
    new, old = (each.float().reshape(-1, tag_count).log_softmax(dim=-1) for each in (scores, old_scores))
    return kl_div(new, old, reduction="sum", log_target=True)
