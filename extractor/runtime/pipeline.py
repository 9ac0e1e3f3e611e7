"""Reports in, records out: text, tagging, facts, guidelines and checks, in that order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from extractor.errors import ConfigError
from extractor.facts.assembly import assemble
from extractor.facts.linking.linker import Graph, Linker
from extractor.facts.terms import terms_of
from extractor.guidelines.derivation import derive_record
from extractor.guidelines.primary import infer_indication
from extractor.quality.admission import (
    refusal_after_reading,
    refusal_before_cleaning,
    refusal_before_reading,
    unsupported_language,
)
from extractor.quality.confidence import Weights, rate_report, rate_rows, shipped_weights
from extractor.quality.report_signs import Sign, report_signs
from extractor.records.guideline_results import Edition
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.resources import SHIPPED_LINKER, SHIPPED_MODEL
from extractor.runtime.failures import isolating
from extractor.runtime.rules_version import rules_version
from extractor.source.chunks import chunks
from extractor.source.report import Report
from extractor.tagging import folder
from extractor.tagging.entities import Entity, Span, Tagged
from extractor.tagging.opening import open_tagger
from extractor.text.accents import Unaccented
from extractor.text.cleaning import Cleaned
from extractor.text.edits import Rewritten
from extractor.text.fold import fold
from extractor.text.language import detect_language
from extractor.text.lexicon import Lexicon, SiteTerm, languages, lexicon
from extractor.text.sentences import Sentence, split_sentences

_CHUNK_CHARACTERS = 250_000  # enough sentences of each length to fill batches


class Reading(NamedTuple):
    """A report as far as the taggers take it."""

    report: Report
    folded: str
    language: str | None
    sentences: list[Sentence]
    refusal: str | None
    tagged: list[Tagged]

    @property
    def entities(self) -> list[Entity]:
        pairs = zip(self.sentences, self.tagged, strict=True)
        return [entity.shifted(sentence.start) for sentence, tagged in pairs for entity in tagged.entities]

    def moved(self, folded: str, move: Callable[[Span], Span]) -> "Reading":
        """The same reading of another form of the text, whose spans `move` gives."""
        sentences, tagged = [], []
        for sentence, tags in zip(self.sentences, self.tagged, strict=True):
            start, end = move((sentence.start, sentence.end))
            sentences.append(sentence._replace(start=start, end=end))
            entities = (each.shifted(sentence.start) for each in tags.entities)
            moved = [each._replace(spans=tuple(map(move, each.spans))).shifted(-start) for each in entities]
            tagged.append(tags._replace(entities=moved))
        return self._replace(folded=folded, sentences=sentences, tagged=tagged)


class Interpreted(NamedTuple):
    record: Record
    graph: Graph | None = None  # None where the report is quarantined
    signs: Sequence[Sign] = ()


class Pipeline:
    def __init__(
        self,
        model: Path | None = None,
        edition: Edition | None = None,
        device: str = "auto",
        site_terms: Iterable[SiteTerm] = (),
        threads: int | None = None,
    ) -> None:
        self._site_terms = sorted(set(site_terms))
        self._lexicons = {
            name: Lexicon(name, self._site_terms) if self._site_terms else lexicon(name) for name in languages()
        }
        self._model = model or SHIPPED_MODEL
        self._edition = edition
        self.weights = shipped_weights()
        self.settings = folder.Settings.load(self._model)
        self.tagger = open_tagger(self._model, device, threads)
        if self._model != SHIPPED_MODEL and folder.linker_files(self._model):
            self._linker = Linker(self._model / folder.LINKER)  # now, since a fetched model's folder is soon gone

    @cached_property
    def model_version(self) -> str:
        return folder.version(self._model)

    @cached_property
    def rules_version(self) -> str:
        return rules_version(self._site_terms, self._edition)

    @cached_property
    def _linker(self) -> Linker:
        return Linker(SHIPPED_LINKER)

    def lexicon(self, language: str) -> Lexicon:
        """With the site's terms."""
        return self._lexicons[language]

    def tag(self, reports: Iterable[Report]) -> Iterator[Reading]:
        """With offsets into each report's text as it came in."""
        for chunk in chunks(reports, _CHUNK_CHARACTERS):
            yield from isolating(self._readings, chunk, _refused)

    def _readings(self, reports: Sequence[Report]) -> Iterator[Reading]:
        for reading, cleaned in self._tag_cleaned(reports):
            is_moved = cleaned.is_changed and not reading.refusal
            yield reading.moved(fold(reading.report.text), cleaned.to_original) if is_moved else reading

    def _tag_cleaned(self, reports: Sequence[Report]) -> Iterator[tuple[Reading, Rewritten]]:
        if self.settings.design.whole_texts:  # a variant for any text in any language, which it reads as written
            prepared = [_whole(report) for report in reports]
            texts = [cleaned.text for each, cleaned in prepared if each.sentences]
        else:
            prepared = [_prepare(report) for report in reports]
            texts = [each.folded[part.start : part.end] for each, _ in prepared for part in each.sentences]
        tagged = iter(self.tagger.tag(texts))
        for each, cleaned in prepared:
            yield each._replace(tagged=[next(tagged) for _ in each.sentences]), cleaned

    def extract(self, reports: Iterable[Report], edition: Edition | None = None) -> Iterator[Record]:
        """One record a report, in order. A bad report is quarantined, and never stops the others."""
        if not self.settings.suits_extraction:
            raise ConfigError(
                f"The model in {self._model} serves `ctreg tag` and `ctreg evaluate` alone. "
                "Facts need a model of sentences, with the labels of both of ctreg's schemes."
            )

        def records(some: Sequence[Report]) -> Iterator[Record]:
            return (self._interpret(*each, edition).record for each in self._tag_cleaned(some))

        for chunk in chunks(reports, _CHUNK_CHARACTERS):
            yield from isolating(records, chunk, lambda report, reason: _quarantined(_refused(report, reason), reason))

    def interpret(self, reading: Reading, edition: Edition | None = None) -> Record:
        return self._interpret(*_cleaned(reading), edition).record

    def explain(self, reports: Iterable[Report]) -> Iterator[Interpreted]:
        """With all offsets into the cleaned text, as the graph's are."""
        return (self._interpret(reading, Rewritten(""), None) for reading, _ in self._tag_cleaned(list(reports)))

    def facts(self, reading: Reading) -> ReportFacts:
        """All that a record is derived from, also where the report would be quarantined after it is read."""
        if reading.refusal or not reading.language:
            return ReportFacts()
        reading, cleaned = _cleaned(reading)
        return _facts(self._link(reading), reading.report, cleaned, self.weights)

    def _link(self, reading: Reading) -> Graph:
        terms = terms_of(reading.folded, reading.sentences, (each.entities for each in reading.tagged))
        graph = self._linker.read(reading.folded, reading.sentences, terms, self._lexicons[reading.language or ""])
        graph.sureness = [each.confidence for each in reading.tagged]
        return graph

    def _interpret(self, reading: Reading, cleaned: Rewritten, edition: Edition | None) -> Interpreted:
        if reading.refusal or not reading.language:
            return Interpreted(_quarantined(reading, reading.refusal))
        if refusal := refusal_after_reading(graph := self._link(reading), reading.report):
            return Interpreted(_quarantined(reading, refusal))
        facts = _facts(graph, reading.report, cleaned, self.weights)
        indication = reading.report.indication or infer_indication(facts)
        record = derive_record(reading.report, reading.language, facts, indication, edition or self._edition)
        signs = report_signs(record, facts, graph, cleaned.to_original)
        rate_report(record, signs, self.weights)
        return Interpreted(record, graph, signs)


def _facts(graph: Graph, report: Report, cleaned: Rewritten, weights: Weights) -> ReportFacts:
    """With evidence in the text as it came in."""
    facts = assemble(graph, screening=report.indication == "screening")
    rate_rows(facts, graph, weights)
    rows: list[Any] = [*facts.rows]
    rows += [*facts.deposits, *facts.cysts, *facts.stated_tnm.values(), facts.stated_lung_rads]
    rows += [*facts.recommendations, *facts.statements]
    for spans in {id(row.evidence): row.evidence for row in rows if row}.values():  # rows may share a list
        spans[:] = map(cleaned.to_original, spans)
    return facts


def _cleaned(reading: Reading) -> tuple[Reading, Rewritten]:
    if reading.refusal:
        return reading, Rewritten("")
    cleaned = Cleaned(reading.report.text)
    return reading.moved(cleaned.folded, cleaned.from_original), cleaned


def _prepare(report: Report) -> tuple[Reading, Rewritten]:
    cleaned = Cleaned("" if (refusal := refusal_before_cleaning(report)) else report.text)
    if refusal := refusal or refusal_before_reading(cleaned.decoded):
        return _refused(report, refusal), cleaned
    language = report.language or detect_language(cleaned.folded)
    if language is None or language not in languages():
        return Reading(report, fold(report.text), None, [], unsupported_language(), []), cleaned
    sentences = split_sentences(cleaned.text, cleaned.folded, lexicon(language))
    return Reading(report, cleaned.folded, language, sentences, None, []), cleaned


def _whole(report: Report) -> tuple[Reading, Rewritten]:
    if report.fault:
        return _refused(report, report.fault), Rewritten("")
    folded = fold((bare := Unaccented(report.text)).text)
    return Reading(report, folded, report.language, [Sentence(0, len(folded), "body", True, False)], None, []), bare


def _refused(report: Report, reason: str) -> Reading:
    return Reading(report, "", None, [], reason, [])


def _quarantined(reading: Reading, reason: str | None) -> Record:
    return Record(report_id=reading.report.report_id, language=reading.language, status="quarantined", reason=reason)
