"""Viterbi decoding of a batch of equally long sequences."""

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]


def viterbi(emissions: Scores, starts: Scores, transitions: Scores, ends: Scores | float = 0.0) -> NDArray[np.intp]:
    """The best tags (batch, length) for emissions (batch, length, tags); transitions are (from, to)."""
    batch, length, _ = emissions.shape
    by_time = emissions.transpose(1, 2, 0)
    scores = [by_time[0] + starts[:, None]]
    for step in by_time[1:]:
        scores.append((scores[-1][:, None, :] + transitions[:, :, None]).max(axis=0) + step)
    # Finding each best predecessor again on the way back is far cheaper than keeping all of them on the way there.
    path = np.empty((batch, length), np.intp)
    path[:, -1] = (scores[-1].T + ends).argmax(axis=1)
    for position in range(length - 2, -1, -1):
        path[:, position] = (scores[position] + transitions[:, path[:, position + 1]]).argmax(axis=0)
    return path
