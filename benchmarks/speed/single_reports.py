"""One report at a time: a cold start, and reports of up to the greatest length allowed."""

import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from benchmarks.speed import commands
from benchmarks.speed.checks import check_file
from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.inputs import Inputs, write_rows
from benchmarks.speed.timing import CTREG, BadResultError, Timing, median, timed
from extractor.source.report import Report

if TYPE_CHECKING:
    from extractor.runtime.pipeline import Pipeline

LENGTHS = (10_000, 100_000)
FORMS = ("as written", "no punctuation")
_STARTS = 7
_LONG_TEXTS = 3  # of each length, and all different, so that none is answered from the sentence cache
_REPORTS_TO_JOIN = 1000


def measure_start(languages: Sequence[str], inputs: Inputs, figures: Figures) -> None:
    figures.measure(Key("start", "`ctreg --help`"), lambda: Figure.of(median(_help() for _ in range(_STARTS))))
    for language in languages:
        figures.measure(Key("start", "`ctreg extract`, one report", language), _cold, inputs, language)


def _help() -> Timing:
    timing = timed([CTREG, "--help"], memory=False)
    if "extract" not in timing.printed:
        raise BadResultError("the help lists no commands")
    return timing


def _cold(inputs: Inputs, language: str) -> Figure:
    report, timings = inputs.reports(language, 1), []
    for _ in range(_STARTS):
        inputs.output.unlink(missing_ok=True)
        timings.append(timed([CTREG, "extract", report, "-o", inputs.output], memory=False))
        check_file(report, inputs.output)
    return Figure.of(median(timings))


def measure_length(languages: Sequence[str], inputs: Inputs, figures: Figures) -> None:
    from extractor.runtime.pipeline import Pipeline

    pipeline = Pipeline(device="cpu", threads=1)
    for language in languages:
        *whole, last = inputs.texts(language, _REPORTS_TO_JOIN)
        _cpu_seconds(pipeline, last)  # compiles the language's patterns
        written = "\n".join(whole)
        bare = re.sub(r"\W+", "" if language == "zh" else " ", written)
        for form, text in zip(FORMS, (written, bare), strict=True):
            for length in LENGTHS:
                pieces = [text[number * length : (number + 1) * length] for number in range(_LONG_TEXTS)]
                text = text[_LONG_TEXTS * length :]
                assert len(pieces[-1]) == length, "too few reports were joined"
                figures.measure(Key("length", form, language, length), _long, pipeline, pieces, inputs)


def _long(pipeline: "Pipeline", texts: list[str], inputs: Inputs) -> Figure:
    """The command's start-up would hide how the time grows, so the pipeline is also timed in this process."""
    report = write_rows(inputs.folder / "long.jsonl", [{"report_id": "long", "text": texts[0]}])
    figure = commands.on_file("extract", report, inputs.output)
    return replace(figure, cpu_seconds=statistics.median(_cpu_seconds(pipeline, text) for text in texts))


def _cpu_seconds(pipeline: "Pipeline", text: str) -> float:
    started = time.process_time()
    [record] = pipeline.extract([Report("long", text)])
    if record.status != "ok":
        raise BadResultError(f"the report was refused as {record.reason}")
    return time.process_time() - started
