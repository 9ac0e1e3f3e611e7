"""Commands that train and score a tagger."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from extractor.cli.options import DeviceOption, ModelOption, open_pipeline
from extractor.errors import ConfigError

_CORPUS_HELP = "Markup files (.txt), the JSON lines of `ctreg tag` (.jsonl), or folders of them."


def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    corpus: Annotated[list[Path] | None, typer.Argument(help=f"{_CORPUS_HELP} Added to the recipe's.")] = None,
    recipe: Annotated[Path | None, typer.Option(help="A TOML file of settings, such as corpus/recipe.toml.")] = None,
    encoder: Annotated[str | None, typer.Option(help="A hub name or folder, in place of the recipe's.")] = None,
    teacher: Annotated[Path, typer.Option(help="Where a student's teacher is kept.")] = Path("build/teacher"),
    reuse_teacher: Annotated[bool, typer.Option("--reuse-teacher", help="The teacher is already trained.")] = False,
) -> None:
    """Train a tagger on a labelled corpus, and export it."""
    import logging

    try:
        from extractor.training.build import build
    except ModuleNotFoundError as error:
        raise ConfigError(f"Training needs {error.name}. Install ctreg with its `train` extra.") from None
    from extractor.training.recipe import Recipe

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("extractor").setLevel(logging.INFO)
    settings = Recipe.load(recipe) if recipe else Recipe()
    settings.corpus += corpus or []
    settings.teacher.encoder = encoder or settings.teacher.encoder
    build(settings, output, teacher, reuse_teacher)
    print(f"The model is in {output}. Use it with --model {output}")


def evaluate(
    corpus: Annotated[list[Path], typer.Argument(help=f"{_CORPUS_HELP} With --facts, files of labelled reports.")],
    model: ModelOption = None,
    facts: Annotated[bool, typer.Option("--facts", help="Score whole records against each report's gold.")] = False,
    held_out_folds: Annotated[int, typer.Option(min=0, help="Score only what this recipe setting kept out.")] = 0,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="List where the model is sure that a label is wrong.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
    device: DeviceOption = "auto",
) -> None:
    """Score a tagger's entities, or the records made from them, against labels."""
    from extractor.training import scoring
    from extractor.training.corpus import read_corpus
    from extractor.training.fact_scoring import score_reports

    pipeline = open_pipeline(model, 8, device)  # labelled reports are staged by the 8th edition
    if facts:
        _print_scores(score_reports(pipeline, corpus), as_json)
        return
    examples = [each for each in read_corpus(corpus) if not held_out_folds or not each.fold_of(held_out_folds)]
    if disagreements:
        print(*scoring.disagreements(pipeline.tagger, examples), sep="\n")
    else:
        scores = scoring.score(pipeline.tagger, examples)
        _print_scores({label: score._asdict() for label, score in scores.items()}, as_json)


def _print_scores(scores: Mapping[str, Mapping[str, object]], as_json: bool) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if as_json:
        print(json.dumps(scores))
        return
    rows: list[Sequence[str]] = [["", *(name.replace("_", " ") for name in next(iter(scores.values()), {}))]]
    for name, figures in scores.items():
        rows.append([name, *(f"{each:.3f}" if isinstance(each, float) else str(each) for each in figures.values())])
    if len(rows[0]) > len(rows):  # the longer side runs down the page
        rows = list(zip(*rows, strict=True))
    table = Table(*(Column(heading, overflow="fold") for heading in rows[0]))
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False).print(table)
