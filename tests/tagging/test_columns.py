from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity
from extractor.tagging.tokens import Tokens
from extractor.tagging.viterbi import viterbi

LABELS = ["Finding", "Anatomical_Entity", "Measure"]
OFFSETS = [(start, start + 1) for start in range(12)]


def round_trip(entities):
    scheme = Columns(LABELS, 3, discontinuous=True)
    columns = scheme.encode(entities, OFFSETS)
    return sorted(entity for column in columns for entity in scheme.decode(column, OFFSETS, [1.0] * len(OFFSETS)))


def spans_of(edges):
    edges = sorted(edges)
    return tuple(zip(edges[::2], edges[1::2], strict=False))


ENTITIES = st.builds(
    Entity, st.sampled_from(LABELS), st.sets(st.integers(0, 12), min_size=2, max_size=6).map(spans_of), st.just(1.0)
)


@settings(derandomize=True, max_examples=300)
@given(st.lists(ENTITIES, max_size=3))
def test_any_three_entities_survive_the_columns(entities):
    assert round_trip(entities) == sorted(entities)


def test_a_fourth_entity_on_the_same_token_is_left_out():
    assert len(round_trip([Entity("Finding", ((0, end),)) for end in (1, 2, 3, 4)])) == 3


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_legal_path(seed):
    random = np.random.default_rng(seed)
    starts, transitions = Columns(["a", "b"], 1, discontinuous=False).constraints()
    transitions = transitions + random.normal(size=transitions.shape).astype(np.float32)
    emissions = random.normal(size=(3, 4, 5)).astype(np.float32)
    for scores, found in zip(emissions, viterbi(emissions, starts, transitions), strict=True):
        totals = {
            path: starts[path[0]] + scores[range(4), path].sum() + sum(transitions[step] for step in pairwise(path))
            for path in product(range(5), repeat=4)
        }
        assert tuple(found) == max(totals, key=totals.get)


@pytest.mark.parametrize("length", [1, 125, 126, 127, 228, 229, 1000])
def test_windows_count_every_token_once(length):
    tokens = Tokens([-1, *range(length), -2], [(0, 0)] * length)
    assert [token for ids, _, kept in tokens.windows() for token in ids[1:-1][kept]] == list(range(length))
