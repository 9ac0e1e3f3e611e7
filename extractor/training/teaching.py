"""More text for a student, labelled by its teacher."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

from extractor.labelled.examples import Example, read_corpus, write_corpus
from extractor.tagging.backends import torch_backend
from extractor.tagging.tagger import Tagger
from extractor.training.augment import Augmenter
from extractor.training.trainer import training_device

log = logging.getLogger(__name__)
TAUGHT = "taught.jsonl"
_SURE_ENOUGH = 0.45


def taught_examples(
    teacher: Path, examples: Sequence[Example], unlabelled: Sequence[Path], count: int, seed: int
) -> list[Example]:
    """The unlabelled sentences and `count` rewritten ones. The teacher's folder keeps them for its next student."""
    if not (teacher / TAUGHT).exists():
        augmenter = Augmenter(examples, seed)
        texts = [example.text for example in read_corpus(unlabelled)]
        texts += [augmenter.rewrite(random.choice(examples)) for _ in range(count)]
        log.info("The teacher is labelling %d sentences", len(texts))
        tagged = Tagger(teacher, backend=torch_backend(teacher, training_device(), half=True)).tag(texts)
        pairs = zip(texts, tagged, strict=True)
        sure = [Example(text, each.entities) for text, each in pairs if each.confidence >= _SURE_ENOUGH]
        write_corpus(sure, teacher / TAUGHT)
    return read_corpus([teacher / TAUGHT])
