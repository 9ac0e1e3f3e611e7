"""A frozen encoder's states, computed once a window: every later epoch, seed and variant only looks them up."""

import hashlib
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from extractor.tagging.network import has_bfloat16, mixed_precision
from extractor.tagging.tokens import batches_of_one_length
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
        """The encoder never sees padding, which takes the state of the closing marker that it repeats."""
        ids = tokens.cpu().numpy()
        lengths = (ids.shape[1] + 1 - (ids[:, ::-1] != ids[:, -1:]).argmax(axis=1)).clip(max=ids.shape[1]).tolist()
        keys = [hashlib.sha256(row[:end].tobytes()).hexdigest()[:32] for row, end in zip(ids, lengths, strict=True)]
        missing = list({key: row for row, key in enumerate(keys) if key not in self._states}.values())
        fresh = {}
        for batch in batches_of_one_length([lengths[row] for row in missing], tokens.numel()):
            rows = [missing[index] for index in batch]
            with torch.no_grad(), mixed_precision(tokens.device.type):
                encoded = self._encoder.eval()(input_ids=tokens[rows, : lengths[rows[0]]]).last_hidden_state
            for row, states in zip(rows, encoded, strict=True):
                fresh[keys[row]] = states.to("cpu", torch.bfloat16, copy=True)
        self._remember(fresh)
        places = torch.arange(ids.shape[1])
        found = (fresh[key] if key in fresh else self._states[key] for key in keys)
        whole = torch.stack([each.index_select(0, places.clamp(max=len(each) - 1)) for each in found])
        return whole.to(tokens.device, self._encoder.dtype)

    def save(self) -> None:
        if self._folder and self._unsaved:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._folder / f"{min(self._unsaved)}.part"
            save_file(self._unsaved, draft)
            draft.replace(draft.with_suffix(".safetensors"))
        self._unsaved = {}

    def _remember(self, fresh: dict[str, Tensor]) -> None:
        if fresh and self._room > 0:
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
