"""A teacher and a student, trained for real on an encoder small enough to take seconds."""

import json
from itertools import product

from extractor.resources import CONFIDENCE, SHIPPED_MODEL

RECIPE = """
corpus = ["en"]
[teacher]
epochs = 25
step_tokens = 200
encoder_rate = 3e-3
head_rate = 1e-2
lstm_size = 16
train_embeddings = true
[student]
layers = 1
width = 16
feed_forward = 32
lstm_size = 16
common_tokens = 100
taught_sentences = 50
epochs = 25
step_tokens = 200
encoder_rate = 3e-3
head_rate = 1e-2
train_embeddings = true
"""


def test_a_recipe_gives_a_model_that_has_learnt_its_corpus(tmp_path, encoder, ctreg):
    lines = [
        f"[{size} mm|S] [{noun}|M] in the [{side} lung|L], {hedge} [cancer|Ca]."
        for size, noun, side, hedge in product(
            (4, 12, 25), ("nodule", "mass"), ("left", "right"), ("[likely|Prob]", "[possible|Poss]")
        )
    ]
    (tmp_path / "en").mkdir()
    (tmp_path / "en" / "tiny.txt").write_text("\n".join(lines))
    (tmp_path / "recipe.toml").write_text(RECIPE)
    model = tmp_path / "model"
    ctreg("train", "--recipe", tmp_path / "recipe.toml", "--encoder", encoder, "--teacher", tmp_path / "t", "-o", model)
    scores = json.loads(ctreg("evaluate", tmp_path / "en", "--model", model, "--json"))
    assert (model / "model.onnx").exists()
    assert min(scores[label]["f1"] for label in ("Mass", "Size", "Location", "Uncertainty.possible")) > 0.9
    assert {file.name for file in model.iterdir()} == {
        file.name for file in SHIPPED_MODEL.glob("*.*") if file != CONFIDENCE
    }
    assert json.loads((model / "settings.json").read_text())["format"] == 1
