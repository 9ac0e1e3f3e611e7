"""What the BERT peers share: sentences in batches of like length, and tags back to entities."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
from tokenizers import Encoding, Tokenizer

from benchmarks.speed.peers.runner import Entities

MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
Predict = Callable[[np.ndarray, np.ndarray], Sequence[Sequence[int]]]  # token ids and their mask to BIO tag numbers

_SENTENCE = re.compile(r"\S.*?(?:[。；]|[.;](?=\s)|$)", re.MULTILINE)
_LONGEST = 512
_MOST_PADDING = 0.1
_TOKENS_A_BATCH = 1024


def tag_sentences(texts: list[str], tokenizer: Tokenizer, predict: Predict) -> list[Entities]:
    tokenizer.enable_truncation(_LONGEST)
    sentences = [
        (number, found.start(), tokenizer.encode(found[0]))
        for number, text in enumerate(texts)
        for found in _SENTENCE.finditer(text)
    ]
    sentences.sort(key=lambda sentence: -len(sentence[2]))
    entities: list[Entities] = [[] for _ in texts]
    while sentences:
        width = len(sentences[0][2])
        batch = [each for each in sentences[: _TOKENS_A_BATCH // width] if len(each[2]) >= width * (1 - _MOST_PADDING)]
        del sentences[: len(batch)]
        ids = np.array([tokens.ids + [0] * (width - len(tokens)) for _, _, tokens in batch], np.int64)
        for (number, offset, tokens), tags in zip(batch, predict(ids, (ids > 0).astype(np.int64)), strict=True):
            entities[number] += _entities(tokens, tags, offset)
    return entities


def _entities(tokens: Encoding, tags: Sequence[int], offset: int) -> Entities:
    """Tag 0 is O, and each label has the next two."""
    runs = groupby(zip(tokens.offsets[1:-1], tags[1:], strict=False), key=lambda pair: (pair[1] + 1) // 2)
    spans = ((label, [span for span, _ in run]) for label, run in runs if label)
    return [(str(label), offset + run[0][0], offset + run[-1][1]) for label, run in spans]
