"""BERT-BTN's unsupervised pre-training: from its context, predict each token's embedding times its TF-IDF."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from extractor.errors import ConfigError
from extractor.tagging.folder import TOKENIZER
from extractor.tagging.inputs import prepare_texts
from extractor.tagging.network import Network, mixed_precision
from extractor.tagging.variant import Encode
from extractor.training.journal import Journal
from extractor.training.recipe import Schedule
from extractor.training.trainer import Objective, optimise, padded

_NEW_LAYER_RATE = 3e-3
_LEARNING = ("project.", "lstm.", "transformer.")


def pretrain(
    network: Network, tokenizer: Tokenizer, reports: Sequence[Sequence[str]], schedule: Schedule,
    journal: Journal | None = None, encode: Encode | None = None,
) -> list[float]:  # fmt: skip
    """Train the BiLSTM and Transformer in place on reports, each its passages. Returns each epoch's loss."""
    design = network.settings.design
    tokenised = [[each.tokens for each in prepare_texts(tokenizer, design, report)] for report in reports]
    weights = tf_idf([[token for sentence in report for token in sentence.ids[1:-1]] for report in tokenised])
    rows = [
        (ids, [weight[token] for token in ids[1:-1]])
        for report, weight in zip(tokenised, weights, strict=True)
        for sentence in report
        for ids, _, _ in sentence.windows(design.window)
    ]
    if not rows:
        return []
    # It stands in for the tag scores and the CRF, and is thrown away.
    output = nn.Linear(network.btn.in_features, network.encoder.config.hidden_size)
    nn.init.zeros_(output.weight)  # a random layer's gradients would be noise to layers that are already trained

    def loss(tokens: Tensor, token_weights: list[list[float]]) -> Tensor:
        with mixed_precision(tokens.device.type):
            with torch.no_grad():
                embedded = (encode or network.encode)(tokens)
            predicted = output(network.read(embedded, torch.zeros_like(tokens)[..., None]).context).tanh()
        scales = torch.tensor([padded(own, predicted.shape[1], 0.0) for own in token_weights], device=tokens.device)
        target = embedded[:, 1:-1].float() * scales[..., None]
        return mse_loss(predicted.float(), target, reduction="sum") / output.out_features

    rates = [(list(_context(network).values()), schedule.head_rate), (list(output.parameters()), _NEW_LAYER_RATE)]
    return optimise(nn.ModuleList([network, output]), Objective(lambda: rows, loss, rates), schedule, journal)


def start_from(network: Network, tokenizer: Tokenizer, pretrained: Path) -> None:
    """Take the layers that `ctreg pretrain` trained."""
    given = Network.load(pretrained)
    shapes = [{name: weight.shape for name, weight in _context(each).items()} for each in (network, given)]
    words = Tokenizer.from_file(str(pretrained / TOKENIZER)).get_vocab()
    alike = [(each.settings.heads, each.encoder.config.num_hidden_layers) for each in (network, given)]
    if shapes[0] != shapes[1] or alike[0] != alike[1] or words != tokenizer.get_vocab():
        raise ConfigError(f"{pretrained} has another encoder or other layers. Pre-train with the same recipe.")
    network.load_state_dict(_context(given), strict=False)


def _context(network: Network) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in network.named_parameters() if name.startswith(_LEARNING)}


def tf_idf(reports: Sequence[Sequence[int]]) -> list[dict[int, float]]:
    """For each report, its tokens' `tf * log(N / df)`, scaled so that the least is 0 and the greatest 1."""
    reports_with = Counter(token for report in reports for token in set(report))
    scaled = []
    for report in reports:
        raw = {token: count * math.log(len(reports) / reports_with[token]) for token, count in Counter(report).items()}
        least, greatest = min(raw.values(), default=0), max(raw.values(), default=0)
        scaled.append({token: (weight - least) / (greatest - least or 1) for token, weight in raw.items()})
    return scaled
