"""spaCy's default NER network, trained briefly on the 14 labels so that it finds entities at a real rate."""

import os
from pathlib import Path

import spacy
from spacy.training import Example
from thinc.api import NumpyOps, set_current_ops

from benchmarks.speed.peers.runner import Tag, main

_TRAINING_SENTENCES = 3200
_SENTENCES_A_TEXT = 4  # it will read whole reports
_BATCH = 4  # the fastest of 1 to 64: larger ones outgrow the processor's cache


def prepare(folder: Path, language: str, sentences: list[dict]) -> None:
    _use_numpy_blas()
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(language)
    nlp.add_pipe("ner")
    groups = spacy.util.minibatch(sentences[:_TRAINING_SENTENCES], _SENTENCES_A_TEXT)
    examples = [_example(nlp, group) for group in groups]
    optimizer = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 2):
        nlp.update(batch, sgd=optimizer)
    nlp.to_disk(folder)


def _example(nlp: spacy.Language, sentences: list[dict]) -> Example:
    text, entities = "", []
    for sentence in sentences:
        entities += [(label, len(text) + start, len(text) + end) for label, start, end in sentence["entities"]]
        text += sentence["text"] + ("" if nlp.lang == "zh" else " ")
    gold = nlp.make_doc(text)
    spans = (gold.char_span(start, end, label, alignment_mode="contract") for label, start, end in entities)
    gold.ents = spacy.util.filter_spans(span for span in spans if span and span.text == span.text.strip())
    return Example(nlp.make_doc(text), gold)


def load(folder: Path, language: str, threads: int) -> Tag:
    if os.environ.get("SPACY_BLAS") == "numpy":
        _use_numpy_blas()
    nlp = spacy.load(folder)
    return lambda texts: (
        [(entity.label_, entity.start_char, entity.end_char) for entity in document.ents]
        for document in nlp.pipe(texts, batch_size=_BATCH)
    )


def _use_numpy_blas() -> None:
    """BLIS, the default, falls back to slow generic code on a processor that it does not know."""
    set_current_ops(NumpyOps(use_blis=False))


if __name__ == "__main__":
    main(prepare, load, fewest_in_a_part=_BATCH)
