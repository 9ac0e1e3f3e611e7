"""A registrar's steps on stored reports. Each is one transaction, which also puts the tables right."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, text

from extractor.errors import InputError, RefusedError
from extractor.quality.row_rules import check_rows
from extractor.records.record import Record
from extractor.records.sheet import Sheet
from extractor.registry import corrections, reviews
from extractor.registry.connection import writing
from extractor.registry.corrections import Correction, TextKey
from extractor.registry.models import promoted_version
from extractor.review.case import Case
from extractor.review.consequences import drop_stage_of_lost_tumour, with_repeats
from extractor.review.editing import edit_row, merged
from extractor.review.entities import Tagging
from extractor.review.fields import model_of
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.site import site_pipeline
from extractor.tagging.entities import Entity, Span
from extractor.text.sentences import Sentence


class Pipelines:
    """The registry's model with its site lexicon, loaded again only when either changes."""

    def __init__(self, model: Path | None = None) -> None:
        self.model = model
        self._loaded: tuple[object, Pipeline] | None = None

    def current(self, registry: Connection) -> Pipeline:
        terms, version = corrections.read_site_terms(registry), promoted_version(registry)
        if self._loaded is None or self._loaded[0] != (terms, version):
            self._loaded = (terms, version), site_pipeline(registry, terms, self.model)
        return self._loaded[1]


class Desk:
    """A step that is given a `text_hash` is refused once the registry holds another text."""

    def __init__(self, registry: Connection, pipelines: Pipelines, by: str) -> None:
        self.registry, self.by, self.pipelines = registry, by, pipelines

    def open(self, report_id: str) -> Case:
        with self.registry.begin():
            self.registry.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))  # a run may be writing
            return self._load(report_id)

    def open_exam(self, report_id: str) -> Case:
        """The report, or the one that has taken its place."""
        case = self.open(report_id)
        return self.open(case.standing.replaced_by) if case.standing.replaced_by else case

    def edit_row(
        self,
        report_id: str,
        text_hash: str,
        part: str,
        seen: Mapping[str, Any] | None,
        changes: Mapping[str, Any] | None,
    ) -> bool:
        """Returns whether the row has changed."""
        model_of(part)
        with self._changing(report_id, text_hash) as (case, key):
            sheet = case.sheet.model_copy(deep=True)
            old, new = edit_row(sheet, part, seen, changes, len(case.tagging.text))
            if old != new:
                if part == "lesions":
                    drop_stage_of_lost_tumour(case, sheet, old, new)
                _check(case, sheet)
                was, now = (row and row.model_dump() for row in (old, new))
                action: reviews.Action = "change" if old and new else "add" if new else "remove"
                reviews.add_step(self.registry, key, action, case.rated(sheet), self.by, part=part, was=was, now=now)
        return bool(old != new)

    def accept(self, report_id: str, version: str) -> None:
        with self._changing(report_id) as (case, key):
            if case.version != version:
                raise RefusedError(f"Report {report_id} has changed since you opened it. Look at it again.")
            if case.standing.accepted:
                return
            if case.standing.status != "ok":
                _check(case, case.sheet)
            sentences = _as_stored(case.sentences_that_train())
            reviews.add_step(self.registry, key, "accept", case.rated(case.sheet), self.by, sentences=sentences)

    def undo(self, report_id: str, review_id: int) -> reviews.Step:
        """Takes back a report's last step, which must be this one."""
        with self._changing(report_id) as (case, key):
            if (step := case.last_step) is None or step.review_id != review_id:
                raise RefusedError(f"Report {report_id} has changed since you opened it. Look at it again.")
            if step.action in ("tag", "import"):
                made, withdrawn = ([Correction(**each) for each in listed] for listed in (step.now, step.was))
                corrections.replace_corrections(self.registry, key, made, withdrawn, self.by)
                for each in made:
                    corrections.forget_reviews(self.registry, key, each.start, each.end)
            reviews.undo_step(self.registry, review_id, self.by)
        return step

    def tag(
        self, report_id: str, text_hash: str, spans: Iterable[Span], tag: str | None, code: str | None,
        known: Collection[int | None] | None = None,
    ) -> None:  # fmt: skip
        """Replaces the entities at these spans. Of the corrections there, it may replace only the `known`."""
        with self._changing(report_id, text_hash) as (case, key):
            spans = with_repeats(case, spans) if tag == "Old" else spans
            made = [case.tagging.correction(span, tag, code) for span in spans]
            replaced = [
                old for old in case.tagging.stored.corrections if any(old.overlaps(new.start, new.end) for new in made)
            ]
            if known is not None and any(each.correction_id not in known for each in replaced):
                raise RefusedError("Someone has tagged those words meanwhile. Look at them again.")
            corrections.replace_corrections(self.registry, key, replaced, made, self.by)
            self._follow_entities(case, key, "tag", replaced, made)

    def withdraw(self, report_id: str, correction_id: int) -> None:
        with writing(self.registry):
            case = self._load(report_id)
            corrections.withdraw_correction(self.registry, report_id, correction_id, self.by)
            withdrawn = [each for each in case.tagging.stored.corrections if each.correction_id == correction_id]
            if withdrawn and not case.obstacle:
                key = corrections.register_text(self.registry, case.tagging.stored, case.tagging.language)
                self._follow_entities(case, key, "tag", withdrawn, [])
            else:  # one of an earlier text
                reviews.publish(self.registry, [report_id])

    def mark_reviewed(self, report_id: str, text_hash: str, sentences: Collection[Sentence]) -> None:
        """Every entity of these sentences is right and none is missing, so they may train."""
        with self._changing(report_id, text_hash) as (case, key):
            tagged = {each: entities for each, entities in case.tagging.tagged.items() if each in sentences}
            corrections.add_reviews(self.registry, key, tagged, self.by)

    def retag(self, seen: Case, tagged: Mapping[Sentence, list[Entity]], outdated: list[Correction]) -> None:
        """Gives whole sentences their entities, which train, in place of the `outdated` corrections in them."""
        with self._changing(seen.report_id, seen.standing.text_hash) as (case, key):
            if case.last_step != seen.last_step:
                raise RefusedError(f"Report {seen.report_id} has just been changed by someone else.")
            corrections.replace_corrections(self.registry, key, outdated, [], self.by)
            self._follow_entities(case, key, "import", outdated, [], tagged)

    def _follow_entities(
        self, before: Case, key: TextKey, action: reviews.Action, withdrawn: list[Correction], made: list[Correction],
        tagged: Mapping[Sentence, list[Entity]] | None = None,
    ) -> None:  # fmt: skip
        """Records a change of entities, with what it changes in the rows."""
        stored = corrections.read_text(self.registry, before.report_id)
        stored.reviewed = before.tagging.tagged | dict(tagged or {})
        pipeline = self.pipelines.current(self.registry)  # a code has changed the site lexicon
        after = Sheet.of(pipeline.facts(Tagging(stored, pipeline, before.standing.report.indication).reading()))
        sheet: Sheet | None = merged(before.read, after, before.sheet)
        extracted = before.standing.extracted
        vouched = any(step.is_current and step.action not in ("tag", "import") for step in before.steps)
        # Until a registrar's facts differ from the extractor's, a better model is free to change them.
        if sheet and extracted and not vouched and (extracted.status != "ok" or _gives(before, sheet, extracted)):
            sheet = None
        if sheet:
            _check(before, sheet)
        reviews.add_step(
            self.registry, key, action, sheet and before.rated(sheet), self.by,
            was=list(map(asdict, withdrawn)), now=list(map(asdict, made)),
            sentences=None if tagged is None else _as_stored(tagged),
        )  # fmt: skip

    def _load(self, report_id: str) -> Case:
        return Case(self.registry, self.pipelines.current(self.registry), report_id)

    @contextmanager
    def _changing(self, report_id: str, text_hash: str | None = None) -> Iterator[tuple[Case, TextKey]]:
        with writing(self.registry):
            case = self._load(report_id)
            if text_hash not in (None, case.standing.text_hash):
                raise RefusedError(f"The text of report {report_id} has changed. Look at it again.")
            if case.obstacle:
                raise InputError(case.obstacle)
            yield case, corrections.register_text(self.registry, case.tagging.stored, case.tagging.language)


def _as_stored(tagged: Mapping[Sentence, list[Entity]]) -> list[Any]:
    return [(sentence, corrections.as_stored(entities)) for sentence, entities in tagged.items()]


def _gives(case: Case, sheet: Sheet, record: Record) -> bool:
    return case.record_of(sheet).unrated().model_dump() == record.unrated().model_dump()


def _check(case: Case, sheet: Sheet) -> None:
    """A registrar's rows pass the same gate as the extractor's."""
    (checked,), _ = check_rows([case.record_of(sheet)], [len(case.tagging.text)])
    if checked.reason:
        raise InputError(f"Not saved: {checked.reason.partition(': ')[2]}.")
