"""medspaCy's default pipeline (sentences, target rules, ConText), with the corpus's commonest phrases as targets."""

import json
from collections import Counter
from pathlib import Path

import medspacy
from loguru import logger
from medspacy.ner import TargetRule

from benchmarks.speed.peers.runner import Tag, main

_RULES = "rules.json"
_TARGETS = 200
_NO_TARGET = ("Negation", "Size")  # ConText reads the one, and the other is no fixed phrase


def prepare(folder: Path, language: str, sentences: list[dict]) -> None:
    phrases = Counter(
        (sentence["text"][start:end], label)
        for sentence in sentences
        for label, start, end in sentence["entities"]
        if label not in _NO_TARGET
    )
    (folder / _RULES).write_text(json.dumps([rule for rule, _ in phrases.most_common(_TARGETS)]))


def load(folder: Path, language: str, threads: int) -> Tag:
    logger.remove()  # the sentence splitter would write a debugging line for every token
    nlp = medspacy.load()
    rules = json.loads((folder / _RULES).read_text())
    nlp.get_pipe("medspacy_target_matcher").add([TargetRule(phrase, label) for phrase, label in rules])
    return lambda texts: (
        [(entity.label_, entity.start_char, entity.end_char) for entity in document.ents]
        for document in nlp.pipe(texts)
    )


if __name__ == "__main__":
    main(prepare, load, fewest_in_a_part=1)
