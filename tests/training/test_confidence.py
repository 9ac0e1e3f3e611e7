import math
import random

import pytest

from extractor.training.confidence import Outcome, fitted


def test_the_fit_finds_true_hazards_and_drops_a_sign_that_predicts_nothing():
    draw, found = random.Random(0), []
    for _ in range(20_000):
        signs = {"doubt": draw.random() * (draw.random() < 0.3), "harmless": float(draw.random() < 0.5)}
        hazard = 0.03 * (1 - signs["harmless"] / 2) + 0.6 * signs["doubt"]
        found.append(Outcome("row", signs, draw.random() < math.exp(-hazard)))
    weights = fitted(found)
    assert weights.keys() == {"any", "doubt"}
    assert weights["doubt"] == pytest.approx(0.6, abs=0.05)
    assert weights["any"] == pytest.approx(0.0225, abs=0.005)
