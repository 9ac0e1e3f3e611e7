"""A model's Fact F1 on what it never trained on, and the rule for promotion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from extractor.labelled.fact_scoring import Gold, Matches, mark
from extractor.records.record import Record
from extractor.retraining.material import Material
from extractor.runtime.pipeline import Pipeline, Reading

ALL = "all"


def fact_f1(pipeline: Pipeline, material: Material) -> dict[str, float]:
    """By language, and for all together."""
    matches: dict[str, Matches] = defaultdict(Matches)
    for gold, record in _answers(pipeline, material):
        facts = mark(gold, record).facts
        for group in filter(None, (ALL, record.language)):
            matches[group] += facts
    return {group: each.f1 for group, each in sorted(matches.items())}


def is_better(candidate: Mapping[str, float], current: Mapping[str, float]) -> bool:
    return candidate[ALL] > current[ALL] and not worse_languages(candidate, current)


def worse_languages(candidate: Mapping[str, float], current: Mapping[str, float]) -> list[str]:
    return [language for language in current if language != ALL and candidate[language] < current[language]]


def _answers(pipeline: Pipeline, material: Material) -> Iterator[tuple[Gold, Record]]:
    records = pipeline.extract(each.report for each in material.gold)
    yield from zip((each.gold for each in material.gold), records, strict=True)
    # A reviewed sentence's gold facts are those that its corrected entities give.
    for reading in material.held_out:
        tagged = pipeline.tagger.tag([reading.folded[each.start : each.end] for each in reading.sentences])
        yield _record(pipeline, reading).model_dump(), _record(pipeline, reading._replace(tagged=tagged))


def _record(pipeline: Pipeline, reading: Reading) -> Record:
    try:
        return pipeline.interpret(reading)
    except Exception:  # as in a run, one report never stops the job, and the error's words might quote it
        return Record(report_id=reading.report.report_id)
