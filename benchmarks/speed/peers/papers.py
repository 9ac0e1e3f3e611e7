"""The two papers as published, in fp32: BERT-BTN, and one multilingual BERT for each of three overlap columns.

The encoders are the pretrained ones. The heads are untrained, which changes their tags and not their arithmetic.
"""

from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn
from torchcrf import CRF
from transformers import AutoModel, AutoTokenizer, BertModel

from benchmarks.speed.peers.runner import Entities, Tag, main
from benchmarks.speed.peers.sentences import MULTILINGUAL, tag_sentences

_CHINESE = "google-bert/bert-base-chinese"
_BTN_TAGS, _OVERLAP_TAGS, _COLUMNS = 29, 21, 3
_WIDTH, _LSTM = 768, 128


class BertBtn(nn.Module):
    def __init__(self, encoder: BertModel) -> None:
        super().__init__()
        self.encoder = encoder
        self.lstm = nn.LSTM(_WIDTH, _LSTM, batch_first=True, bidirectional=True)
        self.transformer = nn.TransformerEncoderLayer(2 * _LSTM, 4, 4 * _LSTM, batch_first=True)
        self.scores = nn.Linear(2 * _LSTM, _BTN_TAGS)
        self.crf = CRF(_BTN_TAGS, batch_first=True)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> list[list[int]]:
        states = self.lstm(self.encoder(ids, mask).last_hidden_state)[0]
        return self.crf.decode(self.scores(self.transformer(states, src_key_padding_mask=mask == 0)), mask.bool())


class Column(nn.Module):
    def __init__(self, encoder: BertModel) -> None:
        super().__init__()
        self.encoder = encoder
        self.scores = nn.Linear(_WIDTH, _OVERLAP_TAGS)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> list[list[int]]:
        return self.scores(self.encoder(ids, mask).last_hidden_state).argmax(-1).tolist()


def _taggers(language: str) -> list[tuple[type[BertBtn | Column], str]]:
    return [(BertBtn, _CHINESE if language == "zh" else MULTILINGUAL), *[(Column, MULTILINGUAL)] * _COLUMNS]


def prepare(folder: Path, language: str, sentences: list[dict]) -> None:
    """Downloads the encoders, so that no timed run does."""
    for name in {name for _, name in _taggers(language)}:
        AutoModel.from_pretrained(name)
        AutoTokenizer.from_pretrained(name).save_pretrained(folder / name)


def load(folder: Path, language: str, threads: int) -> Tag:
    torch.set_num_threads(threads)
    taggers = [
        (
            Tokenizer.from_file(str(folder / name / "tokenizer.json")),
            head(BertModel.from_pretrained(name, add_pooling_layer=False, local_files_only=True)).eval(),
        )
        for head, name in _taggers(language)
    ]

    def tag(texts: list[str]) -> list[Entities]:
        passes = [tag_sentences(texts, tokenizer, partial(_predict, network)) for tokenizer, network in taggers]
        return [list(chain(*found)) for found in zip(*passes, strict=True)]

    return tag


@torch.inference_mode()
def _predict(network: nn.Module, ids: np.ndarray, mask: np.ndarray) -> list[list[int]]:
    return network(torch.from_numpy(ids), torch.from_numpy(mask))


if __name__ == "__main__":
    main(prepare, load, fewest_in_a_part=16)
