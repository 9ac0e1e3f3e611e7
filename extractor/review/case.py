"""One stored report as a registrar finds it: its entities, its facts and the steps taken so far."""

import hashlib
from functools import cached_property

from sqlalchemy import Connection

from extractor.guidelines.derivation import record_of_sheet
from extractor.records.record import RECORD_PARTS, Record
from extractor.records.report_facts import ReportFacts
from extractor.records.sheet import Sheet
from extractor.registry import corrections, reviews
from extractor.review.editing import disputed, with_rows_of
from extractor.review.entities import Tagging
from extractor.runtime.pipeline import Pipeline
from extractor.tagging.entities import Entity
from extractor.text.sentences import Sentence


class Case:
    def __init__(self, registry: Connection, pipeline: Pipeline, report_id: str) -> None:
        self.report_id, self._pipeline = report_id, pipeline
        stored = corrections.read_text(registry, report_id)
        self.standing = reviews.read_standings(registry, [report_id])[report_id]
        self.history = reviews.read_steps(registry, report_id, stored.text_hash)
        self.steps = [step for step in self.history if step.undone_at is None]
        self.tagging = Tagging(stored, pipeline, self.standing.report.indication)

    @cached_property
    def _facts(self) -> ReportFacts:
        return self._pipeline.facts(self.tagging.reading())

    @cached_property
    def read(self) -> Sheet:
        """The facts that the corrected entities give."""
        return Sheet.of(self._facts)

    @cached_property
    def sheet(self) -> Sheet:
        """The registrar's facts, else the extractor's. For a report in quarantine, those that it would have."""
        if self.standing.sheet:
            return self.standing.sheet.rated(None)
        return with_rows_of(self._stored, self.read) if self._stored else self.read

    @property
    def _stored(self) -> Record | None:
        record = self.standing.record
        return record if record and record.status == "ok" else None

    def rated(self, sheet: Sheet) -> Sheet:
        """With the confidence that each row has in the registry, or 1 where the registrar has just written it."""
        return sheet.rated_after(self.standing.sheet or self._stored or self._facts)

    @property
    def last_step(self) -> reviews.Step | None:
        return next((step for step in reversed(self.steps) if step.is_current), None)

    @property
    def version(self) -> str:
        """Changes with anything that a registrar signs for."""
        shown = [self.standing.text_hash, self.last_step and self.last_step.review_id, self.record_of(self.sheet)]
        return hashlib.sha256(ascii(shown).encode()).hexdigest()

    @property
    def obstacle(self) -> str | None:
        """Why it cannot be corrected."""
        name, standing = f"Report {self.report_id}", self.standing
        if standing.replaced_by:
            return f"{name} is {standing.status}. Correct report {standing.replaced_by}, which has its facts."
        if standing.extracted is None:
            return f"{name} is {standing.status}, and has no facts."
        if refusal := self.tagging.refusal or standing.report.fault:
            return f"{name} cannot be tagged, and so cannot be corrected: {refusal}."
        return None

    def record_of(self, sheet: Sheet) -> Record:
        record = record_of_sheet(sheet, self.standing.report, self.standing.edition)
        return record.model_copy(update={"language": self.tagging.language})

    def sentences_that_train(self) -> dict[Sentence, list[Entity]]:
        """Once it is accepted: all, if the entities give the accepted rows. Where they do not, a mistake may hide
        anywhere, so only the sentences behind undisputed rows and corrected entities."""
        if not (doubtful := disputed(self.read, self.sheet)):
            return self.tagging.tagged
        checked = [span for part in RECORD_PARTS for row in self.sheet.rows(part) for span in row.evidence]
        checked += [(each.start, each.end) for each in self.tagging.stored.corrections]

        wanted, unwanted = ({at for span in spans for at in range(*span)} for spans in (checked, doubtful))
        return {
            sentence: entities
            for sentence, entities in self.tagging.tagged.items()
            if not wanted.isdisjoint(own := range(sentence.start, sentence.end)) and unwanted.isdisjoint(own)
        }
