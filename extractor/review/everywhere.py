"""One correction of entities, made in every report that has its words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from extractor.errors import InputError
from extractor.records.sheet import Sheet
from extractor.registry import corrections
from extractor.registry.corrections import Correction
from extractor.review.case import Case
from extractor.review.consequences import with_repeats
from extractor.review.desk import Desk
from extractor.review.editing import describe_changes, merged
from extractor.review.entities import Tagging, find_words
from extractor.review.verdicts import headline
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.site import site_pipeline
from extractor.tagging.entities import Span
from extractor.tagging.tags import tagged_spans
from extractor.text.accents import Unaccented
from extractor.text.fold import fold
from extractor.text.lexicon import SiteTerm

_AROUND = 40  # characters


class Proposal(NamedTuple):
    report_id: str
    text_hash: str
    spans: list[Span]  # none where the report is left alone
    known: list[int | None]  # the corrections that it had
    quote: str
    effects: list[str]  # on its rows and stage, or why it is left alone


def reports_with(words: str, texts: Iterable[tuple[str, str, str]]) -> list[str]:
    """Of reports as their id, language and text. It needs no model, so a whole registry can be searched."""
    return [report_id for report_id, language, text in texts if find_words(words, fold(text), language)]


class Everywhere:
    def __init__(self, desk: Desk, words: str, tag: str | None, code: str | None) -> None:
        self._desk, self._words, self._tag, self._code = desk, words, tag, code
        self._with_term: dict[SiteTerm, Pipeline] = {}

    def propose(self, report_id: str) -> Proposal:
        """What the correction would do to one report. It changes nothing."""
        case = self._desk.open(report_id)
        spans = [] if case.obstacle else case.tagging.find(self._words)
        start, end = spans[0] if spans else (0, 0)
        quote = " ".join(case.tagging.text[max(0, start - _AROUND) : end + _AROUND].split())
        own = case.tagging.stored.corrections
        proposal = Proposal(report_id, case.standing.text_hash, [], [each.correction_id for each in own], quote, [])
        if case.standing.accepted:
            return proposal._replace(effects=["a registrar has accepted it"])
        spans = [span for span in spans if case.tagging.is_in_one_sentence(span)]
        if not (spans := [span for span in spans if not any(each.overlaps(*span) for each in own)]):
            return proposal._replace(effects=[case.obstacle or "they are corrected already, or span two sentences"])
        tagged = with_repeats(case, spans) if self._tag == "Old" else spans
        made = [case.tagging.correction(span, self._tag, self._code) for span in tagged]
        if not self._code and all(_is_so(case, each) for each in made):
            return proposal._replace(effects=["the model tags them so already"])
        return proposal._replace(spans=spans, effects=self._effects(case, made) or ["no row changes"])

    def apply(self, proposal: Proposal) -> None:
        self._desk.tag(proposal.report_id, proposal.text_hash, proposal.spans, self._tag, self._code, proposal.known)

    def id_in(self, applied: Proposal) -> int | None:
        """The id that the correction has in one report."""
        made = self._desk.open(applied.report_id).tagging.stored.corrections
        return next((each.correction_id for each in made if (each.start, each.end) in applied.spans), None)

    def _effects(self, case: Case, made: list[Correction]) -> list[str]:
        stored = replace(case.tagging.stored, corrections=case.tagging.stored.corrections + made)
        with self._desk.registry.begin():
            pipeline = self._pipeline(self._desk.registry, case.tagging.language, made[0])
        read = Sheet.of(pipeline.facts(Tagging(stored, pipeline, case.standing.report.indication).reading()))
        sheet = merged(case.read, read, case.sheet)
        was, now = (headline(case.record_of(each)) for each in (case.sheet, sheet))
        return describe_changes(case.sheet, sheet) + [f"{was} becomes {now}"] * (was != now)

    def _pipeline(self, registry: Connection, language: str, made: Correction) -> Pipeline:
        """As it will be once the correction's code is in the site lexicon."""
        if not (made.lexicon_table and made.code):
            return self._desk.pipelines.current(registry)
        term = SiteTerm(language, made.lexicon_table, made.code, Unaccented(made.words).text)
        if term not in self._with_term:
            others = [each for each in corrections.read_site_terms(registry) if each._replace(code=term.code) != term]
            self._with_term[term] = site_pipeline(registry, [*others, term], self._desk.pipelines.model)
        return self._with_term[term]


def _is_so(case: Case, made: Correction) -> bool:
    there = [each for each in tagged_spans(case.tagging.entities) if made.overlaps(*each[:2])]
    return (made.start, made.end, made.tag) in there if made.tag else not there


def withdraw_everywhere(desk: Desk, correction_id: int) -> Iterator[str]:
    """Takes back a correction, and those like it that the same person made. Gives the report of each."""
    with desk.registry.begin():
        alike = corrections.read_alike(desk.registry, correction_id)
    if not alike:
        raise InputError(f"There is no correction {correction_id} in force.")
    for report_id, each in alike:
        desk.withdraw(report_id, each)
        yield report_id
