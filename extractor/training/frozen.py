"""A frozen encoder's states, computed once a window: every later epoch, seed and variant only looks them up."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from extractor.tagging.network import has_bfloat16, mixed_precision
from extractor.training.trainer import training_device

_MOST_BYTES = 4 * 2**30  # 2.8 million tokens of BERT-base; further windows are encoded each time
_SHARD_BYTES = 2**25


class FrozenStates:
    """With a `cache` folder the states outlast the process. Their texts could be recovered from them."""

    def __init__(self, encoder: Any, cache: Path | None = None) -> None:
        self._encoder = encoder.to(torch.bfloat16 if has_bfloat16(training_device()) else torch.float32)
        self._states: dict[str, Tensor] = {}
        self._unsaved: dict[str, Tensor] = {}
        self._folder = cache / _fingerprint(encoder) if cache and encoder.config.num_hidden_layers else None
        for shard in self._folder.glob("*.safetensors") if self._folder else ():
            self._states |= load_file(shard)  # mapped, not read
        self._room = _MOST_BYTES if encoder.config.num_hidden_layers else 0

    def __call__(self, tokens: Tensor) -> Tensor:
        keys = [hashlib.sha256(row.tobytes()).hexdigest()[:32] for row in tokens.cpu().numpy()]
        fresh = {}
        if missing := {key: row for row, key in enumerate(keys) if key not in self._states}:
            with torch.no_grad(), mixed_precision(tokens.device.type):
                encoded = self._encoder.eval()(input_ids=tokens[list(missing.values())]).last_hidden_state
            fresh = {
                key: states.to("cpu", torch.bfloat16, copy=True) for key, states in zip(missing, encoded, strict=True)
            }
            self._remember(fresh)
        states = torch.stack([fresh[key] if key in fresh else self._states[key] for key in keys])
        return states.to(tokens.device, self._encoder.dtype)

    def save(self) -> None:
        if self._folder and self._unsaved:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._folder / f"{min(self._unsaved)}.part"
            save_file(self._unsaved, draft)
            draft.replace(draft.with_suffix(".safetensors"))
        self._unsaved = {}

    def _remember(self, fresh: dict[str, Tensor]) -> None:
        if self._room > 0:
            self._room -= sum(each.nbytes for each in fresh.values())
            self._states |= fresh
            self._unsaved |= fresh
            if sum(each.nbytes for each in self._unsaved.values()) > _SHARD_BYTES:
                self.save()


def _fingerprint(encoder: Any) -> str:
    """Of the weights and not the name, which may come to mean other weights."""
    digest = hashlib.sha256()
    for name, weight in encoder.named_parameters():
        if not name.startswith("pooler."):  # unused, and random where a checkpoint lacks it
            digest.update(weight.detach().cpu().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()[:16]
