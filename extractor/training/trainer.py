"""The training loop, the same for a teacher, a student and pre-training."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import Module, Parameter
from torch.nn.functional import cross_entropy

from extractor.tagging.network import Network
from extractor.tagging.tokens import batches_of_one_length, plain, tokenise
from extractor.training.corpus import Example
from extractor.training.recipe import Schedule
from extractor.training.vocabulary import without_words

log = logging.getLogger(__name__)
_WARM_UP = 0.06
_SPELLED_OUT = 0.25  # of sentences, so that the pieces of common words keep their meaning for rare ones
_BATCHES_A_STEP = 2  # a batch has one length, so a step mixes several

Row = tuple[list[int], Sequence[Any]]  # a window's tokens, and its targets
Rates = list[tuple[list[Parameter], float]]  # the weights that learn, each group with its peak learning rate


class Objective(NamedTuple):
    """What a network is trained to do."""

    epoch_rows: Callable[[], list[Row]]
    loss: Callable[[Tensor, Tensor], Tensor]  # of a batch's tokens and targets, summed over the tokens
    rates: Rates


def fit(
    network: Network,
    tokenizer: Tokenizer,
    epoch_examples: Callable[[], Sequence[Example]],
    schedule: Schedule,
    after_epoch: Callable[[], None] = lambda: None,
) -> list[float]:
    """Train in place to tag, and return each epoch's loss a token."""
    unknown = tokenizer.encode("\U0001f9ff", add_special_tokens=False).ids[0]
    speller = without_words(tokenizer)

    def loss(tokens: Tensor, tags: Tensor) -> Tensor:
        hidden = (torch.rand(tokens.shape) < schedule.token_dropout).to(tokens.device)
        with mixed_precision():
            btn, overlap = network(tokens.masked_fill(hidden, unknown))
        return tagging_loss(network, btn.float(), overlap.float(), tags)

    def epoch_rows() -> list[Row]:
        examples = list(epoch_examples())
        random.shuffle(examples)
        cut = int(_SPELLED_OUT * len(examples))
        return tagged_rows(network, speller, examples[:cut]) + tagged_rows(network, tokenizer, examples[cut:])

    return optimise(network, Objective(epoch_rows, loss, tagging_rates(network, schedule)), schedule, after_epoch)


def optimise(
    model: Module, objective: Objective, schedule: Schedule, after_epoch: Callable[[], None] = lambda: None
) -> list[float]:
    """Train in place, and return each epoch's loss a token."""
    device = _device()
    model.to(device).train()
    learning = [weight for weights, _ in objective.rates for weight in weights]
    optimiser = torch.optim.AdamW(
        [{"params": weights} for weights, _ in objective.rates], weight_decay=0.02, fused=True
    )
    losses = []
    for epoch in range(schedule.epochs):
        started, total, seen, waiting = time.monotonic(), 0.0, 0, 0
        batches = _batches(objective.epoch_rows(), schedule.step_tokens // _BATCHES_A_STEP)
        for number, (tokens, targets) in enumerate(batches, 1):
            loss = objective.loss(tokens.to(device), targets.to(device))
            torch.autograd.backward(loss / schedule.step_tokens)
            total, seen, waiting = total + loss.item(), seen + tokens.numel(), waiting + tokens.numel()
            if waiting >= 0.8 * schedule.step_tokens or number == len(batches):
                progress = (epoch + (number - 0.5) / len(batches)) / schedule.epochs
                scale = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
                for group, (_, rate) in zip(optimiser.param_groups, objective.rates, strict=True):
                    group["lr"] = rate * scale
                torch.nn.utils.clip_grad_norm_(learning, 1.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
                waiting = 0
        losses.append(total / seen)
        rate = seen / (time.monotonic() - started)
        log.info("Epoch %d of %d: loss %.4f, %d tokens a second", epoch + 1, schedule.epochs, losses[-1], rate)
        after_epoch()
    model.cpu().eval()
    return losses


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it."""
    device = _device()
    half = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=half)


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def tagging_rates(network: Network, schedule: Schedule) -> Rates:
    network.encoder.get_input_embeddings().requires_grad_(schedule.train_embeddings)
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    heads = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]
    return [(encoder, schedule.encoder_rate), (heads, schedule.head_rate)]


def tagging_loss(network: Network, btn: Tensor, overlap: Tensor, tags: Tensor) -> Tensor:
    path, columns = tags[:, 0], tags[:, 1:].transpose(1, 2)
    # The token loss beside the CRF's makes each label's probability mean what it says.
    likelihood = network.crf(btn, path, torch.ones_like(path, dtype=torch.bool))
    flat: Tensor = cross_entropy(btn.flatten(0, 1), path.flatten(), reduction="sum") - likelihood
    return flat / 2 + cross_entropy(overlap.reshape(-1, network.overlap_tags), columns.flatten(), reduction="sum")


def tagged_rows(network: Network, tokenizer: Tokenizer, examples: Sequence[Example]) -> list[Row]:
    btn, overlap = network.settings.btn, network.settings.overlap
    rows: list[Row] = []
    for example, tokens in zip(examples, tokenise(tokenizer, [plain(each.text) for each in examples]), strict=True):
        columns = btn.encode(example.entities, tokens.offsets) + overlap.encode(example.entities, tokens.offsets)
        rows += [(ids, [column[covered] for column in columns]) for ids, covered, _ in tokens.windows()]
    return rows


def _batches(rows: list[Row], token_budget: int) -> list[tuple[Tensor, Tensor]]:
    random.shuffle(rows)
    batches = [
        (torch.tensor([rows[index][0] for index in batch]), torch.tensor([rows[index][1] for index in batch]))
        for batch in batches_of_one_length([len(ids) for ids, _ in rows], token_budget)
    ]
    random.shuffle(batches)
    return batches
