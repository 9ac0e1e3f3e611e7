"""The training loop of the line sorter and the linker, with the noise that stands for unseen words and slips."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from extractor.facts.linking.features import Inputs
from extractor.tagging.network import mixed_precision
from extractor.training.linking.lessons import TAGS, UNKNOWN, LinkerLesson, SorterLesson
from extractor.training.linking.networks import Linker, Sorter
from extractor.training.optimiser import Optimiser, Rates, share_of_peak

log = logging.getLogger(__name__)
Lesson = TypeVar("Lesson", LinkerLesson, SorterLesson)

_STEP_TOKENS = 2400
_MATRIX_RATE, _OTHER_RATE, _WORD_RATE = 5e-3, 3e-3, 3e-4
_WARM_UP = 0.03
_HIDDEN_TOKENS, _HIDDEN_TERMS, _HIDDEN_HINTS, _WRONG_TAGS = 0.06, 0.04, 0.2, 0.015


def _stacked(arrays: Sequence[Any], filler: int | None, multiple: int = 1) -> Tensor:
    """With no filler, the last row is repeated."""
    shape = np.maximum(1, np.max([each.shape for each in arrays], axis=0))
    shape[0] += -shape[0] % multiple  # bfloat16 kernels are prepared anew for each shape
    stack = np.full((len(arrays), *shape), filler or 0, arrays[0].dtype)
    for row, each in zip(stack, arrays, strict=True):
        row[tuple(map(slice, each.shape))] = each
        if filler is None and len(each):
            row[len(each) :] = each[-1]
    return torch.from_numpy(stack)


def _batch(words: nn.Embedding, inputs: Sequence[Inputs], noisy: bool) -> tuple[Tensor, dict[str, Tensor]]:
    fields = {
        name: _stacked(arrays, None if name == "token_sentences" else 0, 8 if name.startswith("token") else 1)
        for name, arrays in zip(Inputs._fields, zip(*inputs, strict=True), strict=True)
    }
    tokens, hints = fields.pop("tokens"), fields["term_hints"]
    seen = tokens > 0
    if noisy:
        unknown_terms = nn.functional.pad(torch.rand(hints.shape[:2]) < _HIDDEN_TERMS, (1, 0))
        seen &= (torch.rand(tokens.shape) > _HIDDEN_TOKENS) & ~unknown_terms.gather(1, fields["token_terms"])
        hints[..., 1:] *= torch.rand(hints.shape[:2])[..., None] > _HIDDEN_HINTS
        wrong = (torch.rand(hints.shape[:2]) < _WRONG_TAGS) & (hints[..., 0] > 0)
        hints[..., 0] = torch.where(wrong, torch.randint(1, len(TAGS), wrong.shape), hints[..., 0])
    return words(tokens) * seen[..., None], fields


def _choices(scores: Tensor, answers: Sequence[Any]) -> Tensor:
    right = _stacked(answers, UNKNOWN).long().flatten()
    return cross_entropy(scores.float().flatten(0, 1), right, ignore_index=UNKNOWN, reduction="sum")


def _verdicts(scores: Tensor, answers: Sequence[Any]) -> Tensor:
    right = _stacked(answers, UNKNOWN)
    known = right != UNKNOWN
    return binary_cross_entropy_with_logits(scores.float()[known], right[known].float(), reduction="sum")


def _pointing(scores: Tensor, answers: Sequence[Any]) -> Tensor:
    """Each pair by itself, and each term's choice of one head or of none, which scores 0. The choice learns faster."""
    right = _stacked(answers, UNKNOWN)
    scores = nn.functional.pad(scores.masked_fill(right == UNKNOWN, -1e4), (0, 1))
    chosen = torch.cat([right == 1, (right != 1).all(dim=-1, keepdim=True)], dim=-1)
    choice = scores.logsumexp(dim=-1) - scores.masked_fill(~chosen, -1e4).logsumexp(dim=-1)
    return choice.sum() + _verdicts(scores[..., :-1], answers) / 2


def linker_loss(linker: Linker, words: nn.Embedding, lessons: Sequence[LinkerLesson]) -> Tensor:
    inputs, *answers = zip(*lessons, strict=True)
    vectors, fields = _batch(words, inputs, linker.training)
    del fields["sentence_edges"]
    with mixed_precision("cpu"):
        tags, statuses, codes, links, same, first_links = linker(vectors, **fields)
    total = _choices(tags, answers[0]) / 2 + _choices(statuses, answers[1]) + _verdicts(codes, answers[2])
    return total + _pointing(links, answers[3]) + _pointing(first_links, answers[3]) / 2 + _pointing(same, answers[4])


def sorter_loss(sorter: Sorter, words: nn.Embedding, lessons: Sequence[SorterLesson]) -> Tensor:
    inputs, roles, exams = zip(*lessons, strict=True)
    vectors, fields = _batch(words, inputs, sorter.training)
    for name in ("term_edges", "term_sentences", "term_clauses", "millimetres"):
        del fields[name]
    with mixed_precision("cpu"):
        role_scores, exam_scores = sorter(vectors, **fields)
    return _choices(role_scores, roles) + 2 * _verdicts(exam_scores, exams)


def _batches(lessons: Sequence[Lesson]) -> Iterator[list[Lesson]]:
    batch: list[Lesson] = []
    for lesson in sorted(lessons, key=lambda each: len(each.inputs.tokens) * random.uniform(0.93, 1.07)):
        batch.append(lesson)
        if len(batch) * len(lesson.inputs.tokens) >= _STEP_TOKENS / 2:
            yield batch
            batch = []
    yield from filter(None, [batch])


def fit(
    network: nn.Module, words: nn.Embedding, loss: Callable[[Sequence[Lesson]], Tensor],
    epoch_lessons: Callable[[], Sequence[Lesson]], epochs: int, held_out: Sequence[Lesson] = (),
) -> None:  # fmt: skip
    rates: Rates = [(list(network.parameters()), _OTHER_RATE), ([words.weight], _WORD_RATE)]  # type: ignore[list-item]
    optimiser = Optimiser(network, rates, 0.0, _MATRIX_RATE)
    for epoch in range(epochs):
        started, total = time.monotonic(), 0.0
        lessons = epoch_lessons()
        random.shuffle(batches := list(_batches(lessons)))
        network.train()
        for number in range(0, len(batches), 2):  # a batch has one length, so a step mixes two
            for batch in batches[number : number + 2]:
                torch.autograd.backward((value := loss(batch)) / _STEP_TOKENS)
                total += value.item()
            progress = (epoch + (number + 1) / (len(batches) + 1)) / epochs
            optimiser.step(share_of_peak(progress, _WARM_UP))
        network.eval()
        with torch.no_grad():
            unseen = sum(loss(batch).item() for batch in _batches(held_out)) / max(1, len(held_out))
        rate = sum(len(each.inputs.tokens) for each in lessons) / (time.monotonic() - started)
        message = "Epoch %d of %d: loss %.3f a text, %.3f held out, %d tokens a second"
        log.info(message, epoch + 1, epochs, total / len(lessons), unseen, rate)
