"""Folded sentences as the network's tokens, alike in training and in use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractor.tagging.entities import Span
from extractor.tagging.folder import WINDOW
from extractor.tagging.viterbi import Indexes

# Values are read from the text, so the network needs only to know that a digit is one.
_PLAIN = str.maketrans("023456789\n\t", "111111111  ")
_MARGIN = 24  # tokens of context on each side of the part of a window that counts


class Tokens(NamedTuple):
    ids: list[int]  # with the encoder's opening and closing markers
    offsets: list[Span]  # without them

    def windows(self, size: int = WINDOW) -> Iterator[tuple[list[int], slice, slice]]:
        """Overlapping windows that cover the sentence: ids, the sentence's tokens in it, and its own that count."""
        length, done = len(self.offsets), 0
        while done < length:
            start = max(0, min(done - _MARGIN, length - size))
            end = min(length, start + size)
            until = end if end == length else end - _MARGIN
            ids = [self.ids[0], *self.ids[1 + start : 1 + end], self.ids[-1]]
            yield ids, slice(start, end), slice(done - start, until - start)
            done = until


class Layout:
    """Sentences' windows laid end to end, so that all of them are decoded at once."""

    def __init__(self, sentences: Sequence[Tokens]) -> None:
        self._windows: list[list[int]] = []
        self.offsets: list[Span] = []  # of the tokens that count
        margins: list[int] = []
        self.size = 0
        for tokens in sentences:
            self.offsets += tokens.offsets
            if 0 < len(tokens.offsets) <= WINDOW:
                self._windows.append(tokens.ids)
                self.size += len(tokens.offsets)
                continue
            for ids, _, kept in tokens.windows():
                places = range(self.size, self.size + len(ids) - 2)
                margins += [*places[: kept.start], *places[kept.stop :]]
                self._windows.append(ids)
                self.size += len(places)
        self.lengths = np.array([len(ids) - 2 for ids in self._windows], np.intp)
        self.counted = np.delete(np.arange(self.size), margins)
        self.sentence_count = len(sentences)
        self.sentences = np.repeat(np.arange(len(sentences)), [len(tokens.offsets) for tokens in sentences])

    def batches(self, token_budget: int) -> Iterator[tuple[NDArray[np.int64], Indexes]]:
        """Windows of one length, and the place in the layout of each token between their markers."""
        firsts = np.cumsum(self.lengths) - self.lengths
        for batch in batches_of_one_length((self.lengths + 2).tolist(), token_budget):
            ids = np.array([self._windows[index] for index in batch], np.int64)
            yield ids, firsts[batch, None] + np.arange(ids.shape[1] - 2)


def plain(folded: str) -> str:
    return folded.translate(_PLAIN)


def tokenise(tokenizer: Tokenizer, plain_texts: Sequence[str]) -> list[Tokens]:
    return [Tokens(each.ids, each.offsets[1:-1]) for each in tokenizer.encode_batch(list(plain_texts))]


def batches_of_one_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Indexes into `lengths`, shortest first."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indexes in sorted(by_length.items()):
        size = max(1, token_budget // length)
        for start in range(0, len(indexes), size):
            yield indexes[start : start + size]
