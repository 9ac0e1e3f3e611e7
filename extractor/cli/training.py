"""Commands that train and score a tagger."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, SourceOption
from extractor.cli.options import (
    DeviceOption,
    EncodingOption,
    ModelOption,
    SiteConfigOption,
    SiteOption,
    chosen_model,
    open_pipeline,
)
from extractor.cli.scores import print_scores
from extractor.cli.terminal import printable
from extractor.errors import ConfigError
from extractor.resources import SHIPPED_MODEL

if TYPE_CHECKING:
    from extractor.training.recipe import Recipe

_CORPUS_HELP = "BRAT, CoNLL, the JSON lines of `ctreg tag` or markup, as files or folders."

_Output = Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")]
_Recipe = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="A variant, such as bert-btn or spans, or a TOML file.")
]
_Encoder = Annotated[str | None, typer.Option(help="A hub name or folder, in place of the recipe's.")]
_Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in model.epochs=3.")
]
_Cache = Annotated[
    Path | None, typer.Option(help="Keep a frozen encoder's states here for later commands. Guard it like the texts.")
]
_Restart = Annotated[bool, typer.Option("--restart", help="Begin again, and do not resume what is in the output.")]


def train(
    output: _Output,
    corpus: Annotated[list[Path] | None, typer.Argument(help=f"{_CORPUS_HELP} Added to the recipe's.")] = None,
    recipe: _Recipe = None,
    dev: Annotated[list[Path] | None, typer.Option(help="A dev set, in place of a share of the corpus.")] = None,
    test: Annotated[list[Path] | None, typer.Option(help="A test set, in place of a share or of folds.")] = None,
    encoder: _Encoder = None,
    changes: _Changes = None,
    pretrained: Annotated[Path | None, typer.Option(help="Start from what `ctreg pretrain` wrote.")] = None,
    cache: _Cache = None,
    restart: _Restart = False,
    teacher: Annotated[Path, typer.Option(help="Where a student's teacher is kept.")] = Path("build/teacher"),
    reuse_teacher: Annotated[bool, typer.Option("--reuse-teacher", help="The teacher is already trained.")] = False,
) -> None:
    """Train a tagger on a labelled corpus. The same command resumes it after an interruption."""
    from extractor.training.splits import read_splits

    settings = _recipe(recipe, encoder, changes)
    settings.corpus += corpus or []
    settings.dev, settings.test = dev or settings.dev, test or settings.test
    splits = read_splits(settings)
    with _train_extra():
        from extractor.training.build import Sources
        from extractor.training.experiments.results import RESULTS, spreads
        from extractor.training.experiments.runs import experiment

        outcome = experiment(settings, splits, output, Sources(teacher, reuse_teacher, pretrained, cache), restart)
        if splits[0].test:
            outcome.plot(output)
            print_scores({name: {key: str(each) for key, each in row.items()} for name, row in spreads(outcome)}, False)
            print(f"Test scores of {len(outcome.runs)} run(s), in percent. {output / RESULTS} has each run's.")
    print(f"The model is in {output}. Use it with --model {output}")


def train_linker(
    corpus: Annotated[Path, typer.Argument(help="A folder laid out like ctreg's own corpus.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    tagger: Annotated[Path, typer.Option(help="A tagger that has not trained on these reports.")] = SHIPPED_MODEL,
    epochs: Annotated[int, typer.Option(min=1)] = 24,
) -> None:
    """Train the line sorter and the linker on reports whose roles, codes and links are labelled."""
    with _train_extra():
        from extractor.training.linking.build import build_linker

        build_linker(corpus, tagger, output, epochs)
    print(f"The line sorter and the linker are in {output}.")


def pretrain(
    output: _Output,
    reports: Annotated[
        Path | None, typer.Argument(metavar="[INPUT]", help="Reports, as `ctreg extract` reads them.")
    ] = None,
    source: SourceOption = None,
    config: ConfigOption = None,
    recipe: _Recipe = "bert-btn",
    encoder: _Encoder = None,
    changes: _Changes = None,
    exclude: Annotated[list[Path] | None, typer.Option(help="A test set, whose texts are left out.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Read at most so many distinct reports.")] = 10_000,
    encoding: EncodingOption = None,
    cache: _Cache = None,
    restart: _Restart = False,
) -> None:
    """Pre-train a tagger's BiLSTM and Transformer on unlabelled reports, from files or the source database."""
    from extractor.loading.settings import load_settings
    from extractor.source.files import read_reports
    from extractor.training.unlabelled import distinct_texts, source_reports

    settings = _recipe(recipe, encoder, changes)
    if reports:
        given = read_reports(reports, encoding)
    elif (database := load_settings(config, source=source).source).url:
        given = source_reports(database)
    else:
        raise ConfigError("Name a file or folder of reports, or a database with --source.")
    texts = distinct_texts(given, [*settings.test, *(exclude or [])], limit)
    with _train_extra():
        from extractor.training.build import Sources
        from extractor.training.experiments.runs import pretraining_run

        pretraining_run(settings, texts, output, Sources(cache=cache), restart)
    print(f"Pre-trained on {len(texts):,} reports. Go on with `ctreg train --pretrained {output}` and the same recipe.")


def evaluate(
    corpus: Annotated[list[Path], typer.Argument(help=f"{_CORPUS_HELP} With --facts, files of labelled reports.")],
    model: ModelOption = None,
    registry: SiteOption = None,
    config: SiteConfigOption = None,
    facts: Annotated[bool, typer.Option("--facts", help="Score whole records against each report's gold.")] = False,
    held_out_folds: Annotated[int, typer.Option(min=0, help="Score only what this recipe setting kept out.")] = 0,
    discontinuous: Annotated[bool, typer.Option("--discontinuous", help="Score such entities alone.")] = False,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="List where the model is sure that a label is wrong.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
    device: DeviceOption = "auto",
) -> None:
    """Score a tagger's entities, or the records made from them, against labels."""
    from extractor.labelled import scoring
    from extractor.labelled.corpus_files import read_documents
    from extractor.labelled.fact_scoring import score_reports
    from extractor.labelled.metrics import is_discontinuous
    from extractor.labelled.reading import entities_in, examples_in, held_out, labelled

    with chosen_model(model, registry, config) as (model, terms):
        pipeline = open_pipeline(model, 8, device, terms)  # labelled reports are staged by the 8th edition
    if facts:
        print_scores(score_reports(pipeline, corpus), as_json)
        return
    whole = pipeline.settings.design.whole_texts
    documents = labelled(read_documents(corpus))
    if held_out_folds:
        documents = held_out(documents, whole, held_out_folds)
    if disagreements:
        print(*map(printable, scoring.disagreements(pipeline.tagger, examples_in(documents, whole))), sep="\n")
        return
    gold, found = [each.entities for each in documents], entities_in(documents, whole, pipeline.tagger)
    scores = scoring.score_entities(gold, found, is_discontinuous if discontinuous else None)
    print_scores({label: score._asdict() for label, score in scores.items()}, as_json)


def _recipe(name: str | None, encoder: str | None, changes: list[str] | None) -> "Recipe":
    from extractor.training.recipe import Recipe

    recipe = Recipe.load(name, changes or [])
    recipe.teacher.encoder = encoder or recipe.teacher.encoder
    return recipe


@contextmanager
def _train_extra() -> Iterator[None]:
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("extractor").setLevel(logging.INFO)
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(f"Training needs {error.name}. Install ctreg with its `train` extra.") from None
