"""Train, dev and test sets: given, drawn by document, or by cross-validation."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from extractor.errors import InputError
from extractor.labelled.corpus_files import read_documents
from extractor.labelled.document import Document
from extractor.labelled.reading import labelled
from extractor.training.recipe import Recipe


class Split(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]


def read_splits(recipe: Recipe) -> list[Split]:
    given = (labelled(read_documents(paths)) for paths in (recipe.corpus, recipe.dev, recipe.test))
    return splits_of(Split(*given), recipe)


def splits_of(given: Split, recipe: Recipe) -> list[Split]:
    """One split, or one a fold. A set that is given is kept, and no text is both trained on and scored."""
    scored = {each.text for each in (*given.dev, *given.test)}
    copies = defaultdict(list)
    for document in given.train:
        if document.text not in scored:
            copies[document.text].append(document)
    if not copies:
        raise InputError("There is nothing to train on. Name a labelled corpus, in the recipe or on the command line.")
    texts = sorted(copies)
    random.Random(recipe.seed).shuffle(texts)
    dev_count, test_count = (round(len(texts) * share / sum(recipe.split)) for share in recipe.split[1:])
    if given.test:
        tests: list[list[str]] = [[]]
    else:
        tests = [texts[fold :: recipe.folds] for fold in range(recipe.folds)] or [texts[:test_count]]

    def documents(chosen: Sequence[str]) -> list[Document]:
        return [document for text in chosen for document in copies[text]]

    splits = []
    for test in tests:
        held = set(test)
        rest = [text for text in texts if text not in held]
        cut = 0 if given.dev else dev_count
        splits.append(Split(documents(rest[cut:]), given.dev or documents(rest[:cut]), given.test or documents(test)))
        asked = True, recipe.split[1], recipe.split[2] or recipe.folds
        if any(wanted and not part for wanted, part in zip(asked, splits[-1], strict=True)):
            raise InputError(f"{len(texts)} distinct text(s) are too few to split. Add more, or name --dev and --test.")
    return splits
