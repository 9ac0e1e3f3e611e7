"""A trained model on disk: settings, tokenizer, trainable weights and the ONNX graph. Nothing in it is a pickle."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from extractor.errors import ConfigError
from extractor.resources import schema
from extractor.tagging.columns import INNER_LABELS, Columns

FORMAT, VARIANT_FORMAT = 1, 2  # the shipped model's design, and any other
SETTINGS, TOKENIZER, WEIGHTS, GRAPH = "settings.json", "tokenizer.json", "weights.safetensors", "model.onnx"
LINKER = "linker"  # the folder inside, where a model has a linker of its own
OVERLAP_COLUMNS = 3
WINDOW = 126  # tokens that the network sees at once


@dataclass(frozen=True)
class Design:
    """How a variant differs from the shipped model. training/recipe.py describes the fields."""

    decoder: str = "both"
    crf: bool = True
    columns: int = OVERLAP_COLUMNS
    discontinuous: bool = True
    inner_labels: tuple[str, ...] = INNER_LABELS
    longest_span: int = 32
    lstm_layers: int = 1
    projection: int = 0
    spelling_size: int = 0
    window: int = WINDOW
    whole_texts: bool = False
    keep_case: bool = False


@dataclass
class Settings:
    encoder: dict[str, Any]  # its transformers configuration
    btn_labels: list[str]
    overlap_labels: list[str]
    lstm_size: int
    transformer_layers: int
    heads: int
    crf: dict[str, Any] = field(default_factory=dict)  # a copy of its scores, so that decoding needs no torch
    span_labels: list[str] = field(default_factory=list)
    design: Design = field(default_factory=Design)

    @property
    def is_variant(self) -> bool:
        return self.design != Design()

    @property
    def labels(self) -> set[str]:
        return {*self.btn_labels, *self.overlap_labels, *self.span_labels}

    @property
    def suits_extraction(self) -> bool:
        """Facts are linked from the entities that both of the project's schemes give a sentence."""
        schemes, own = schema("labels")["schemes"], self.labels
        has_both = own >= set(schemes["btn"]) and not own.isdisjoint(set(schemes["overlap"]) - set(schemes["btn"]))
        return not self.is_variant or (has_both and not self.design.whole_texts)

    @property
    def btn(self) -> Columns:
        return Columns(self.btn_labels, 1, False, self.design.inner_labels)

    @property
    def overlap(self) -> Columns:
        return Columns(self.overlap_labels, self.design.columns, self.design.discontinuous, self.design.inner_labels)

    @property
    def independent(self) -> Columns:
        """The columns that independent taggers share out."""
        return Columns(self.btn_labels, self.design.columns, False, self.design.inner_labels)

    def save(self, folder: Path) -> None:
        stored = asdict(self) | {"format": VARIANT_FORMAT if self.is_variant else FORMAT}
        if not self.is_variant:
            del stored["span_labels"], stored["design"]
        (folder / SETTINGS).write_text(json.dumps(stored), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Settings":
        if not (folder / SETTINGS).is_file():
            raise ConfigError(f"{folder} is no model folder: it has no {SETTINGS}. Make one with `ctreg train`.")
        stored = json.loads((folder / SETTINGS).read_text(encoding="utf-8"))
        if (found := stored.pop("format", None)) not in (FORMAT, VARIANT_FORMAT):
            raise ConfigError(f"The model in {folder} has format {found}, which is unknown here. Upgrade ctreg.")
        design = stored.pop("design", {})
        design["inner_labels"] = tuple(design.get("inner_labels", INNER_LABELS))
        return cls(**stored, design=Design(**design))


def network_folders(folder: Path, design: Design) -> list[Path]:
    """Independent taggers have a network a column. The first is in the model's own folder."""
    count = design.columns if design.decoder == "independent" else 1
    return [folder, *(folder / f"column-{number + 1}" for number in range(1, count))]


def linker_files(folder: Path) -> list[Path]:
    """All that the model's own linker needs to run, which leaves out its trainable weights."""
    return sorted(file for file in (folder / LINKER).glob("[!.]*") if file.suffix in (".json", ".npy", ".onnx"))


def version(folder: Path) -> str:
    """A hash of the files that decide a model's answers."""
    digest = hashlib.sha256()
    for name in (SETTINGS, TOKENIZER, GRAPH if (folder / GRAPH).exists() else WEIGHTS):
        digest.update((folder / name).read_bytes())
    for file in linker_files(folder):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
