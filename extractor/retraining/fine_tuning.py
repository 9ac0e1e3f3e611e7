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

from extractor.labelled.examples import Example
from extractor.tagging.network import Network, mixed_precision
from extractor.training.recipe import Schedule
from extractor.training.supervised import Targets, column_loss, tagged_rows, tagging_rates
from extractor.training.trainer import Objective, Row, optimise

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
        return [*tagged_rows(network, tokenizer, labelled), *((ids, None) for ids, _ in blank)]

    def loss(tokens: Tensor, targets: list[Targets | None]) -> Tensor:
        replayed = torch.tensor([each is None for each in targets], device=tokens.device)
        with mixed_precision(tokens.device.type):
            btn, overlap = (scores.float() for scores in network(tokens))
        total = torch.zeros((), device=tokens.device)
        if not replayed.all():
            total += column_loss(network, btn[~replayed], overlap[~replayed], [each for each in targets if each])
        if replayed.any():
            with torch.no_grad(), mixed_precision(tokens.device.type):
                old_btn, old_overlap = original.to(tokens.device)(tokens[replayed])
            total += _REPLAY_WEIGHT * _divergence(btn[replayed], old_btn, btn.shape[-1])
            total += _REPLAY_WEIGHT * _divergence(overlap[replayed], old_overlap, network.overlap_tags)
        return total

    return optimise(network, Objective(rows, loss, tagging_rates(network, schedule)), schedule)


def _divergence(scores: Tensor, old_scores: Tensor, tag_count: int) -> Tensor:
    new, old = (each.float().reshape(-1, tag_count).log_softmax(dim=-1) for each in (scores, old_scores))
    return kl_div(new, old, reduction="sum", log_target=True)
