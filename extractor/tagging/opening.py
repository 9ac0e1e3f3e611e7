"""The tagger that suits a model folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from extractor.errors import ConfigError
from extractor.tagging.backends import torch_device
from extractor.tagging.entities import Tagged
from extractor.tagging.folder import Settings
from extractor.tagging.tagger import Tagger


class AnyTagger(Protocol):
    def tag(self, texts: Sequence[str], /) -> list[Tagged]: ...


def open_tagger(folder: Path, device: str = "auto", threads: int | None = None) -> AnyTagger:
    settings = Settings.load(folder)
    if not settings.labels:
        raise ConfigError(f"The model in {folder} is only pre-trained. Train it with `ctreg train --pretrained`.")
    if not settings.is_variant:
        return Tagger(folder, device, threads=threads)
    try:
        from extractor.tagging.variant import VariantTagger
    except ModuleNotFoundError as error:
        raise ConfigError(f"The model in {folder} needs {error.name}. Install ctreg with its `train` extra.") from None
    return VariantTagger.load(folder, torch_device(device), threads)
