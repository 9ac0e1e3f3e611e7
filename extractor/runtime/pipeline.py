"""Reports in, records out: text, tagging, facts, guidelines and checks, in that order."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from extractor.errors import ConfigError
from extractor.facts.linker import link
from extractor.facts.terms import Statement, read_statement
from extractor.guidelines.derivation import derive_record
from extractor.guidelines.primary import infer_indication
from extractor.quality.admission import refusal_after_reading, refusal_before_reading, unsupported_language
from extractor.quality.review_reasons import review_reasons
from extractor.records.guideline_results import Edition
from extractor.records.record import Record
from extractor.records.report_facts import ReportFacts
from extractor.resources import SHIPPED_MODEL
from extractor.runtime.rules_version import rules_version
from extractor.source.chunks import chunks
from extractor.source.report import Report
from extractor.tagging import folder
from extractor.tagging.entities import Entity, Tagged
from extractor.tagging.opening import open_tagger
from extractor.text.accents import Unaccented
from extractor.text.fold import fold
from extractor.text.language import detect_language
from extractor.text.lexicon import Lexicon, SiteTerm, languages, lexicon
from extractor.text.sentences import Sentence, split_sentences

log = logging.getLogger(__name__)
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

    def moved(self, text: str, move: Callable[[int], int]) -> "Reading":
        """The same reading of another form of the text, whose offsets `move` gives."""
        sentences, tagged = [], []
        for sentence, tags in zip(self.sentences, self.tagged, strict=True):
            sentences.append(sentence._replace(start=move(sentence.start), end=move(sentence.end)))
            entities = [
                entity._replace(spans=tuple((move(start), move(end)) for start, end in entity.spans))
                for entity in (each.shifted(sentence.start) for each in tags.entities)
            ]
            tagged.append(tags._replace(entities=[entity.shifted(-sentences[-1].start) for entity in entities]))
        return self._replace(folded=fold(text), sentences=sentences, tagged=tagged)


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
        self.settings = folder.Settings.load(self._model)
        self.tagger = open_tagger(self._model, device, threads)

    @cached_property
    def model_version(self) -> str:
        return folder.version(self._model)

    @cached_property
    def rules_version(self) -> str:
        return rules_version(self._site_terms, self._edition)

    def tag(self, reports: Iterable[Report]) -> Iterator[Reading]:
        for chunk in chunks(reports, _CHUNK_CHARACTERS):
            if self.settings.design.whole_texts:  # a variant for any text in any language, which it reads as written
                readings = [_whole(report) for report in chunk]
                texts = [Unaccented(each.report.text).text for each in readings if each.sentences]
            else:
                readings = [_prepare(report) for report in chunk]
                texts = [each.folded[part.start : part.end] for each in readings for part in each.sentences]
            tagged = iter(self.tagger.tag(texts))
            for each in readings:
                reading, text = each._replace(tagged=[next(tagged) for _ in each.sentences]), each.report.text
                is_whole = reading.refusal or len(reading.folded) == len(text)
                yield reading if is_whole else reading.moved(text, Unaccented(text).to_original)

    def extract(self, reports: Iterable[Report], edition: Edition | None = None) -> Iterator[Record]:
        """One record a report, in order. A bad report is quarantined, and never stops the others."""
        if not self.settings.suits_extraction:
            raise ConfigError(
                f"The model in {self._model} serves `ctreg tag` and `ctreg evaluate` alone. "
                "Facts need a model of sentences, with the labels of both of ctreg's schemes."
            )
        for reading in self.tag(reports):
            try:
                record = self.interpret(reading, edition)
            except Exception as error:  # its message might quote the report
                log.error("Report %s raised %s", reading.report.report_id, type(error).__name__)
                record = _quarantined(reading, f"extraction_failed: the extractor raised {type(error).__name__}")
            yield record

    def interpret(self, reading: Reading, edition: Edition | None = None) -> Record:
        if reading.refusal or not (unaccented := Unaccented(reading.report.text)).marks:
            return self._interpret(reading, edition)
        record = self._interpret(reading.moved(unaccented.text, unaccented.from_original), edition)
        return Record.model_validate(_with_evidence_moved(record.model_dump(), unaccented.to_original))

    def facts(self, reading: Reading) -> ReportFacts:
        """All that a record is derived from, also where the report would be quarantined after it is read."""
        if reading.refusal or not reading.language:
            return ReportFacts()
        unaccented = Unaccented(reading.report.text)
        facts, _ = self._link(reading.moved(unaccented.text, unaccented.from_original), reading.language)
        rows: list[Any] = [*facts.lesions, *facts.nodes, *facts.findings, *facts.invasions, *facts.metastases]
        rows += [*facts.deposits, *facts.cysts, *facts.stated_tnm.values(), facts.stated_lung_rads]
        for spans in {id(row.evidence): row.evidence for row in rows if row}.values():  # rows may share a list
            spans[:] = [(unaccented.to_original(start), unaccented.to_original(end)) for start, end in spans]
        return facts

    def _link(self, reading: Reading, language: str) -> tuple[ReportFacts, list[Statement]]:
        words = self._lexicons[language]
        statements = [
            read_statement(sentence, reading.folded, tagged, words)
            for sentence, tagged in zip(reading.sentences, reading.tagged, strict=True)
        ]
        return link(reading.folded, statements, words, screening=reading.report.indication == "screening"), statements

    def _interpret(self, reading: Reading, edition: Edition | None) -> Record:
        if reading.refusal or not reading.language:
            return _quarantined(reading, reading.refusal)
        facts, statements = self._link(reading, reading.language)
        if refusal := refusal_after_reading(reading.folded, statements, self._lexicons[reading.language]):
            return _quarantined(reading, refusal)
        indication = reading.report.indication or infer_indication(facts)
        record = derive_record(reading.report, reading.language, facts, indication, edition or self._edition)
        record.review_reasons = review_reasons(record, facts, statements)
        record.needs_review = bool(record.review_reasons)
        return record


def _with_evidence_moved(value: Any, move: Callable[[int], int]) -> Any:
    if isinstance(value, list):
        return [_with_evidence_moved(each, move) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name: [(move(start), move(end)) for start, end in each]
        if name == "evidence"
        else _with_evidence_moved(each, move)
        for name, each in value.items()
    }


def _prepare(report: Report) -> Reading:
    if refusal := refusal_before_reading(report):
        return Reading(report, "", None, [], refusal, [])
    text = Unaccented(report.text).text
    folded = fold(text)
    language = report.language or detect_language(folded)
    if language is None or language not in languages():
        return Reading(report, folded, None, [], unsupported_language(), [])
    return Reading(report, folded, language, split_sentences(text, folded, lexicon(language)), None, [])


def _whole(report: Report) -> Reading:
    if report.fault:
        return Reading(report, "", None, [], report.fault, [])
    folded = fold(Unaccented(report.text).text)
    return Reading(report, folded, report.language, [Sentence(0, len(folded), "body", True, False)], None, [])


def _quarantined(reading: Reading, reason: str | None) -> Record:
    return Record(report_id=reading.report.report_id, language=reading.language, status="quarantined", reason=reason)
