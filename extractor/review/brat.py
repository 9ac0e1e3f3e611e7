"""Stored reports out to an annotation tool, and their corrected entities back, as BRAT."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from extractor.errors import InputError, RefusedError
from extractor.registry.corrections import Correction
from extractor.resources import schema
from extractor.retraining.review import corrected
from extractor.review.desk import Desk
from extractor.tagging.entities import Entity
from extractor.tagging.tags import label_of
from extractor.text.sentences import Sentence
from extractor.training.brat import read_brat, write_brat
from extractor.training.document import Document

BASELINE = "ctreg-export.json"
_LABELS = {*map(label_of, schema("labels")["tags"]), "Abbreviation"}


# Each report's entities as its file began. They tell an annotator's changes from those made in the registry since.
_BASELINES = TypeAdapter(dict[str, list[Entity]])


class Imported(NamedTuple):
    changed_sentences: int = 0
    refusal: str | None = None


def export_reports(desk: Desk, report_ids: Iterable[str], folder: Path) -> int:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and may hold someone's work. Name a new folder.")
    documents, baselines = {}, {}
    for report_id in report_ids:
        case = desk.open_exam(report_id)
        if case.obstacle:
            raise InputError(case.obstacle)
        documents[case.report_id] = Document(case.report_id, case.tagging.text, case.tagging.entities)
        baselines[case.report_id] = case.tagging.entities
    write_brat(documents.values(), folder, _LABELS)
    (folder / BASELINE).write_bytes(_BASELINES.dump_json(baselines))
    return len(documents)


def import_reports(desk: Desk, folder: Path, *, all_reviewed: bool) -> Iterator[Imported]:
    """One result a file. A file that is refused changes nothing, and does not stop the others."""
    if not (files := sorted(file for file in folder.glob("*.ann") if not file.name.startswith("."))):
        raise InputError(f"{folder} is no folder with .ann files.")
    path = folder / BASELINE
    try:
        baselines = _BASELINES.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError:
        raise InputError(f"{path} is damaged. Without it, the files are compared with the registry as it is.") from None
    try:
        for file in files:
            try:
                document = read_brat(file)
                changed = _import(desk, document, baselines.get(document.id), all_reviewed)
            except (InputError, RefusedError) as error:
                yield Imported(refusal=f"{file.name}: {error}")
                continue
            if changed and document.id in baselines:
                baselines[document.id] = document.entities
            yield Imported(changed)
    finally:
        if baselines:  # so that the annotator can go on in the same folder
            path.write_bytes(_BASELINES.dump_json(baselines))


def _import(desk: Desk, document: Document, began: list[Entity] | None, all_reviewed: bool) -> int:
    case = desk.open(document.id)
    if case.obstacle:
        raise InputError(case.obstacle)
    if document.text != case.tagging.text:
        raise RefusedError("Its text is not the one in the registry. Export the report again.")
    if unknown := {entity.label for entity in document.entities} - _LABELS:
        raise InputError(f"It has labels that the model lacks: {', '.join(sorted(unknown))}.")
    sentences = list(case.tagging.tagged)
    for entity in document.entities:
        if not any(_lies_in(sentence, entity) for sentence in sentences):
            raise InputError(f"The entity at {entity.spans[0][0]} does not lie inside one sentence.")
    text, stored = case.tagging.text, case.tagging.stored
    versions = document.entities, case.tagging.entities if began is None else began, case.tagging.entities
    changed, confirmed = {}, {}
    for sentence in sentences:
        theirs, first, ours = (_with_measures(sentence, _within(sentence, each), text) for each in versions)
        by_hand = sentence in stored.reviewed or any(each.overlaps(*sentence[:2]) for each in stored.corrections)
        is_overtaken = by_hand and ours != first
        if theirs == ours:
            confirmed[sentence] = theirs
        elif theirs != first and is_overtaken:
            raise RefusedError(f"The sentence at {sentence.start} was corrected since the export. Export it again.")
        elif theirs != first or (all_reviewed and not is_overtaken):
            changed[sentence] = theirs
    if changed:
        outdated = [
            correction
            for sentence, entities in changed.items()
            for correction in stored.corrections
            if set(corrected(sentence, entities, [correction])) != set(entities)
        ]
        desk.retag(case, changed, outdated)
    if all_reviewed:
        desk.mark_reviewed(case.report_id, case.standing.text_hash, confirmed)
    return len(changed)


def _lies_in(sentence: Sentence, entity: Entity) -> bool:
    return sentence.start <= entity.spans[0][0] and entity.spans[-1][1] <= sentence.end


def _within(sentence: Sentence, entities: Iterable[Entity]) -> list[Entity]:
    own = {Entity(*each[:2]).shifted(-sentence.start) for each in entities if _lies_in(sentence, each)}
    return list(own)


def _with_measures(sentence: Sentence, entities: list[Entity], text: str) -> list[Entity]:
    """A size's measures are derived, so an annotator need not mark them."""
    measured = {at for each in entities if each.label == "Measure" for span in each.spans for at in range(*span)}
    for size in [each for each in entities if each.label in (label_of("S"), label_of("Old"))]:
        start, end = size.spans[0]
        words = text[sentence.start + start : sentence.start + end]
        if measured.isdisjoint(range(start, end)) and words == words.strip():
            marked = Correction(sentence.start + start, sentence.start + end, words, "Me")
            entities = entities + corrected(sentence, [], [marked])
    return sorted(entities, key=lambda entity: (entity.spans, entity.label))
