"""Commands that train and score a tagger."""

import json
from pathlib import Path
from typing import Annotated

import typer

from extractor.cli.options import DeviceOption, ModelOption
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
    corpus: Annotated[list[Path], typer.Argument(help=_CORPUS_HELP)],
    model: ModelOption = None,
    held_out_folds: Annotated[int, typer.Option(min=0, help="Score only what this recipe setting kept out.")] = 0,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="List where the model is sure that a label is wrong.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
    device: DeviceOption = "auto",
) -> None:
    """Score a tagger's entities against a labelled corpus."""
    from rich.console import Console
    from rich.table import Table

    from extractor.resources import SHIPPED_MODEL
    from extractor.tagging.tagger import Tagger
    from extractor.training import scoring
    from extractor.training.corpus import read_corpus

    examples = [each for each in read_corpus(corpus) if not held_out_folds or not each.fold_of(held_out_folds)]
    tagger = Tagger(model or SHIPPED_MODEL, device)
    if disagreements:
        print(*scoring.disagreements(tagger, examples), sep="\n")
        return
    scores = scoring.score(tagger, examples)
    if as_json:
        print(json.dumps({label: score._asdict() for label, score in scores.items()}))
        return
    table = Table("Label", "Precision", "Recall", "F1", "Inexact F1", "Entities", title=f"{len(examples)} sentences")
    for label, score in scores.items():
        table.add_row(label, *(f"{figure:.3f}" for figure in score[:4]), str(score.support))
    Console().print(table)
