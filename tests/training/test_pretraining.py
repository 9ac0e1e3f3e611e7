import math
import random

import pytest
import torch
from tokenizers import Tokenizer

from extractor.labelled.examples import read_corpus
from extractor.resources import CORPUS, SHIPPED_MODEL
from extractor.tagging.folder import TOKENIZER
from extractor.tagging.network import Network
from extractor.training.pretraining import pretrain, tf_idf
from extractor.training.recipe import Schedule


def test_weights_are_tf_idf_scaled_within_each_report():
    first, alike, _, empty = tf_idf([[1, 2, 3, 3], [1], [1, 2], []])
    least, middle, greatest = math.log(4 / 3), math.log(4 / 2), 2 * math.log(4)
    assert first == pytest.approx({1: 0, 2: (middle - least) / (greatest - least), 3: 1})
    assert (alike, empty) == ({1: 0}, {})


def test_the_loss_falls_and_only_the_bilstm_and_transformer_learn():
    random.seed(0)
    torch.manual_seed(0)
    network, before = Network.load(SHIPPED_MODEL), Network.load(SHIPPED_MODEL).state_dict()
    sentences = [example.text for example in read_corpus([CORPUS / "en"])[:60]]
    reports = [sentences[start : start + 5] for start in range(0, 60, 5)]
    tokenizer = Tokenizer.from_file(str(SHIPPED_MODEL / TOKENIZER))
    losses = pretrain(network, tokenizer, reports, Schedule(epochs=4, step_tokens=200))
    assert losses[-1] < 0.8 * losses[0]
    changed = {name.split(".")[0] for name, weight in network.state_dict().items() if not weight.equal(before[name])}
    assert changed == {"lstm", "transformer"}
