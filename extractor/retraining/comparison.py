"""A model's scores on what it never trained on, and the rule for promotion."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from extractor.labelled.fact_scoring import Gold, Matches, mark
from extractor.records.record import Record
from extractor.retraining.material import Material
from extractor.runtime.pipeline import Pipeline, Reading

ALL = "all"


class Scores(NamedTuple):
    fact_f1: dict[str, float]  # by language, and for all together
    invented_cancers: int  # reports that are staged though their gold stage is null
    missed_cancers: int  # and the other way round


def score(pipeline: Pipeline, material: Material) -> Scores:
    records = pipeline.extract(each.report for each in material.gold)
    whole = list(zip((each.gold for each in material.gold), records, strict=True))
    matches: dict[str, Matches] = defaultdict(Matches)
    for gold, record in [*whole, *_sentence_answers(pipeline, material)]:
        facts = mark(gold, record).facts
        for group in filter(None, (ALL, record.language)):
            matches[group] += facts
    staged = [(gold["stage"] is not None, record.stage is not None) for gold, record in whole if "stage" in gold]
    fact_f1 = {group: each.f1 for group, each in sorted(matches.items())}
    return Scores(fact_f1, staged.count((False, True)), staged.count((True, False)))


def is_better(candidate: Scores, current: Scores) -> bool:
    return does_no_harm(candidate, current) and _merit(candidate) > _merit(current)


def does_no_harm(candidate: Scores, current: Scores) -> bool:
    return candidate.invented_cancers <= current.invented_cancers and not worse_languages(candidate, current)


def worse_languages(candidate: Scores, current: Scores) -> list[str]:
    return [name for name, f1 in current.fact_f1.items() if name != ALL and candidate.fact_f1[name] < f1]


def _merit(scores: Scores) -> tuple[float, int]:
    """Fact F1 is blind to whether a lesion is called a cancer, so that breaks a tie."""
    return scores.fact_f1[ALL], -(scores.invented_cancers + scores.missed_cancers)


def _sentence_answers(pipeline: Pipeline, material: Material) -> Iterator[tuple[Gold, Record]]:
    """A reviewed sentence's gold facts are those that its corrected entities give."""
    for reading in material.held_out:
        tagged = pipeline.tagger.tag([reading.folded[each.start : each.end] for each in reading.sentences])
        yield _record(pipeline, reading).model_dump(), _record(pipeline, reading._replace(tagged=tagged))


def _record(pipeline: Pipeline, reading: Reading) -> Record:
    try:
        return pipeline.interpret(reading)
    except Exception:  # as in a run, one report never stops the job, and the error's words might quote it
        return Record(report_id=reading.report.report_id)
