"""Trains spaCy's default entity recogniser on some labels of a corpus: spacy_ner.py CORPUS RESULT.json LABEL…

It runs in the peers' environment, which has no ctreg. The result holds what its best dev epoch finds in each document.
"""

import json
import random
import re
import sys
import time
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import filter_spans, fix_random_seed, minibatch
from thinc.api import NumpyOps, set_current_ops

EPOCHS, PATIENCE, BATCH, DROPOUT = 15, 3, 16, 0.1
# spaCy's Spanish tokenizer leaves "caries/gingivitis" whole, and so would cost it entities that ctreg's can reach.
TOKEN = re.compile(r"([^\W\d_]+|\d+|\S|\s+)( ?)")


def main(corpus: Path, result: Path, labels: list[str]) -> None:
    set_current_ops(NumpyOps(use_blis=False))  # numpy's BLAS is the faster
    fix_random_seed(0)
    nlp = spacy.blank("es")
    recogniser = nlp.add_pipe("ner")

    def tokenised(text: str) -> Doc:
        tokens = TOKEN.findall(text)
        return Doc(nlp.vocab, [word for word, _ in tokens], [bool(space) for _, space in tokens])

    def example(row: dict[str, Any]) -> Example:
        gold = tokenised(row["text"])
        own = [each for each in row["entities"] if each["label"] in labels and len(each["spans"]) == 1]
        spans = [gold.char_span(*each["spans"][0], each["label"], alignment_mode="expand") for each in own]
        gold.ents = filter_spans([span for span in spans if span and not (span[0].is_space or span[-1].is_space)])
        return Example(tokenised(row["text"]), gold)

    def found(examples: list[Example]) -> list[set[tuple[str, int, int]]]:
        return [entities(doc) for doc in recogniser.pipe(tokenised(each.text) for each in examples)]

    train, dev, test = (
        [example(json.loads(line)) for line in (corpus / f"{part}.jsonl").read_bytes().splitlines()]
        for part in ("train", "dev", "test")
    )
    started, scores, best = time.process_time(), [], b""
    optimiser = nlp.initialize(lambda: train)
    while len(scores) < EPOCHS and (not scores or max(scores) in scores[-PATIENCE:]):
        random.shuffle(train)
        for batch in minibatch(train, BATCH):
            nlp.update(batch, sgd=optimiser, drop=DROPOUT)
        pairs = [(own, entities(each.reference)) for own, each in zip(found(dev), dev, strict=True)]
        scores.append(
            2 * sum(len(own & gold) for own, gold in pairs) / sum(len(own) + len(gold) for own, gold in pairs)
        )
        best = recogniser.to_bytes() if scores[-1] == max(scores) else best
        print(f"spaCy, epoch {len(scores)}: F1 {scores[-1]:.4f} on the dev entities that it can hold", file=sys.stderr)
    recogniser.from_bytes(best)
    trained = time.process_time()
    on_test = found(test)
    seconds = {"cpu_seconds": trained - started, "test_seconds": time.process_time() - trained}
    result.write_text(json.dumps({"dev": found(dev), "test": on_test, "dev_f1": scores, **seconds}, default=sorted))


def entities(doc: Doc) -> set[tuple[str, int, int]]:
    return {(span.label_, span.start_char, span.end_char) for span in doc.ents}


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
