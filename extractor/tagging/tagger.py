"""Sentences in, both heads' entities out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractor.tagging.backends import Backend, open_backend
from extractor.tagging.entities import Span, Tagged
from extractor.tagging.folder import OVERLAP_COLUMNS, TOKENIZER, Settings
from extractor.tagging.tokens import batches_of_one_length, plain, tokenise
from extractor.tagging.viterbi import Scores, viterbi

_BATCH_TOKENS = 2048
_REMEMBERED_SENTENCES = 50_000


class Tagger:
    def __init__(
        self, folder: Path, device: str = "auto", backend: Backend | None = None, threads: int | None = None
    ) -> None:
        settings = Settings.load(folder)
        self._run = backend or open_backend(folder, device, threads)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._btn, self._overlap = settings.btn, settings.overlap
        crf = {name: np.array(scores, np.float32) for name, scores in settings.crf.items()}
        starts, transitions = self._btn.constraints()
        self._crf = starts + crf["start_transitions"], transitions + crf["transitions"], crf["end_transitions"]
        self._overlap_constraints = self._overlap.constraints()
        self._seen: dict[str, Tagged] = {}

    def tag(self, sentences: Sequence[str]) -> list[Tagged]:
        """Entities of folded sentences. Reports repeat themselves, so each distinct sentence is tagged once."""
        if len(self._seen) > _REMEMBERED_SENTENCES:
            self._seen.clear()
        texts = [plain(sentence) for sentence in sentences]
        fresh = [text for text in dict.fromkeys(texts) if text not in self._seen]
        self._seen.update(zip(fresh, self._tag(fresh), strict=True))
        return [self._seen[text] for text in texts]

    def _tag(self, texts: list[str]) -> list[Tagged]:
        sentences = tokenise(self._tokenizer, texts)
        windows = [(owner, ids, kept) for owner, tokens in enumerate(sentences) for ids, _, kept in tokens.windows()]
        decoded: dict[int, tuple[NDArray[np.intp], Scores]] = {}
        for batch in batches_of_one_length([len(ids) for _, ids, _ in windows], _BATCH_TOKENS):
            tags, probabilities = self._decode(*self._run(np.array([windows[index][1] for index in batch], np.int64)))
            decoded.update(zip(batch, zip(tags, probabilities, strict=True), strict=True))
        parts: list[list[tuple[NDArray[np.intp], Scores]]] = [[] for _ in sentences]
        for index, (owner, _, kept) in enumerate(windows):
            parts[owner].append((decoded[index][0][:, kept], decoded[index][1][:, kept]))
        return [self._entities(part, tokens.offsets) for part, tokens in zip(parts, sentences, strict=True)]

    def _decode(self, btn: Scores, overlap: Scores) -> tuple[NDArray[np.intp], Scores]:
        """Tags and their probabilities, as (batch, column, length); column 0 is BERT-BTN's."""
        batch, length, _ = btn.shape
        overlap = overlap.reshape(batch, length, OVERLAP_COLUMNS, -1).transpose(0, 2, 1, 3)
        columns = overlap.argmax(axis=-1)
        # The best tag of each token is the best path too, unless it breaks a constraint.
        starts, transitions = self._overlap_constraints
        broken = (starts[columns[..., 0]] < 0) | (transitions[columns[..., :-1], columns[..., 1:]] < 0).any(axis=-1)
        if broken.any():
            columns[broken] = viterbi(overlap[broken], starts, transitions)
        path = viterbi(btn, *self._crf)
        probabilities = [_probability(btn, path)[:, None], _probability(overlap, columns)]
        return np.concatenate([path[:, None], columns], axis=1), np.concatenate(probabilities, axis=1)

    def _entities(self, parts: list[tuple[NDArray[np.intp], Scores]], offsets: list[Span]) -> Tagged:
        if not parts:
            return Tagged([], 1.0)
        tags, probabilities = (np.hstack(each).tolist() for each in zip(*parts, strict=True))
        entities = self._btn.decode(tags[0], offsets, probabilities[0])
        for column, sureness in zip(tags[1:], probabilities[1:], strict=True):
            if any(column):
                entities += self._overlap.decode(column, offsets, sureness)
        entities.sort(key=lambda entity: entity.spans)
        return Tagged(entities, round(min(map(min, probabilities[:2])), 2))


def _probability(scores: Scores, tags: NDArray[np.intp]) -> Scores:
    chosen = np.take_along_axis(scores, tags[..., None], axis=-1)
    result: Scores = 1 / np.exp(np.minimum(scores - chosen, 50)).sum(axis=-1)
    return result
