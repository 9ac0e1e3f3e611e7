"""A linker network that a site has retrained. It lies beside the one that it was trained from."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

from extractor.facts.linking.features import Ids
from extractor.tagging.backends import onnx_session

GRAPH, WORDS = "site_linker.onnx", "site_words.npy"  # the line sorter keeps the word vectors that it learnt with
SCOPE = "site_scope.json"  # where there is one, the network reads only reports with one of these pairs of tokens


def token_pairs(tokens: Ids) -> set[tuple[int, int]]:
    return set(pairwise(tokens.tolist()))


class SiteNetwork:
    def __init__(self, path: Path) -> None:
        self.session, self.words = onnx_session(path / GRAPH, 1), np.load(path / WORDS)
        self._scope = set(map(tuple, json.loads((path / SCOPE).read_bytes()))) if (path / SCOPE).exists() else None

    @classmethod
    def find(cls, path: Path) -> "SiteNetwork | None":
        return cls(path) if (path / GRAPH).exists() else None

    def reads(self, tokens: Ids) -> bool:
        return self._scope is None or not self._scope.isdisjoint(token_pairs(tokens))
