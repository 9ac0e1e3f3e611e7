"""Learning from labels: each decoder's targets and loss."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy

from extractor.labelled.examples import Example
from extractor.tagging.entities import Entity, Span
from extractor.tagging.inputs import Spelling, prepare_texts
from extractor.tagging.joining import TokenEntity
from extractor.tagging.network import Network, mixed_precision
from extractor.tagging.variant import Encode
from extractor.training.journal import Journal
from extractor.training.optimiser import Rates
from extractor.training.recipe import Schedule
from extractor.training.trainer import Objective, Row, optimise, padded
from extractor.training.vocabulary import without_words

_SPELLED_OUT = 0.25  # of sentences, so that the pieces of common words keep their meaning for rare ones


class Targets(NamedTuple):
    """Of one window."""

    columns: list[list[int]]  # the flat head's, and then the overlap head's
    entities: list[TokenEntity]  # the span decoder's; some pieces may lie outside the window
    spelling: list[Spelling]


def fit(
    network: Network, tokenizer: Tokenizer, examples: Sequence[Example] | Callable[[], Sequence[Example]],
    schedule: Schedule, journal: Journal | None = None, frozen: Encode | None = None,
) -> list[float]:  # fmt: skip
    """Train in place to tag, on the same examples or on new ones each epoch. Returns each epoch's loss a token."""
    unknown = tokenizer.encode("\U0001f9ff", add_special_tokens=False).ids[0]
    speller = without_words(tokenizer)
    fixed_rows = [] if callable(examples) else tagged_rows(network, tokenizer, examples)

    def hide(values: Tensor, shape: torch.Size, blank: int) -> Tensor:
        return values.masked_fill(torch.rand(shape, device=values.device) < schedule.token_dropout, blank)

    def loss(tokens: Tensor, targets: list[Targets]) -> Tensor:
        spellings = [padded(each.spelling, tokens.shape[1], each.spelling[-1]) for each in targets]
        spelling = torch.tensor(spellings, device=tokens.device)
        with mixed_precision(tokens.device.type):
            if frozen:  # its states are computed once, so they are hidden and not its tokens
                encoded = hide(frozen(tokens), tokens[..., None].shape, 0)
            else:
                encoded = network.encode(hide(tokens, tokens.shape, unknown))
            states = network.read(encoded, hide(spelling, spelling.shape, 0))
            btn, overlap = network.tag_scores(states)
        if network.settings.span_labels:  # its shapes are ever new, which bfloat16 kernels are slow to prepare for
            return network.spans.loss(states.words.float(), states.context.float(), [each.entities for each in targets])
        return column_loss(network, btn.float(), overlap.float(), targets)

    def epoch_rows() -> list[Row]:
        if not callable(examples):
            return fixed_rows
        fresh = list(examples())
        random.shuffle(fresh)
        cut = int(_SPELLED_OUT * len(fresh))
        return tagged_rows(network, speller, fresh[:cut]) + tagged_rows(network, tokenizer, fresh[cut:])

    rates = tagging_rates(network, schedule, frozen=bool(frozen))
    return optimise(network, Objective(epoch_rows, loss, rates), schedule, journal)


def tagging_rates(network: Network, schedule: Schedule, frozen: bool = False) -> Rates:
    network.encoder.requires_grad_(not frozen)
    network.encoder.get_input_embeddings().requires_grad_(schedule.train_embeddings and not frozen)
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    heads = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]
    return [(encoder, schedule.encoder_rate), (heads, schedule.head_rate)]


def column_loss(network: Network, btn: Tensor, overlap: Tensor, targets: Sequence[Targets]) -> Tensor:
    settings = network.settings
    tags = torch.tensor([[padded(own, btn.shape[1], 0) for own in each.columns] for each in targets], device=btn.device)
    path, columns = tags[:, 0], tags[:, 1:].transpose(1, 2)
    total = cross_entropy(overlap.reshape(-1, network.overlap_tags), columns.flatten(), reduction="sum")
    if settings.btn_labels:
        # The token loss beside the CRF's makes each label's probability mean what it says.
        flat = cross_entropy(btn.flatten(0, 1), path.flatten(), reduction="sum")
        total = total + ((flat + network.crf.loss(btn, path)) / 2 if settings.design.crf else flat)
    return total


def tagged_rows(network: Network, tokenizer: Tokenizer, examples: Sequence[Example]) -> list[Row]:
    settings, design = network.settings, network.settings.design
    btn, overlap = settings.btn, settings.overlap
    rows: list[Row] = []
    prepared_texts = prepare_texts(tokenizer, design, [each.text for each in examples])
    for example, prepared in zip(examples, prepared_texts, strict=True):
        offsets = prepared.tokens.offsets
        columns = btn.encode(example.entities, offsets) + overlap.encode(example.entities, offsets)
        entities = token_entities(example.entities, offsets, settings.span_labels) if settings.span_labels else []
        for ids, covered, _ in prepared.tokens.windows(design.window):
            own = [
                TokenEntity(label, tuple((first - covered.start, last - covered.start) for first, last in pieces))
                for label, pieces, _ in entities
                if pieces[0][0] < covered.stop and pieces[-1][1] >= covered.start
            ]
            rows.append((ids, Targets([column[covered] for column in columns], own, prepared.spelling(covered))))
    return rows


def token_entities(entities: Sequence[Entity], offsets: Sequence[Span], labels: Sequence[str]) -> list[TokenEntity]:
    """A token belongs to the span that holds its middle, as in the columns."""
    middles = [(start + end) / 2 for start, end in offsets]
    placed = []
    for entity in entities:
        pieces = tuple((bisect_right(middles, start), bisect_left(middles, end) - 1) for start, end in entity.spans)
        if entity.label in labels and all(first <= last for first, last in pieces):
            placed.append(TokenEntity(labels.index(entity.label), pieces))
    return placed
