from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity
from extractor.tagging.tokens import Tokens
from extractor.tagging.viterbi import best_paths, viterbi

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


def test_sequences_of_mixed_lengths_get_the_paths_that_they_get_alone():
    random = np.random.default_rng(0)
    starts, transitions = Columns(list("abcdefghijklmn"), 1, discontinuous=False).constraints()
    scores = starts, transitions + random.normal(size=(29, 29)).astype(np.float32), random.normal(size=29)
    sequences = [random.normal(size=(length, 29)).astype(np.float32) for length in random.integers(1, 9, 300)]
    together = best_paths(np.concatenate(sequences), np.array([len(each) for each in sequences]), *scores)
    assert together.tolist() == [tag for each in sequences for tag in viterbi(each[None], *scores)[0]]


def test_no_entity_runs_on_into_the_next_sentence():
    scheme = Columns(["a"], 1, discontinuous=True)
    found = scheme.decode_many(np.array([1, 2, 2, 3]), OFFSETS, np.ones(4, np.float32), np.array([0, 0, 1, 2]))
    assert [(sentence, entity.spans) for sentence, entity in found] == [(0, ((0, 2),)), (1, ((2, 3),)), (2, ((3, 4),))]
