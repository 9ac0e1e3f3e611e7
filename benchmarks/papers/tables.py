"""What the tables share: their arguments, training a variant, and Markdown."""

import argparse
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from extractor.training.build import Sources
from extractor.training.corpus_files import read_documents
from extractor.training.experiment import experiment
from extractor.training.metrics import Match, Subset
from extractor.training.recipe import Recipe
from extractor.training.results import Outcome, Spread
from extractor.training.splits import Split, splits_of


def parser(description: str | None, corpus_help: str) -> argparse.ArgumentParser:
    own = argparse.ArgumentParser(description=description)
    own.add_argument("corpus", type=Path, help=corpus_help)
    own.add_argument("--work", type=Path, default=Path("build/papers"), help="keeps models, states and results")
    own.add_argument("--only", nargs="+", default=[], metavar="ROW", help="train and show these rows alone")
    own.add_argument(
        "--set", action="append", default=[], dest="changes", metavar="KEY=VALUE", help="as in ctreg train"
    )
    return own


def given_split(corpus: Path) -> Split:
    return Split(*(read_documents([corpus / f"{part}.jsonl"]) for part in Split._fields))


class Bench:
    """Trains each row once: a finished run is read back, and an interrupted one resumes."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
        logging.getLogger("extractor").setLevel(logging.INFO)
        self.folder: Path = arguments.work / arguments.corpus.resolve().name
        self._arguments = arguments
        self._sources = Sources(cache=arguments.work / "states")

    def wants(self, row: str) -> bool:
        return not self._arguments.only or row in self._arguments.only

    def outcomes(self, split: Split, rows: dict[str, tuple[str, Sequence[str]]]) -> dict[str, Outcome]:
        """Each row is a variant and the changes that fit it to the budget."""
        outcomes = {}
        for row, (variant, changes) in rows.items():
            if self.wants(row):
                recipe = Recipe.load(variant, [*changes, *self._arguments.changes])
                outcomes[row] = experiment(recipe, splits_of(split, recipe), self.folder / row, self._sources)
        return outcomes


def figure(
    outcome: Outcome, match: Match = "exact", only: Subset | None = None, average: str = "micro", name: str = "f1"
) -> str:
    return str(Spread.of([getattr(getattr(scores, average), name) for scores in outcome.scores(match, only)]))


def dev_f1(outcome: Outcome) -> str:
    return str(Spread.of([run.dev_f1 for run in outcome.runs]))


def cpu_seconds(outcome: Outcome) -> str:
    return f"{fmean(sum(stage['cpu_seconds'] for stage in run.stages.values()) for run in outcome.runs):.0f}"


def unrepresented(outcome: Outcome) -> str:
    counts = outcome.runs[0].unrepresented
    return f"{sum(counts['lost'].values()) / counts['entities']:.1%}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    print(*(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n", end="\n\n")
