"""Tags with any variant of the network, in torch. The shipped model's design has a faster way, in tagger.py."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity, Tagged
from extractor.tagging.folder import TOKENIZER, Settings, network_folders
from extractor.tagging.inputs import PreparedText, prepare_texts
from extractor.tagging.network import Network, States, has_bfloat16, mixed_precision
from extractor.tagging.tokens import batches_of_one_length
from extractor.tagging.viterbi import viterbi

Encode = Callable[[Tensor], Tensor]
_BATCH_TOKENS = 2048


class _Window(NamedTuple):
    owner: int
    ids: list[int]
    covered: slice
    kept: slice


class VariantTagger:
    """`encode` stands in for the networks' encoder, where training has its states at hand."""

    def __init__(self, networks: Sequence[Network], tokenizer: Tokenizer, encode: Encode | None = None) -> None:
        self._networks = networks
        self._tokenizer = tokenizer
        self._encode = encode
        self._design = networks[0].settings.design

    @classmethod
    def load(cls, folder: Path, device: str = "cpu", threads: int | None = None) -> "VariantTagger":
        if threads:
            torch.set_num_threads(threads)
        networks = [Network.load(each).to(device) for each in network_folders(folder, Settings.load(folder).design)]
        for network in networks:
            network.encoder.to(torch.bfloat16 if has_bfloat16(device) else torch.float32)
        return cls(networks, Tokenizer.from_file(str(folder / TOKENIZER)))

    def tag(self, texts: Sequence[str]) -> list[Tagged]:
        distinct = list(dict.fromkeys(texts))
        prepared_texts = prepare_texts(self._tokenizer, self._design, distinct)
        found: dict[str, list[Entity]] = {text: [] for text in distinct}
        with torch.no_grad():
            for network in self._networks:
                for owner, entity in self._entities(network, prepared_texts):
                    found[distinct[owner]].append(entity)
        tagged = {text: _tagged(entities) for text, entities in found.items()}
        return [tagged[text] for text in texts]

    def _entities(self, network: Network, prepared_texts: Sequence[PreparedText]) -> Iterator[tuple[int, Entity]]:
        settings = network.settings
        schemes = [each for each in (settings.btn, settings.overlap) if each.labels for _ in range(each.count)]
        # A window writes the tokens that it answers for, so that an entity may run from one window into the next.
        tags = [np.zeros((len(schemes), len(each.tokens.offsets)), np.intp) for each in prepared_texts]
        probabilities = [np.zeros(each.shape) for each in tags]
        for windows, states in self._read(network, prepared_texts):
            if settings.span_labels:
                yield from _spans(network, states, windows, prepared_texts)
                continue
            best, odds = _columns(network, states)
            for row, (owner, _, covered, kept) in enumerate(windows):
                tags[owner][:, covered][:, kept] = best[row, :, kept]
                probabilities[owner][:, covered][:, kept] = odds[row, :, kept]
        for owner, prepared in enumerate(prepared_texts):
            for scheme, column, sureness in zip(schemes, tags[owner], probabilities[owner], strict=True):
                for entity in scheme.decode(column.tolist(), prepared.tokens.offsets, sureness.tolist()):
                    yield owner, entity

    def _read(self, network: Network, prepared_texts: Sequence[PreparedText]) -> Iterator[tuple[list[_Window], States]]:
        device = network.btn.weight.device
        windows = [
            _Window(owner, *window)
            for owner, prepared in enumerate(prepared_texts)
            for window in prepared.tokens.windows(self._design.window)
        ]
        for indexes in batches_of_one_length([len(window.ids) for window in windows], _BATCH_TOKENS):
            batch = [windows[index] for index in indexes]
            spelling = torch.tensor(
                [prepared_texts[each.owner].spelling(each.covered) for each in batch], device=device
            )
            with mixed_precision(device.type):
                encoded = (self._encode or network.encode)(torch.tensor([each.ids for each in batch], device=device))
                states = network.read(encoded, spelling)
            yield batch, States(*(each.float() for each in states))


def _columns(network: Network, states: States) -> tuple[np.ndarray, np.ndarray]:
    """The best legal tags and their probabilities, as (batch, column, length)."""
    settings = network.settings
    btn, overlap = (scores.cpu() for scores in network.tag_scores(states))
    heads: list[tuple[Columns, Tensor, Sequence[np.ndarray]]] = [
        (settings.btn, btn, [scores.detach().cpu().numpy() for scores in network.crf.scores()]),
        (settings.overlap, overlap, settings.overlap.constraints()),
    ]
    tags, probabilities = [], []
    for scheme, scores, transitions in heads:
        for column in scores.chunk(scheme.count, dim=-1) if scheme.labels else ():
            tags.append(viterbi(column.numpy(), *transitions))
            probabilities.append(np.take_along_axis(column.softmax(dim=-1).numpy(), tags[-1][..., None], -1)[..., 0])
    return np.stack(tags, axis=1), np.stack(probabilities, axis=1)


def _spans(
    network: Network, states: States, windows: Sequence[_Window], prepared_texts: Sequence[PreparedText]
) -> Iterator[tuple[int, Entity]]:
    """A window answers for the entities whose middle is among its own tokens."""
    for (owner, _, covered, kept), found in zip(windows, network.spans.decode(*states), strict=True):
        offsets = prepared_texts[owner].tokens.offsets[covered]
        for label, pieces, probability in found:
            if kept.start <= (pieces[0][0] + pieces[-1][1]) // 2 < kept.stop:
                spans = tuple((offsets[first][0], offsets[last][1]) for first, last in pieces)
                yield owner, Entity(network.settings.span_labels[label], spans, round(probability, 2))


def _tagged(entities: list[Entity]) -> Tagged:
    """Two columns may find one entity, and the surer is kept."""
    distinct = {entity[:2]: entity for entity in sorted(entities, key=lambda entity: entity.confidence)}.values()
    least = min((entity.confidence for entity in distinct), default=1.0)
    return Tagged(sorted(distinct, key=lambda entity: entity.spans), least)
