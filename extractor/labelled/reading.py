"""Documents as a model reads them: whole and as written, or as folded sentences."""

from collections.abc import Sequence

from extractor.labelled.document import Document, moved
from extractor.labelled.examples import Example, examples_of
from extractor.labelled.scoring import tag_documents
from extractor.tagging.entities import Entity
from extractor.tagging.opening import AnyTagger
from extractor.text.accents import Unaccented


def examples_in(documents: Sequence[Document], whole_texts: bool) -> list[Example]:
    if not whole_texts:
        return examples_of(documents)
    texts = [Unaccented(document.text) for document in documents]
    return [
        Example(text.text, moved(document.entities, text.from_original), document.language)
        for document, text in zip(documents, texts, strict=True)
    ]


def entities_in(documents: Sequence[Document], whole_texts: bool, tagger: AnyTagger) -> list[list[Entity]]:
    """What the tagger finds, as offsets into each document's own text."""
    if not whole_texts:
        return tag_documents(lambda texts: [each.entities for each in tagger.tag(texts)], documents)
    texts = [Unaccented(document.text) for document in documents]
    tagged = tagger.tag([each.text for each in texts])
    return [moved(found.entities, text.to_original) for found, text in zip(tagged, texts, strict=True)]


def labelled(documents: Sequence[Document]) -> list[Document]:
    """Without those that `ctreg tag` refused, whose want of entities is no label."""
    return [each for each in documents if each.entities or not each.fields.get("reason")]


def held_out(documents: Sequence[Document], whole_texts: bool, folds: int) -> list[Document]:
    """The distinct passages that a recipe's `held_out_folds` keeps out of training."""
    passages = {each.text: each for each in examples_in(documents, whole_texts) if not each.fold_of(folds)}
    return [Document("", *each) for each in passages.values()]


def with_labels(documents: Sequence[Document], labels: Sequence[str]) -> list[Document]:
    """With no labels named, all are kept."""
    return [
        each._replace(entities=[entity for entity in each.entities if not labels or entity.label in labels])
        for each in documents
    ]
