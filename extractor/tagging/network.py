"""The network in torch: one encoder under the BERT-BTN head, the overlap head or the span decoder.

Every batch holds sequences of one length. With no padding, nothing in a batch can leak into its neighbours.
"""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from extractor.tagging.crf import Crf
from extractor.tagging.folder import WEIGHTS, Settings
from extractor.tagging.inputs import SPELLING_BUCKETS
from extractor.tagging.spans import SpanDecoder


class TransformerLayer(nn.Module):
    """Written out because torch's own layer fixes the example's length in an ONNX export."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.head_width = width // heads
        self.project = nn.Linear(width, 3 * heads * self.head_width)
        self.mix = nn.Linear(heads * self.head_width, width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        projected = self.project(self.norms[0](states)).view(states.shape[0], -1, 3, self.heads, self.head_width)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        weights = (query @ key.transpose(2, 3) / self.head_width**0.5).softmax(dim=-1)
        states = states + self.mix((weights @ value).transpose(1, 2).flatten(2))
        result: Tensor = states + self.dropout(self.feed(self.norms[1](states)))
        return result


class WithoutLstm(nn.Linear):
    """Gives the Transformer what the BiLSTM would: its width, and the order of the tokens."""

    def forward(self, states: Tensor) -> tuple[Tensor]:  # type: ignore[override]
        rates = 10_000 ** -torch.linspace(0, 1, self.out_features // 2, device=states.device)
        angles = torch.arange(states.shape[1], device=states.device)[:, None] * rates
        return (super().forward(states) + torch.cat([angles.sin(), angles.cos()], dim=-1),)


class States(NamedTuple):
    """Of the tokens between the two markers: before the BiLSTM, and after the Transformer."""

    words: Tensor
    context: Tensor


class Network(nn.Module):
    def __init__(self, settings: Settings, encoder: Any = None, dropout: float = 0.1) -> None:
        super().__init__()
        self.settings, design = settings, settings.design
        self.encoder = encoder or AutoModel.from_config(AutoConfig.for_model(**settings.encoder))  # type: ignore[no-untyped-call]
        self.encoder.pooler = None
        self.encoder.set_attn_implementation("eager")  # on sentences, the fused kernel trains far slower on a CPU
        width = self.encoder.config.hidden_size
        self.project = nn.Linear(width, design.projection) if design.projection else nn.Identity()
        if design.spelling_size:
            self.spelling = nn.Embedding(SPELLING_BUCKETS, design.spelling_size, padding_idx=0)
            nn.init.zeros_(self.spelling.weight)  # so that an unseen word adds nothing
        width, context = (design.projection or width) + design.spelling_size, 2 * settings.lstm_size
        self.dropout = nn.Dropout(dropout)
        self.lstm: nn.Module | None = None
        if design.lstm_layers:
            between = dropout if design.lstm_layers > 1 else 0.0
            self.lstm = nn.LSTM(
                width, settings.lstm_size, design.lstm_layers, batch_first=True, dropout=between, bidirectional=True
            )
        elif settings.transformer_layers:
            self.lstm = WithoutLstm(width, context)
        else:
            context = width
        layers = [TransformerLayer(context, settings.heads, dropout) for _ in range(settings.transformer_layers)]
        self.transformer = nn.Sequential(*layers, nn.LayerNorm(context))
        # A head with no labels has the tag O alone, and is neither trained nor decoded.
        self.btn = nn.Linear(context, settings.btn.tag_count)
        self.crf = Crf(*settings.btn.constraints())
        # The overlap head also reads the BiLSTM's context: a small encoder alone is too shallow for it.
        self.overlap_tags = settings.overlap.tag_count
        self.overlap = nn.Linear(width + context, design.columns * self.overlap_tags)
        if settings.span_labels:
            self.spans = SpanDecoder(width, context, len(settings.span_labels), design)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        return self.tag_scores(self.read(self.encode(tokens)))

    def encode(self, tokens: Tensor) -> Tensor:
        encoded: Tensor = self.encoder(input_ids=tokens).last_hidden_state
        return encoded

    def read(self, encoded: Tensor, spelling: Tensor | None = None) -> States:
        words = self.project(encoded)
        if self.settings.design.spelling_size:
            words = torch.cat([words, self.spelling(spelling).sum(dim=2).to(words.dtype)], dim=-1)
        words = self.dropout(words)
        context = self.transformer(self.lstm(words)[0] if self.lstm else words)[:, 1:-1]
        return States(words[:, 1:-1], self.dropout(context) if self.settings.is_variant and self.lstm else context)

    def tag_scores(self, states: States) -> tuple[Tensor, Tensor]:
        """(batch, length, tags) and (batch, length, columns × tags)."""
        return self.btn(states.context), self.overlap(torch.cat(states, dim=-1))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: tensor.half().cpu().contiguous() for name, tensor in self.state_dict().items()}
        self.settings.crf = {name: weights[f"crf.{name}"].tolist() for name, _ in self.crf.named_parameters()}
        self.settings.save(folder)
        (folder / WEIGHTS).write_bytes(save(weights))  # save_file would make it readable by its owner alone

    @classmethod
    def load(cls, folder: Path) -> "Network":
        network = cls(Settings.load(folder))
        network.load_state_dict(load_file(folder / WEIGHTS))
        return network.eval()


def has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision(device: str) -> torch.autocast:
    """bfloat16 where the hardware has it."""
    return torch.autocast(device, torch.bfloat16, enabled=has_bfloat16(device))
