"""Labelled documents as the folded passages that a tagger trains on."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from extractor.labelled.corpus_files import read_documents, write_documents
from extractor.labelled.document import Document, moved
from extractor.labelled.markup_labels import marked_sentence
from extractor.labelled.passages import cut, holding
from extractor.tagging.entities import Entity


class Example(NamedTuple):
    text: str  # folded
    entities: list[Entity]
    language: str = ""

    def fold_of(self, folds: int) -> int:
        """Its cross-validation fold, which does not change when the corpus grows."""
        return zlib.crc32(self.text.encode()) % folds


def read_corpus(paths: Iterable[Path], passage_characters: int = 0) -> list[Example]:
    """Distinct examples of files and folders, in any format. Of two with one text, the later counts."""
    return list({each.text: each for each in examples_of(read_documents(paths), passage_characters)}.values())


def examples_of(documents: Iterable[Document], passage_characters: int = 0) -> list[Example]:
    """Cut as `passages.cut` does, but never through an entity."""
    examples = []
    for document in documents:
        if document.fields.get("reason") and not document.entities:
            continue  # `ctreg tag` refused it, so its want of entities is no label
        cleaned, folded, language, passages = cut(document, passage_characters)
        entities = moved(document.entities, cleaned.from_original) if cleaned.is_changed else document.entities
        for (start, end), own in holding(passages, entities):
            shifted = [entity.shifted(-start) for entity in own] if start else own
            examples.append(Example(folded[start:end], shifted, language))
    return examples


def write_corpus(examples: Iterable[Example], path: Path) -> None:
    write_documents([Document("", example.text, example.entities) for example in examples], path, "jsonl")


def from_markup(line: str) -> Example:
    sentence = marked_sentence(line)
    return next(iter(examples_of([sentence])), Example("", []))._replace(language="")
