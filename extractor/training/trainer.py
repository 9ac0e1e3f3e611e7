"""The training loop, the same for every variant, a student, pre-training and a site's fine-tuning."""

import logging
import random
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from torch.nn import Module

from extractor.tagging.backends import can_use_cuda
from extractor.tagging.tokens import batches_of_one_length
from extractor.training.journal import Journal
from extractor.training.optimiser import Optimiser, Rates, share_of_peak
from extractor.training.recipe import Schedule

log = logging.getLogger(__name__)
_WARM_UP = 0.06
_BATCHES_A_STEP = 2  # a batch has one length, so a step mixes several

Row = tuple[list[int], Any]  # a window's tokens, and its targets


class Objective(NamedTuple):
    """What a network is trained to do."""

    epoch_rows: Callable[[], Sequence[Row]]
    loss: Callable[[Tensor, list[Any]], Tensor]  # of a batch's tokens and targets, summed over the tokens
    rates: Rates


def training_device() -> str:
    return "cuda" if can_use_cuda() else "cpu"


def padded(values: list[Any], length: int, filler: Any) -> list[Any]:
    """Padding repeats a window's closing marker, which has no label. Nothing masks it."""
    return values + [filler] * (length - len(values))


def optimise(model: Module, objective: Objective, schedule: Schedule, journal: Journal | None = None) -> list[float]:
    """Train in place, leave the model with its best weights, and return each epoch's loss a token."""
    journal = journal or Journal()
    model.to(training_device())
    optimiser = Optimiser(model, objective.rates, schedule.weight_decay, schedule.matrix_rate)
    journal.resume(model, optimiser)
    while (epoch := len(journal.history.losses)) < schedule.epochs and not journal.has_stalled(schedule.patience):
        started = time.monotonic()
        model.train()
        loss, tokens = _epoch(objective, optimiser, schedule, epoch)
        rate = tokens / (time.monotonic() - started)
        f1 = journal.record(model.eval(), optimiser, loss)
        dev = "" if f1 is None else f", dev F1 {f1:.4f}"
        log.info("Epoch %d of %d: loss %.4f%s, %d tokens a second", epoch + 1, schedule.epochs, loss, dev, rate)
    journal.restore_best(model)
    model.cpu().eval()
    return journal.history.losses


def _epoch(objective: Objective, optimiser: Optimiser, schedule: Schedule, epoch: int) -> tuple[float, int]:
    rows = list(objective.epoch_rows())
    random.shuffle(rows)
    lengths = [len(ids) + -len(ids) % schedule.pad_to for ids, _ in rows]
    step_tokens = schedule.batch * sum(lengths) // len(rows) or schedule.step_tokens
    batches = list(batches_of_one_length(lengths, step_tokens // _BATCHES_A_STEP))
    random.shuffle(batches)
    device = training_device()
    total, waiting = 0.0, 0
    shown = track(
        batches, f"Epoch {epoch + 1}", console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    for number, batch in enumerate(shown, 1):
        windows = [padded(rows[index][0], lengths[index], rows[index][0][-1]) for index in batch]
        tokens = torch.tensor(windows, device=device)
        loss = objective.loss(tokens, [rows[index][1] for index in batch])
        torch.autograd.backward(loss / step_tokens)
        total, waiting = total + loss.item(), waiting + tokens.numel()
        if waiting >= 0.8 * step_tokens or number == len(batches):
            progress = (epoch + (number - 0.5) / len(batches)) / schedule.epochs
            optimiser.step(share_of_peak(progress, _WARM_UP) if schedule.decay else 1)
            waiting = 0
    count = sum(len(ids) for ids, _ in rows)
    return total / count, count
