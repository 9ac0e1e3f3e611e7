"""What a site has to train and compare on, split by patient."""

import hashlib
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from extractor.errors import InputError
from extractor.labelled.examples import Example, read_corpus
from extractor.labelled.fact_scoring import FACT_LISTS, LabelledReport, read_labelled
from extractor.labelled.passages import WHOLE
from extractor.records.record import Record
from extractor.registry.audits import read_audited
from extractor.registry.corrections import StoredText, read_corrected_texts, read_patients, sample_reports
from extractor.registry.reviews import read_accepted, read_standings
from extractor.resources import REGRESSION_SET, SHIPPED_MODEL
from extractor.review.entities import Tagging, corrected
from extractor.runtime.pipeline import Pipeline, Reading
from extractor.source.files import read_reports
from extractor.source.report import Report
from extractor.tagging.entities import Entity, Tagged
from extractor.tagging.folder import Settings
from extractor.text.cleaning import Cleaned
from extractor.text.fold import fold
from extractor.text.sentences import Sentence

_ONE_PATIENT_IN = 5  # is held out
_PRETRAINING_REPORTS = 500


class Accepted(NamedTuple):
    reading: Reading  # the shipped tagger's, with the corrections over it
    record: Record


@dataclass(frozen=True)
class Material:
    training: list[Example]  # for the tagger
    accepted: list[Accepted]  # for the linker
    unlabelled: list[list[str]]  # reports, each as its folded sentences
    held_out: list[Reading]  # each with only its reviewed sentences, rightly tagged
    gold: list[LabelledReport]

    def digest(self, *versions: str) -> str:
        """Without the unlabelled reports: they grow every night, and are no reason to train."""
        held_out = [(each.folded, each.sentences, each.tagged) for each in self.held_out]
        accepted = [(each.report, [one[:2] for one in each.entities], record) for each, record in self.accepted]
        return hashlib.sha256(ascii([versions, self.training, accepted, held_out, self.gold]).encode()).hexdigest()


def gather(registry: Connection, shipped: Pipeline, labelled: Sequence[Path]) -> Material:
    gold: list[LabelledReport] = []
    from_files: list[Reading] = []
    for file in _files(labelled):
        if _has_gold(file):
            gold += read_labelled(file)
        else:
            from_files += _read_tagged(file, shipped)
    with registry.begin():
        audited_reports, audited_patients = read_audited(registry)

        def is_free(report_id: str, patient_id: str | None) -> bool:
            """An audit neither trains a model nor chooses one. A patient's other reports repeat its sentences."""
            return report_id not in audited_reports and patient_id not in audited_patients

        texts = [
            each for each in read_corrected_texts(registry) if is_free(each.report.report_id, each.report.patient_id)
        ]
        accepted = read_accepted(registry, [stored.report.report_id for stored in texts])
        standings = read_standings(registry, accepted)
        sample = sample_reports(registry, _PRETRAINING_REPORTS)
        reports = [*(each.report for each in from_files), *(each.report for each in gold)]
        known = read_patients(registry, [report.report_id for report in reports])

    def patient(report: Report) -> str:
        """A file need not repeat what the registry knows. A report of no known patient stands alone."""
        return report.patient_id or known.get(report.report_id) or report.report_id

    sample = [report for report in sample if is_free(report.report_id, patient(report))]
    from_files = [each for each in from_files if is_free(each.report.report_id, patient(each.report))]
    gold = [each for each in gold if is_free(each.report.report_id, patient(each.report))]
    reviewed = [_reviewed(stored) for stored in texts if stored.reviewed]
    teaching: list[Accepted] = []
    for stored in (each for each in texts if each.report.report_id in accepted):
        record = accepted[stored.report.report_id]
        indication = standings[record.report_id].report.indication  # the source's, which can stage a report
        if is_held_out(patient(stored.report)):
            answer = record.model_dump(include={*FACT_LISTS, "stage"})
            gold.append(LabelledReport(replace(stored.report, indication=indication), answer))
        else:
            teaching.append(Accepted(Tagging(stored, shipped, indication).reading(), record))
    # An accepted report is compared as a whole, so its sentences would count twice.
    held_out = [each for each in reviewed if each.report.report_id not in accepted] + from_files
    held_out = [each for each in held_out if is_held_out(patient(each.report))]
    training = [each for each in reviewed + from_files if not is_held_out(patient(each.report))]
    trained_on = {patient(each.report) for each in [*training, *(each.reading for each in teaching)]}
    gold = [each for each in gold if patient(each.report) not in trained_on]
    compared_on = {patient(each.report) for each in gold}
    sample = [report for report in sample if not is_held_out(patient(report)) and patient(report) not in compared_on]
    return Material(
        accepted=[each for each in teaching if not each.reading.refusal],
        training=[example for reading in training for example in _examples(reading)],
        unlabelled=[[example.text for example in _examples(reading)] for reading in shipped.tag(sample)],
        held_out=held_out,
        gold=[each for file in sorted(REGRESSION_SET.glob("*.jsonl")) for each in read_labelled(file)] + gold,
    )


def is_held_out(patient: str) -> bool:
    """By the id alone, so that nobody changes sides as corrections come in."""
    return zlib.crc32(patient.encode()) % _ONE_PATIENT_IN == 0


def _examples(reading: Reading) -> Iterator[Example]:
    for sentence, tagged in zip(reading.sentences, reading.tagged, strict=True):
        yield Example(reading.folded[sentence.start : sentence.end], tagged.entities, reading.language or "")


def _reviewed(stored: StoredText) -> Reading:
    tagged = [Tagged(corrected(*each, stored.corrections), 1.0) for each in stored.reviewed.items()]
    cleaned = Cleaned(stored.report.text)  # as the model is given it
    reading = Reading(
        replace(stored.report, text=cleaned.text), "", stored.report.language, list(stored.reviewed), None, tagged
    )
    return reading.moved(cleaned.folded, cleaned.from_original)


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        if not (files := [file for file in files if file.suffix in (".txt", ".jsonl") and file.is_file()]):
            raise InputError(f"{path} is no labelled .txt or .jsonl file, nor a folder of them.")
        yield from files


def _has_gold(file: Path) -> bool:
    with file.open("rb") as lines:
        try:
            return "gold" in json.loads(next(filter(bytes.strip, lines), b""))
        except (ValueError, TypeError):  # markup, or a fault that the corpus reader will name
            return False


def _read_tagged(file: Path, shipped: Pipeline) -> Iterator[Reading]:
    """Markup, or the JSON lines of `ctreg tag`, cut into sentences as the pipeline cuts them."""
    examples = read_corpus([file], WHOLE)
    settings = Settings.load(SHIPPED_MODEL)
    labels = {entity.label for example in examples for entity in example.entities}
    if unknown := labels - {*settings.btn_labels, *settings.overlap_labels}:
        raise InputError(f"{file} has labels that the model lacks: {', '.join(sorted(unknown))}.")
    named = {fold(report.text): report for report in read_reports(file)} if file.suffix == ".jsonl" else {}
    reports = [named.get(each.text) or _standing_alone(each) for each in examples]
    for example, reading in zip(examples, shipped.tag(reports), strict=True):
        if not reading.refusal:
            yield reading._replace(tagged=[_inside(sentence, example.entities) for sentence in reading.sentences])


def _standing_alone(example: Example) -> Report:
    return Report(hashlib.sha256(ascii(example.text).encode()).hexdigest(), example.text)


def _inside(sentence: Sentence, entities: Iterable[Entity]) -> Tagged:
    own = [each for each in entities if sentence.start <= each.spans[0][0] and each.spans[-1][1] <= sentence.end]
    return Tagged([entity.shifted(-sentence.start) for entity in own], 1.0)
