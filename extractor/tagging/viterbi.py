"""Viterbi decoding of many sequences at once."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Indexes = NDArray[np.intp]

_STEP_SCORES = 200_000  # what one step adds up should stay in the processor's cache


def viterbi(emissions: Scores, starts: Scores, transitions: Scores, ends: Scores | float = 0.0) -> Indexes:
    """The best tags (batch, length) for emissions (batch, length, tags); transitions are (from, to)."""
    batch, length, tags = emissions.shape
    path = best_paths(emissions.reshape(-1, tags), np.full(batch, length), starts, transitions, ends)
    return path.reshape(batch, length)


def best_paths(
    emissions: Scores, lengths: Indexes, starts: Scores, transitions: Scores, ends: Scores | float = 0.0
) -> Indexes:
    """The same for sequences of any lengths but 0, laid end to end: emissions are (tokens, tags)."""
    path = np.empty(len(emissions), np.intp)
    firsts, longest_first = np.cumsum(lengths) - lengths, np.argsort(-lengths, kind="stable")
    size = max(1, _STEP_SCORES // transitions.size)
    for group in (longest_first[start : start + size] for start in range(0, len(lengths), size)):
        going = (lengths[group] > np.arange(lengths[group[0]])[:, None]).sum(axis=1)
        steps = [firsts[group[:count]] + position for position, count in enumerate(going.tolist())]
        scores = [np.add(emissions[steps[0]].T, starts[:, None], order="C")]
        for tokens in steps[1:]:
            best = (scores[-1][:, None, : len(tokens)] + transitions[:, :, None]).max(axis=0)
            best += emissions[tokens].T
            scores.append(best)
        # Finding each best predecessor again on the way back is far cheaper than keeping all of them on the way there.
        following = path[:0]
        for tokens, score in zip(reversed(steps), reversed(scores), strict=True):
            score[:, : len(following)] += transitions[:, following]
            score[:, len(following) :] += np.reshape(ends, (-1, 1))
            path[tokens] = following = score.argmax(axis=0)
    return path
