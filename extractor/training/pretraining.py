"""BERT-BTN's unsupervised pre-training: from its context, predict each token's embedding times its TF-IDF."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from extractor.tagging.network import Network
from extractor.tagging.tokens import plain, tokenise
from extractor.training.recipe import Schedule
from extractor.training.trainer import Objective, Row, mixed_precision, optimise

_NEW_LAYER_RATE = 3e-3


def pretrain(
    network: Network, tokenizer: Tokenizer, reports: Sequence[Sequence[str]], schedule: Schedule
) -> list[float]:
    """Train the BiLSTM and Transformer in place on reports, each its folded sentences. Returns each epoch's loss."""
    tokenised = [tokenise(tokenizer, [plain(sentence) for sentence in report]) for report in reports]
    weights = tf_idf([[token for sentence in report for token in sentence.ids[1:-1]] for report in tokenised])
    rows: list[Row] = [
        (ids, [weight[token] for token in ids[1:-1]])
        for report, weight in zip(tokenised, weights, strict=True)
        for sentence in report
        for ids, _, _ in sentence.windows()
    ]
    if not rows:
        return []
    # It stands in for the tag scores and the CRF, and is thrown away.
    output = nn.Linear(network.btn.in_features, network.encoder.config.hidden_size)
    nn.init.zeros_(output.weight)  # a random layer's gradients would be noise to layers that are already trained

    def loss(tokens: Tensor, token_weights: Tensor) -> Tensor:
        with mixed_precision():
            with torch.no_grad():
                embedded = network.encoder(input_ids=tokens).last_hidden_state
            predicted = output(network.transformer(network.lstm(embedded)[0])[:, 1:-1]).tanh()
        target = embedded[:, 1:-1].float() * token_weights[..., None]
        return mse_loss(predicted.float(), target, reduction="sum") / output.out_features

    context = [*network.lstm.parameters(), *network.transformer.parameters()]
    rates = [(context, schedule.head_rate), (list(output.parameters()), _NEW_LAYER_RATE)]
    return optimise(nn.ModuleList([network, output]), Objective(lambda: rows, loss, rates), schedule)


def tf_idf(reports: Sequence[Sequence[int]]) -> list[dict[int, float]]:
    """For each report, its tokens' `tf * log(N / df)`, scaled so that the least is 0 and the greatest 1."""
    reports_with = Counter(token for report in reports for token in set(report))
    scaled = []
    for report in reports:
        raw = {token: count * math.log(len(reports) / reports_with[token]) for token, count in Counter(report).items()}
        least, greatest = min(raw.values(), default=0), max(raw.values(), default=0)
        scaled.append({token: (weight - least) / (greatest - least or 1) for token, weight in raw.items()})
    return scaled
