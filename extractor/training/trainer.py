"""The training loop, the same for a teacher and a student."""

import logging
import random
import time
from collections.abc import Callable, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import cross_entropy

from extractor.tagging.network import Network
from extractor.tagging.tokens import batches_of_one_length, plain, tokenise
from extractor.training.corpus import Example
from extractor.training.recipe import Schedule

log = logging.getLogger(__name__)
_WARM_UP = 0.06
_BATCHES_A_STEP = 2  # a batch has one length, so a step mixes several


def fit(
    network: Network,
    tokenizer: Tokenizer,
    epoch_examples: Callable[[], Sequence[Example]],
    schedule: Schedule,
    after_epoch: Callable[[], None] = lambda: None,
) -> list[float]:
    """Train in place, and return each epoch's loss a token."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    half = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
    network.to(device).train()
    network.encoder.get_input_embeddings().requires_grad_(schedule.train_embeddings)
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    heads = [weight for name, weight in network.named_parameters() if not name.startswith("encoder.")]
    optimiser = torch.optim.AdamW([{"params": encoder}, {"params": heads}], weight_decay=0.02, fused=True)
    unknown = tokenizer.encode("\U0001f9ff", add_special_tokens=False).ids[0]
    losses = []
    for epoch in range(schedule.epochs):
        started, total, seen, waiting = time.monotonic(), 0.0, 0, 0
        batches = _batches(network, tokenizer, epoch_examples(), schedule.step_tokens // _BATCHES_A_STEP)
        for number, (tokens, tags) in enumerate(batches, 1):
            hidden = torch.rand(tokens.shape) < schedule.token_dropout
            with torch.autocast(device, torch.bfloat16, enabled=half):
                btn, overlap = network(tokens.masked_fill(hidden, unknown).to(device))
            loss = _loss(network, btn.float(), overlap.float(), tags.to(device))
            torch.autograd.backward(loss / schedule.step_tokens)
            total, seen, waiting = total + loss.item(), seen + tokens.numel(), waiting + tokens.numel()
            if waiting >= 0.8 * schedule.step_tokens or number == len(batches):
                progress = (epoch + (number - 0.5) / len(batches)) / schedule.epochs
                scale = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
                for group, rate in zip(optimiser.param_groups, (schedule.encoder_rate, schedule.head_rate), strict=True):
                    group["lr"] = rate * scale
                torch.nn.utils.clip_grad_norm_(encoder + heads, 1.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
                waiting = 0
        losses.append(total / seen)
        rate = seen / (time.monotonic() - started)
        log.info("Epoch %d of %d: loss %.4f, %d tokens a second", epoch + 1, schedule.epochs, losses[-1], rate)
        after_epoch()
    network.cpu().eval()
    return losses


def _loss(network: Network, btn: Tensor, overlap: Tensor, tags: Tensor) -> Tensor:
    path, columns = tags[:, 0], tags[:, 1:].transpose(1, 2)
    # The token loss beside the CRF's makes each label's probability mean what it says.
    likelihood = network.crf(btn, path, torch.ones_like(path, dtype=torch.bool))
    flat: Tensor = cross_entropy(btn.flatten(0, 1), path.flatten(), reduction="sum") - likelihood
    return flat / 2 + cross_entropy(overlap.reshape(-1, network.overlap_tags), columns.flatten(), reduction="sum")


def _batches(
    network: Network, tokenizer: Tokenizer, examples: Sequence[Example], token_budget: int
) -> list[tuple[Tensor, Tensor]]:
    btn, overlap = network.settings.btn, network.settings.overlap
    rows = []
    for example, tokens in zip(examples, tokenise(tokenizer, [plain(each.text) for each in examples]), strict=True):
        columns = btn.encode(example.entities, tokens.offsets) + overlap.encode(example.entities, tokens.offsets)
        rows += [(ids, [column[covered] for column in columns]) for ids, covered, _ in tokens.windows()]
    random.shuffle(rows)
    batches = [
        (torch.tensor([rows[index][0] for index in batch]), torch.tensor([rows[index][1] for index in batch]))
        for batch in batches_of_one_length([len(ids) for ids, _ in rows], token_budget)
    ]
    random.shuffle(batches)
    return batches
