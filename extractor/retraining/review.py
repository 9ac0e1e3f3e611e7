"""One report as a registrar sees it: the model's entities with the corrections over them."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from extractor.errors import InputError, RefusedError
from extractor.facts.tidying import kind_of
from extractor.pipeline import Pipeline
from extractor.registry.connection import writing
from extractor.registry.corrections import Correction, add_correction, add_reviews, read_text
from extractor.resources import schema
from extractor.tagging.entities import Entity, Span
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon
from extractor.text.sentences import Sentence
from extractor.training.corpus import from_markup

_TABLE_OF_KIND = {"bronchus": "airway"}  # any other kind's table has its name


class ShownSentence(NamedTuple):
    sentence: Sentence
    entities: list[Entity]  # corrected, with offsets into the report
    reviewed: bool


class Review:
    """Spans are offsets into `text`. Saving is refused once the registry holds another text."""

    def __init__(self, registry: Connection, pipeline: Pipeline, report_id: str) -> None:
        self._registry, self.report_id = registry, report_id
        with registry.begin():
            self.stored = read_text(registry, report_id)
        (reading,) = pipeline.tag([self.stored.report])
        if reading.refusal or not reading.language:
            raise InputError(f"Report {report_id} cannot be tagged, and so cannot be corrected: {reading.refusal}.")
        self.text, self.language, self._folded = reading.report.text, reading.language, reading.folded
        # A reviewed sentence stays as it was seen, whatever a later model or sentence splitter makes of it.
        self._tagged = self.stored.reviewed | {
            sentence: tagged.entities
            for sentence, tagged in zip(reading.sentences, reading.tagged, strict=True)
            if not any(seen.start < sentence.end and sentence.start < seen.end for seen in self.stored.reviewed)
        }

    @property
    def sentences(self) -> list[ShownSentence]:
        return [
            ShownSentence(
                sentence,
                [entity.shifted(sentence.start) for entity in corrected(sentence, entities, self.stored.corrections)],
                sentence in self.stored.reviewed,
            )
            for sentence, entities in sorted(self._tagged.items())
        ]

    def find(self, words: str) -> list[Span]:
        """Where the words stand, in any case and accents, and not as a part of a longer word."""
        pattern = r"\s+".join(map(re.escape, fold(words).split())) or "(?!)"
        if lexicon(self.language).spaces:
            pattern = rf"(?<![a-z]){pattern}(?![a-z])"
        return [found.span() for found in re.finditer(pattern, self._folded)]

    def correct(self, spans: Iterable[Span], tag: str | None, code: str | None, by: str) -> None:
        """Each span is one entity of this tag, or with no tag none. A code adds its words to the site lexicon."""
        if tag is not None and tag not in (tags := schema("labels")["tags"]):
            raise InputError(f"There is no tag {tag!r}. The tags are {', '.join(tags)}.")
        table = None if code is None else _table_with(code, tag, self.language)
        corrections = [Correction(*span, self._words_at(span), tag, table, code) for span in spans]
        with writing(self._registry):
            self._check_text()
            for correction in corrections:
                add_correction(self._registry, self.stored, self.language, correction, by)
            self.stored = read_text(self._registry, self.report_id)

    def accept(self, sentences: Collection[Sentence], by: str) -> None:
        """Every entity of these sentences is right and none is missing, so they may train."""
        with writing(self._registry):
            self._check_text()
            add_reviews(
                self._registry, self.stored, self.language, {each: self._tagged[each] for each in sentences}, by
            )
            self.stored = read_text(self._registry, self.report_id)

    def _words_at(self, span: Span) -> str:
        start, end = span
        if not any(sentence.start <= start < end <= sentence.end for sentence in self._tagged):
            raise InputError(f"The span {start} {end} does not lie inside one sentence of report {self.report_id}.")
        words = self._folded[start:end].replace("\n", " ")
        if words != words.strip():
            raise InputError(f"The span {start} {end} of report {self.report_id} has a space at its edge.")
        return words

    def _check_text(self) -> None:
        if read_text(self._registry, self.report_id).text_hash != self.stored.text_hash:
            raise RefusedError(f"The text of report {self.report_id} has changed. Look at it again.")


def corrected(sentence: Sentence, entities: list[Entity], corrections: Iterable[Correction]) -> list[Entity]:
    """A sentence's entities, where each of its corrections replaces whatever it overlaps."""
    for correction in corrections:
        if sentence.start <= correction.start and correction.end <= sentence.end:
            start, end = correction.start - sentence.start, correction.end - sentence.start
            entities = [
                each for each in entities if not any(start < last and first < end for first, last in each.spans)
            ]
            # Through the corpus's markup, which derives the measures and abbreviations inside an entity.
            words = re.sub(r"[][|\\]", r"\\\g<0>", correction.words)
            marked = from_markup(f"[{words}|{correction.tag}]" if correction.tag else words)
            entities += [entity.shifted(start) for entity in marked.entities]
    return sorted(entities, key=lambda entity: entity.spans)


def label_of(tag: str) -> str:
    meaning: dict[str, str] = schema("labels")["tags"][tag]
    return meaning.get("btn") or meaning.get("overlap") or "Measure"


def _table_with(code: str, tag: str | None, language: str) -> str:
    kind = kind_of(label_of(tag)) if tag else ""
    table = _TABLE_OF_KIND.get(kind, kind)
    if not (codes := lexicon(language).entries(table)):
        raise InputError(f"The tag {tag or 'none'} takes no code.")
    if code not in codes:
        raise InputError(f"The tag {tag} has no code {code!r}. Its codes are {', '.join(codes)}.")
    return table
