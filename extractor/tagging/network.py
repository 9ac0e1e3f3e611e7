"""The network in torch: one encoder under the BERT-BTN head and the overlap head.

Every batch holds sequences of one length. With no padding, nothing in a batch can leak into its neighbours.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torchcrf import CRF
from transformers import AutoConfig, AutoModel

from extractor.tagging.folder import OVERLAP_COLUMNS, WEIGHTS, Settings


class TransformerLayer(nn.Module):
    """Written out because torch's own layer fixes the example's length in an ONNX export."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.head_width = width // heads
        self.project = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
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


class Network(nn.Module):
    def __init__(self, settings: Settings, encoder: Any = None, dropout: float = 0.1) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = encoder or AutoModel.from_config(AutoConfig.for_model(**settings.encoder))  # type: ignore[no-untyped-call]
        self.encoder.pooler = None
        self.encoder.set_attn_implementation("eager")  # on sentences, the fused kernel trains far slower on a CPU
        width, context = self.encoder.config.hidden_size, 2 * settings.lstm_size
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, settings.lstm_size, batch_first=True, bidirectional=True)
        layers = [TransformerLayer(context, settings.heads, dropout) for _ in range(settings.transformer_layers)]
        self.transformer = nn.Sequential(*layers, nn.LayerNorm(context))
        self.btn = nn.Linear(context, settings.btn.tag_count)
        self.crf = CRF(settings.btn.tag_count, batch_first=True)
        # The overlap head also reads the BiLSTM's context: a small encoder alone is too shallow for it.
        self.overlap_tags = settings.overlap.tag_count
        self.overlap = nn.Linear(width + context, OVERLAP_COLUMNS * self.overlap_tags)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Tag scores for the tokens between the two markers: (batch, length, tags) and (batch, length, 3 × tags)."""
        encoded = self.dropout(self.encoder(input_ids=tokens).last_hidden_state)
        context = self.transformer(self.lstm(encoded)[0])[:, 1:-1]
        return self.btn(context), self.overlap(torch.cat([encoded[:, 1:-1], context], dim=-1))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: tensor.half().contiguous() for name, tensor in self.state_dict().items()}
        self.settings.crf = {name: weights[f"crf.{name}"].tolist() for name, _ in self.crf.named_parameters()}
        self.settings.save(folder)
        (folder / WEIGHTS).write_bytes(save(weights))  # save_file would make it readable by its owner alone

    @classmethod
    def load(cls, folder: Path) -> "Network":
        network = cls(Settings.load(folder))
        network.load_state_dict(load_file(folder / WEIGHTS))
        return network.eval()
