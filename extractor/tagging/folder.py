"""A trained model on disk: settings, tokenizer, trainable weights and the ONNX graph. Nothing in it is a pickle."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from extractor.errors import ConfigError
from extractor.tagging.columns import Columns

FORMAT = 1
SETTINGS, TOKENIZER, WEIGHTS, GRAPH = "settings.json", "tokenizer.json", "weights.safetensors", "model.onnx"
OVERLAP_COLUMNS = 3
WINDOW = 126  # tokens that the network sees at once


@dataclass
class Settings:
    encoder: dict[str, Any]  # its transformers configuration
    btn_labels: list[str]
    overlap_labels: list[str]
    lstm_size: int
    transformer_layers: int
    heads: int
    crf: dict[str, Any] = field(default_factory=dict)  # a copy of its scores, so that decoding needs no torch
    format: int = FORMAT

    @property
    def btn(self) -> Columns:
        return Columns(self.btn_labels, 1, discontinuous=False)

    @property
    def overlap(self) -> Columns:
        return Columns(self.overlap_labels, OVERLAP_COLUMNS, discontinuous=True)

    def save(self, folder: Path) -> None:
        (folder / SETTINGS).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Settings":
        if not (folder / SETTINGS).is_file():
            raise ConfigError(f"{folder} is no model folder: it has no {SETTINGS}. Make one with `ctreg train`.")
        stored = json.loads((folder / SETTINGS).read_text(encoding="utf-8"))
        if stored.get("format") != FORMAT:
            raise ConfigError(f"The model in {folder} has format {stored.get('format')}, not {FORMAT}. Upgrade ctreg.")
        return cls(**stored)


def version(folder: Path) -> str:
    """A hash of the files that decide a model's answers."""
    digest = hashlib.sha256()
    for name in (SETTINGS, TOKENIZER, GRAPH if (folder / GRAPH).exists() else WEIGHTS):
        digest.update((folder / name).read_bytes())
    return digest.hexdigest()[:12]
