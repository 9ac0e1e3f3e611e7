"""Commands on labelled files, which need no model."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from extractor.cli.options import EncodingOption
from extractor.cli.scores import print_scores
from extractor.errors import ConfigError, InputError

if TYPE_CHECKING:
    from extractor.labelled.corpus_files import Form

_FORMATS = "BRAT, CoNLL, JSON lines or markup: a file or a folder."


def convert(
    sources: Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_FORMATS)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl or .conll file, or a folder for BRAT.")],
    form: Annotated[
        Literal["jsonl", "brat", "conll"] | None, typer.Option("--format", help="By default, as --output is named.")
    ] = None,
    columns: Annotated[
        int | None, typer.Option(min=1, max=100, help="CoNLL's columns of BIO tags. By default, as many as are needed.")
    ] = None,
    comments: Annotated[bool, typer.Option(help="Keep each id and original text in CoNLL comments.")] = True,
    encoding: EncodingOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as one JSON object.")] = False,
) -> None:
    """Convert labelled documents, and count what the new format cannot hold."""
    from extractor.labelled.corpus_files import read_documents, write_documents

    form = form or _form_named_by(output)
    if form != "conll" and (columns or not comments):
        raise ConfigError("--columns and --no-comments are for CoNLL. Name a .conll file, or add --format conll.")
    _refuse_overwriting(sources, output)
    documents = read_documents(sources, encoding)
    if not documents:
        raise InputError(f"There is no labelled text in {', '.join(map(str, sources))}.")
    losses = write_documents(documents, output, form, columns, comments)
    if as_json:
        print(json.dumps({"documents": len(documents), **losses.as_json()}))
        return
    written = f"Wrote {len(documents):,} document{'s' * (len(documents) != 1)} to {output}."
    whole = [] if losses.lost else [f"Every entity is kept ({losses.entities:,})."]
    print(written, *whole, *losses.lines(), sep="\n")


def compare(
    first: Annotated[Path, typer.Argument(help=f"The gold, or one labeller's work. {_FORMATS}")],
    second: Annotated[Path, typer.Argument(help="The same texts as a tagger or another labeller has them.")],
    discontinuous: Annotated[bool, typer.Option("--discontinuous", help="Score only entities in pieces.")] = False,
    min_length: Annotated[int, typer.Option(min=1, help="Score only entities of this many characters or more.")] = 1,
    kinds: Annotated[bool, typer.Option(help="Tell the kinds of one label apart, as in Finding.invasion.")] = True,
    shared: Annotated[bool, typer.Option("--shared", help="Pass over texts that only one side has.")] = False,
    encoding: EncodingOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as one JSON object.")] = False,
) -> None:
    """Compare two labellings of the same texts: exact, inexact and lenient scores, and kappa."""
    from extractor.labelled.agreement import kappas, pair_documents, without_kinds
    from extractor.labelled.corpus_files import read_documents
    from extractor.labelled.metrics import MATCHES, Subset, at_least, is_discontinuous, measure
    from extractor.labelled.scoring import score_entities

    texts, one, other, *unpaired = pair_documents(*(read_documents([path], encoding) for path in (first, second)))
    if not texts:
        raise InputError(f"{first} and {second} have no text in common.")
    if strays := [document for side in unpaired for document in side]:
        counts = f"Texts only in {first}: {len(unpaired[0]):,}; only in {second}: {len(unpaired[1]):,}"
        if not shared:
            raise InputError(f"{counts} (first: {strays[0].place}). Add --shared to compare the rest.")
        print(f"{counts}. They are passed over.", file=sys.stderr)
    if not kinds:
        one, other = without_kinds(one), without_kinds(other)
    is_long = at_least(min_length)
    only: Subset = lambda entity: is_long(entity) and (not discontinuous or is_discontinuous(entity))  # noqa: E731
    # Kappa is over characters, which no subset of entities parts cleanly.
    agreement = {} if discontinuous or min_length > 1 else kappas(texts, one, other)
    if as_json:
        scores = {match: measure(one, other, match, only).as_json() for match in MATCHES}
        kappa = {"all": agreement.pop(None), "by_type": dict(sorted(agreement.items()))} if agreement else None
        print(json.dumps({"documents": len(texts), **scores, "kappa": kappa}, ensure_ascii=False))
        return
    rows = {name: score._asdict() for name, score in score_entities(one, other, only).items()}
    for name, row in rows.items() if agreement else ():
        figure = agreement.get(None if name == "all" else name)
        row["kappa"] = "" if figure is None else figure
    print_scores(rows, as_json=False)


def _form_named_by(output: Path) -> "Form":
    from extractor.labelled.corpus_files import CONLL_SUFFIXES, JSON_SUFFIXES

    suffix = output.suffix.lower()
    if suffix in JSON_SUFFIXES:
        return "jsonl"
    if suffix in CONLL_SUFFIXES:
        return "conll"
    if suffix and not output.is_dir():
        raise ConfigError(f"The name {output} tells no format. Add --format jsonl, conll or brat.")
    return "brat"


def _refuse_overwriting(sources: list[Path], output: Path) -> None:
    """Labels are costly, and a BRAT folder is where people edit them."""
    if output.is_dir() and any(file.suffix.lower() in (".ann", ".txt") for file in output.iterdir()):
        raise ConfigError(f"{output} already holds texts or labels. Name a new folder with --output.")
    if output.is_file() and any(output.resolve().is_relative_to(source.resolve()) for source in sources):
        raise ConfigError(f"{output} is part of the input. Name another file with --output.")
