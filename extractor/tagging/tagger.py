"""Sentences in, both heads' entities out."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from extractor.tagging.backends import Backend, batch_tokens, open_backend
from extractor.tagging.entities import Entity, Tagged
from extractor.tagging.folder import OVERLAP_COLUMNS, TOKENIZER, Settings
from extractor.tagging.tokens import Layout, plain, tokenise
from extractor.tagging.viterbi import Indexes, Scores, best_paths

_REMEMBERED_SENTENCES = 50_000
_SURELY = 0.99
_PART_SENTENCES = 4000  # enough of each length to fill batches

_Scored = tuple[Layout, Scores, Indexes, Scores]  # BERT-BTN's tag scores; the overlap columns' tags and probabilities


class Tagger:
    def __init__(
        self, folder: Path, device: str = "auto", backend: Backend | None = None, threads: int | None = None
    ) -> None:
        settings = Settings.load(folder)
        self._run = backend or open_backend(folder, device, threads)
        self._batch_tokens = batch_tokens(device)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._btn, self._overlap = settings.btn, settings.overlap
        crf = {name: np.array(scores, np.float32) for name, scores in settings.crf.items()}
        starts, transitions = self._btn.constraints()
        self._crf = starts + crf["start_transitions"], transitions + crf["transitions"], crf["end_transitions"]
        self._overlap_constraints = self._overlap.constraints()
        self._remembers = os.environ.get("CTREG_SENTENCE_CACHE") != "0"
        self._seen: dict[str, Tagged] = {}

    def tag(self, sentences: Sequence[str]) -> list[Tagged]:
        """Entities of folded sentences. Reports repeat themselves, so each distinct sentence is tagged once."""
        texts = [plain(sentence) for sentence in sentences]
        if not self._remembers:
            return self._tag(texts)
        # Taken out and put back, so that the sentences forgotten are those unused for longest.
        known = {text: self._seen.pop(text, None) for text in dict.fromkeys(texts)}
        fresh = [text for text, tagged in known.items() if tagged is None]
        found = {text: tagged for text, tagged in known.items() if tagged}
        found.update(zip(fresh, self._tag(fresh), strict=True))
        self._seen.update(found)
        if len(self._seen) > _REMEMBERED_SENTENCES:
            self._seen = dict(list(self._seen.items())[-_REMEMBERED_SENTENCES // 2 :])
        return [found[text] for text in texts]

    def _tag(self, texts: list[str]) -> list[Tagged]:
        parts = (texts[start : start + _PART_SENTENCES] for start in range(0, len(texts), _PART_SENTENCES))
        tagged: list[Tagged] = []
        # While the network scores one part, the part before it is decoded and the part after it tokenised.
        with ThreadPoolExecutor(1) as network:
            waiting = None
            for part in parts:
                scoring = network.submit(self._score, Layout(tokenise(self._tokenizer, part)))
                tagged += self._decode(*waiting.result()) if waiting else []
                waiting = scoring
            return tagged + self._decode(*waiting.result()) if waiting else tagged

    def _score(self, layout: Layout) -> _Scored:
        emissions = np.empty((layout.size, self._btn.tag_count), np.float32)
        columns = np.empty((layout.size, OVERLAP_COLUMNS), np.intp)
        probabilities = np.empty(columns.shape, np.float32)
        for tokens, places in layout.batches(self._batch_tokens):
            emissions[places], overlap = self._run(tokens)
            overlap = overlap.reshape(*places.shape, OVERLAP_COLUMNS, -1)
            columns[places], probabilities[places] = self._overlap_tags(overlap)
        return layout, emissions, columns, probabilities

    def _overlap_tags(self, scores: Scores) -> tuple[Indexes, Scores]:
        """Tags and their probabilities. Each token's best tag is the best path too, unless it breaks a constraint."""
        tags: Indexes = scores.argmax(axis=-1)
        probabilities = _probability(scores, tags)
        starts, transitions = self._overlap_constraints
        broken = np.concatenate([starts[tags[:, :1]], transitions[tags[:, :-1], tags[:, 1:]]], axis=1) < 0
        if broken.any():
            # A token that is surely outside every entity parts the path, so only the stretch with the break is decoded.
            opens = (tags == 0) & (probabilities > _SURELY)
            opens[:, 0] = True
            stretches = opens.transpose(0, 2, 1).cumsum().reshape(len(tags), OVERLAP_COLUMNS, -1)
            sentence, column, token = np.isin(stretches, stretches[broken.transpose(0, 2, 1)]).nonzero()
            lengths = np.unique(stretches[sentence, column, token], return_counts=True)[1]
            mended = scores[sentence, token, column]
            tags[sentence, token, column] = path = best_paths(mended, lengths, starts, transitions)
            probabilities[sentence, token, column] = _probability(mended, path)
        return tags, probabilities

    def _decode(self, layout: Layout, emissions: Scores, columns: Indexes, probabilities: Scores) -> list[Tagged]:
        path = best_paths(emissions, layout.lengths, *self._crf)
        tags = np.vstack([path, columns.T])[:, layout.counted]
        sureness = np.vstack([_probability(emissions, path), probabilities.T])[:, layout.counted]
        sureness = sureness.clip(max=_SURELY)  # a confidence of 1 is kept for a registrar's entities
        entities: list[list[Entity]] = [[] for _ in range(layout.sentence_count)]
        for scheme, column, own in zip([self._btn, *[self._overlap] * OVERLAP_COLUMNS], tags, sureness, strict=True):
            for sentence, entity in scheme.decode_many(column, layout.offsets, own, layout.sentences):
                entities[sentence].append(entity)
        for each in entities:
            each.sort(key=itemgetter(1))
        least = np.ones(layout.sentence_count, np.float32)
        np.minimum.at(least, layout.sentences, sureness[:2].min(axis=0))
        return list(map(Tagged, entities, least.astype(float).round(2).tolist()))


def _probability(scores: Scores, tags: Indexes) -> Scores:
    odds = scores - np.take_along_axis(scores, tags[..., None], axis=-1)
    np.exp(np.minimum(odds, 50, out=odds), out=odds)
    result: Scores = 1 / np.einsum("...t->...", odds)  # several times as fast as sum over a short axis
    return result
