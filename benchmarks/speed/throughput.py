"""Reports a second and memory, for ctreg's commands and the peers on the same reports."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.speed import commands
from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.rivals import PEERS, Rivals

COMMANDS = {
    "extract": "`ctreg extract`",
    "uncached": "`ctreg extract`, sentence cache off",
    "tag": "`ctreg tag`",
    "run": "`ctreg run`",
    "backfill": "`ctreg backfill`",
}
# Those with a target come first, in case a run is cut short.
PROGRAMS = ("extract", "spacy", "spacy-numpy", "medspacy", "run", "uncached", "bert-int8", "papers", "tag", "backfill")
_LARGEST_IN_A_SHORT_RUN = 10_000


class Case(NamedTuple):
    program: str
    language: str
    count: int


def cases(programs: Sequence[str], languages: Sequence[str], sizes: Sequence[int], short: bool) -> list[Case]:
    every = (Case(program, language, size) for program in programs for language in languages for size in sorted(sizes))
    return [case for case in every if _is_wanted(case, short)]


def _is_wanted(case: Case, short: bool) -> bool:
    peer = PEERS.get(case.program)
    if peer and peer.only_language not in (None, case.language):
        return False
    if short and case.count > _LARGEST_IN_A_SHORT_RUN:
        return case.language == "zh" and (case.program == "run" or peer is not None)  # a peer's sample is no larger
    return True


def prepare(wanted: Sequence[Case], inputs: Inputs, rivals: Rivals) -> None:
    for language, count in sorted({case[1:] for case in wanted}, reverse=True):  # the smaller are cut from the largest
        inputs.distinct_share(language, count)
    for program, language, _ in wanted:
        if program in PEERS:
            rivals.model(PEERS[program], language)


def measure(wanted: Sequence[Case], inputs: Inputs, rivals: Rivals, figures: Figures) -> None:
    for language, count in sorted({case[1:] for case in wanted}, reverse=True):
        figures.measure(Key("texts", "reports", language, count), _describe, inputs, language, count)
    for case in wanted:
        figures.measure(Key("throughput", *case), _figure, case, inputs, rivals)


def _describe(inputs: Inputs, language: str, count: int) -> Figure:
    length, share = inputs.characters(language, count) / count, inputs.distinct_share(language, count)
    return Figure(note=f"{length:,.0f}; {share:.0%}")


def _figure(case: Case, inputs: Inputs, rivals: Rivals) -> Figure:
    program, language, count = case
    if program in PEERS:
        return rivals.figure(PEERS[program], language, count)
    if program in ("run", "backfill"):
        return commands.into_new_registry(program, inputs, language, count)
    reports = inputs.reports(language, count)
    if program == "uncached":
        return commands.on_file("extract", reports, inputs.output, {"CTREG_SENTENCE_CACHE": "0"})
    return commands.on_file(program, reports, inputs.output)
