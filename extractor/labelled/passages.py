"""A document cut into the passages that a tagger sees."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from extractor.labelled.document import Document, in_order
from extractor.tagging.entities import Entity, Span
from extractor.text.cleaning import Cleaned
from extractor.text.language import detect_language
from extractor.text.lexicon import languages, lexicon
from extractor.text.sentences import split_sentences

WHOLE = sys.maxsize  # as `passage_characters`: no cutting
_OTHER_LANGUAGES_AS = "en"  # whose rules find the sentences of a language with no lexicon
_CONTENT = re.compile(r"\S(?:.*\S)?", re.DOTALL)


class Cut(NamedTuple):
    cleaned: Cleaned
    folded: str
    language: str
    passages: list[Span]  # in the folded text


def cut(document: Document, passage_characters: int = 0) -> Cut:
    """Sentences as extraction finds them; or all the text, in runs of sentences that long. The labels play no part."""
    cleaned = Cleaned(document.text)
    folded = cleaned.folded
    language = document.language or detect_language(folded) or ""
    if not document.id or passage_characters == WHOLE:
        return Cut(cleaned, folded, language, [(0, len(folded))] if folded.strip() else [])
    words = lexicon(language if language in languages() else _OTHER_LANGUAGES_AS)
    sentences = [(each.start, each.end) for each in split_sentences(cleaned.text, folded, words)]
    passages = _packed(folded, sentences, passage_characters) if passage_characters else sentences
    return Cut(cleaned, folded, language, passages)


def holding(passages: Iterable[Span], entities: list[Entity]) -> list[tuple[Span, list[Entity]]]:
    """The passages, widened and joined until each entity lies in one, and each with its entities."""
    spans = in_order([*passages, *((entity.spans[0][0], entity.spans[-1][1]) for entity in entities)])
    starts = [start for start, _ in spans]
    own: list[list[Entity]] = [[] for _ in spans]
    for entity in entities:
        own[bisect_right(starts, entity.spans[0][0]) - 1].append(entity)
    return list(zip(spans, own, strict=True))


def _packed(folded: str, sentences: list[Span], characters: int) -> list[Span]:
    """A heading or an item's number goes with the sentence after it."""
    runs: list[Span] = []
    start = 0
    for end in [*(end for _, end in sentences[:-1]), len(folded)]:
        if content := _CONTENT.search(folded, start, end):
            if runs and content.end() - runs[-1][0] <= characters:
                runs[-1] = runs[-1][0], content.end()
            else:
                runs.append(content.span())
        start = end
    return runs
