"""Train and export a site's model. It always starts from the shipped one, so it owes nothing to a deleted report."""

import random
import shutil
from pathlib import Path

import torch
from tokenizers import Tokenizer

from extractor.labelled.examples import Example, read_corpus
from extractor.resources import CORPUS, SHIPPED_MODEL
from extractor.retraining.fine_tuning import Epoch, fine_tune
from extractor.retraining.material import Material
from extractor.tagging.folder import TOKENIZER
from extractor.tagging.network import Network
from extractor.text.lexicon import languages
from extractor.training.augment import Augmenter
from extractor.training.export import export
from extractor.training.pretraining import pretrain
from extractor.training.recipe import Schedule

_SEED = 0
_PRETRAINING = Schedule(epochs=1, head_rate=1e-5)  # gentle, since these layers are already trained
_FINE_TUNING = Schedule(epochs=5, encoder_rate=6e-4, head_rate=5e-5, dropout=0, varied=0.5, train_embeddings=True)
_LEAST_SITE_SENTENCES = 120  # an epoch repeats a site's few, so that they are not lost among the replayed
_REPLAYED_PER_SITE_SENTENCE = 4
_CALIBRATION_SENTENCES = 300  # of the corpus's, and as many of the site's


def train_candidate(material: Material, output: Path) -> None:
    random.seed(_SEED)
    torch.manual_seed(_SEED)
    network = Network.load(SHIPPED_MODEL)
    tokenizer = Tokenizer.from_file(str(SHIPPED_MODEL / TOKENIZER))
    replay = read_corpus([CORPUS / "reports", *(CORPUS / language for language in languages())])
    augmenter = Augmenter([*replay, *material.training], _SEED)
    repeated = material.training * max(1, _LEAST_SITE_SENTENCES // len(material.training))

    def varied(examples: list[Example]) -> list[Example]:
        return [augmenter.vary(each) if random.random() < _FINE_TUNING.varied else each for each in examples]

    def epoch() -> Epoch:
        replayed = _some(replay, _REPLAYED_PER_SITE_SENTENCE * len(repeated))
        return Epoch(varied(repeated), [each.text for each in varied(replayed)])

    pretrain(network, tokenizer, material.unlabelled, _PRETRAINING)
    fine_tune(network, Network.load(SHIPPED_MODEL), tokenizer, epoch, _FINE_TUNING)
    network.save(output)
    shutil.copyfile(SHIPPED_MODEL / TOKENIZER, output / TOKENIZER)
    export(output, [each.text for pool in (replay, material.training) for each in _some(pool, _CALIBRATION_SENTENCES)])


def _some(examples: list[Example], count: int) -> list[Example]:
    return random.sample(examples, min(count, len(examples)))
