"""Stored reports out to an annotation tool, and their corrected entities back, as BRAT."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from extractor.errors import InputError, RefusedError
from extractor.labelled.brat import read_brat, write_brat
from extractor.labelled.document import Document
from extractor.registry.corrections import Correction
from extractor.resources import schema
from extractor.review.case import Case
from extractor.review.desk import Desk
from extractor.review.entities import corrected
from extractor.tagging.entities import Entity
from extractor.tagging.tags import label_of
from extractor.text.sentences import Sentence

BASELINE = "ctreg-export.json"
_INK = re.compile(r"[^\s\ufeff]")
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
                case = desk.open(document.id)
                document = _on_text(document, case.tagging.text)
                changed = _import(desk, case, document, baselines.get(document.id), all_reviewed)
            except (InputError, RefusedError) as error:
                yield Imported(refusal=f"{file.name}: {error}")
                continue
            if changed and document.id in baselines:
                baselines[document.id] = document.entities
            yield Imported(changed)
    finally:
        if baselines:  # so that the annotator can go on in the same folder
            path.write_bytes(_BASELINES.dump_json(baselines))


def _on_text(document: Document, text: str) -> Document:
    """Editors change line ends and add a last one, so the offsets go by the characters that are no space."""
    theirs, ours = ([found.start() for found in _INK.finditer(each)] for each in (document.text, text))
    if [document.text[at] for at in theirs] != [text[at] for at in ours]:
        raise RefusedError("Its text is not the one in the registry. Export the report again.")
    entities = []
    for entity in document.entities:
        places = [(bisect_left(theirs, start), bisect_left(theirs, end)) for start, end in entity.spans]
        if spans := tuple((ours[first], ours[last - 1] + 1) for first, last in places if first < last):
            entities.append(Entity(entity.label, spans))
    return document._replace(text=text, entities=entities)


def _import(desk: Desk, case: Case, document: Document, began: list[Entity] | None, all_reviewed: bool) -> int:
    if case.obstacle:
        raise InputError(case.obstacle)
    if unknown := {entity.label for entity in document.entities} - _LABELS:
        raise InputError(f"It has labels that the model lacks: {', '.join(sorted(unknown))}.")
    sentences = list(case.tagging.tagged)
    text, stored = case.tagging.text, case.tagging.stored
    given = document.entities, case.tagging.entities if began is None else began, case.tagging.entities
    versions = [_by_sentence(sentences, entities) for entities in given]
    if strays := versions[0].get(None):
        raise InputError(f"The entity at {strays[0].spans[0][0]} does not lie inside one sentence.")
    changed, confirmed = {}, {}
    for sentence in sentences:
        theirs, first, ours = (_with_measures(sentence, each[sentence], text) for each in versions)
        by_hand = sentence in stored.reviewed or any(each.overlaps(*sentence[:2]) for each in stored.corrections)
        is_overtaken = by_hand and ours != first
        if theirs == ours:
            confirmed[sentence] = theirs
        elif theirs != first and is_overtaken:
            raise RefusedError(f"The sentence at {sentence.start} was corrected since the export. Export it again.")
        elif theirs != first or (all_reviewed and not is_overtaken):
            changed[sentence] = theirs
    if changed:
        # A correction that the new entities bear out stays, and with it its term in the site lexicon.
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


def _by_sentence(sentences: list[Sentence], entities: Iterable[Entity]) -> dict[Sentence | None, list[Entity]]:
    """With offsets into the sentence. Under None are those that lie inside none."""
    found: dict[Sentence | None, list[Entity]] = defaultdict(list)
    for entity in {Entity(each.label, each.spans) for each in entities}:
        at = bisect_right(sentences, entity.spans[0][0], key=lambda sentence: sentence.start) - 1
        if at >= 0 and entity.spans[-1][1] <= sentences[at].end:
            found[sentences[at]].append(entity.shifted(-sentences[at].start))
        else:
            found[None].append(entity)
    return found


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
