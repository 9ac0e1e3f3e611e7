"""One stored report's entities: the model's, with the corrections over them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from extractor.errors import InputError
from extractor.labelled.document import moved
from extractor.labelled.examples import from_markup
from extractor.registry.corrections import Correction, StoredText
from extractor.resources import schema
from extractor.runtime.pipeline import Pipeline, Reading
from extractor.tagging.entities import Entity, Span, Tagged
from extractor.text.accents import Unaccented
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon
from extractor.text.sentences import Sentence


class ShownSentence(NamedTuple):
    sentence: Sentence
    entities: list[Entity]  # corrected, with offsets into the report
    reviewed: bool


class Tagging:
    """Spans are offsets into `text`."""

    def __init__(self, stored: StoredText, pipeline: Pipeline, indication: str | None) -> None:
        (self._reading,) = pipeline.tag([replace(stored.report, indication=indication)])
        self.stored, self.report_id, self.text = stored, stored.report.report_id, stored.report.text
        self.refusal, self.language = self._reading.refusal, self._reading.language or ""
        # A reviewed sentence stays as it was seen, whatever a later model or sentence splitter makes of it.
        fresh = {
            sentence: tagged.entities
            for sentence, tagged in zip(self._reading.sentences, self._reading.tagged, strict=True)
            if sentence not in stored.reviewed
            and not any(seen.start < sentence.end and sentence.start < seen.end for seen in stored.reviewed)
        }
        self.tagged = dict(sorted((stored.reviewed | fresh).items()))  # without the corrections

    @property
    def sentences(self) -> list[ShownSentence]:
        return [
            ShownSentence(
                sentence,
                [entity.shifted(sentence.start) for entity in corrected(sentence, entities, self.stored.corrections)],
                sentence in self.stored.reviewed,
            )
            for sentence, entities in self.tagged.items()
        ]

    @property
    def entities(self) -> list[Entity]:
        return [entity for shown in self.sentences for entity in shown.entities]

    def reading(self) -> Reading:
        tagged = [Tagged(corrected(*each, self.stored.corrections), 1.0) for each in self.tagged.items()]
        return self._reading._replace(sentences=list(self.tagged), tagged=tagged)

    def find(self, words: str) -> list[Span]:
        return find_words(words, self._reading.folded, self.language)

    def is_in_one_sentence(self, span: Span) -> bool:
        return any(sentence.start <= span[0] < span[1] <= sentence.end for sentence in self.tagged)

    def correction(self, span: Span, tag: str | None, code: str | None) -> Correction:
        """The span is one entity of this tag, or with no tag none. A code adds its words to the site lexicon."""
        if tag is not None and tag not in (tags := schema("labels")["tags"]):
            raise InputError(f"There is no tag {tag!r}. The tags are {', '.join(tags)}.")
        table, codes = codes_of(tag, self.language)
        if code is not None and not codes:
            raise InputError(f"The tag {tag or 'none'} takes no code.")
        if code is not None and code not in codes:
            raise InputError(f"The tag {tag} has no code {code!r}. Its codes are {', '.join(codes)}.")
        return Correction(*span, self._words_at(span), tag, None if code is None else table, code)

    def _words_at(self, span: Span) -> str:
        start, end = span
        if not self.is_in_one_sentence(span):
            raise InputError(f"The span {start} {end} does not lie inside one sentence of report {self.report_id}.")
        words = self._reading.folded[start:end].replace("\n", " ")
        if words != words.strip():
            raise InputError(f"The span {start} {end} of report {self.report_id} has a space at its edge.")
        return words


def find_words(words: str, folded: str, language: str) -> list[Span]:
    """Where the words stand, in any case and accents, and not as a part of a longer word."""
    pattern = r"\s+".join(map(re.escape, fold(Unaccented(words).text).split())) or "(?!)"
    if lexicon(language).spaces:
        pattern = rf"(?<![a-z]){pattern}(?![a-z])"
    bare = Unaccented(folded)
    return [bare.to_original(each.span()) for each in re.finditer(pattern, bare.text)]


def corrected(sentence: Sentence, entities: list[Entity], corrections: Iterable[Correction]) -> list[Entity]:
    """A sentence's entities, where each of its corrections replaces whatever it overlaps."""
    for correction in corrections:
        if sentence.start <= correction.start and correction.end <= sentence.end:
            start, end = correction.start - sentence.start, correction.end - sentence.start
            entities = [
                each for each in entities if not any(start < last and first < end for first, last in each.spans)
            ]
            # Through the corpus's markup, which derives the measures and abbreviations inside an entity.
            bare = Unaccented(correction.words)
            words = re.sub(r"[][|\\]", r"\\\g<0>", bare.text)
            marked = from_markup(f"[{words}|{correction.tag}]" if correction.tag else words)
            entities += [entity.shifted(start) for entity in moved(marked.entities, bare.to_original)]
    return sorted(entities, key=lambda entity: entity.spans)


def codes_of(tag: str | None, language: str) -> tuple[str, list[str]]:
    """The lexicon's table for a tag, and the codes in it."""
    table = schema("codes")["tables"].get(tag, [""])[0]
    return table, list(lexicon(language).entries(table))
