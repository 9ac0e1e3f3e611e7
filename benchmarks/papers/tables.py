"""What the tables share: their arguments, training a variant, and Markdown."""

import argparse
import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

import torch

from extractor.labelled.corpus_files import read_documents
from extractor.labelled.document import Document
from extractor.labelled.metrics import Match, Subset
from extractor.labelled.reading import examples_in
from extractor.tagging.backends import usable_cores
from extractor.tagging.inputs import prepare_texts
from extractor.tagging.tokens import batches_of_one_length
from extractor.training.build import Sources
from extractor.training.experiments.results import Outcome, Spread
from extractor.training.experiments.runs import experiment, with_reading
from extractor.training.recipe import Recipe, Teacher
from extractor.training.splits import Split, splits_of

Rows = dict[str, tuple[str, Sequence[str]]]  # each is a variant, and the changes that fit it to the budget
_ENCODED_AT_ONCE = 2048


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
    """Trains each row once, on a core of its own: a finished run is read back, and an interrupted one resumes."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.folder: Path = arguments.work / arguments.corpus.resolve().name
        # These networks are too small for one to keep two cores busy.
        self.cores = ProcessPoolExecutor(usable_cores(), get_context("spawn"), _one_thread)
        self._arguments = arguments
        self._cache = arguments.work / "states"

    def wants(self, row: str) -> bool:
        return not self._arguments.only or row in self._arguments.only

    def start(self, split: Split, rows: Rows) -> dict[str, Future[Outcome]]:
        recipes = {
            row: with_reading(Recipe.load(variant, [*changes, *self._arguments.changes]), split.train)
            for row, (variant, changes) in rows.items()
            if self.wants(row)
        }
        if frozen := [
            each.teacher for each in recipes.values() if each.teacher.frozen and not each.teacher.fasttext_size
        ]:
            _encode(frozen[0], [document for part in split for document in part], self._cache)
        return {
            row: self.cores.submit(
                experiment, recipe, splits_of(split, recipe), self.folder / row, Sources(cache=self._cache)
            )
            for row, recipe in recipes.items()
        }

    def outcomes(self, split: Split, rows: Rows) -> dict[str, Outcome]:
        return {row: each.result() for row, each in self.start(split, rows).items()}


def _one_thread() -> None:
    torch.set_num_threads(1)
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    logging.basicConfig(format="%(asctime)s %(process)d %(message)s", datefmt="%X")
    logging.getLogger("extractor").setLevel(logging.INFO)


def _encode(model: Teacher, documents: Sequence[Document], cache: Path) -> None:
    """Fills the cache first, or each core would compute the same states."""
    _, tokenizer, states = Sources(cache=cache).encoder(model, [], 0)
    assert states
    texts = [each.text for each in examples_in(documents, model.design.whole_texts)]
    prepared_texts = prepare_texts(tokenizer, model.design, texts)
    windows = [ids for each in prepared_texts for ids, _, _ in each.tokens.windows(model.window)]
    for batch in batches_of_one_length([len(ids) for ids in windows], _ENCODED_AT_ONCE):
        states(torch.tensor([windows[index] for index in batch]))
    states.save()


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
