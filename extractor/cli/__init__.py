"""The `ctreg` command. Commands import what is heavy when they run, so that `--help` is quick."""

import io
import logging
import sys

import typer

from extractor.cli.airflow import airflow
from extractor.cli.analysis import export, summary
from extractor.cli.audit import audit_app
from extractor.cli.cases import cases_app, outcomes_app
from extractor.cli.corrections import correct
from extractor.cli.demo import demo, samples
from extractor.cli.extract import extract, tag
from extractor.cli.initialising import init
from extractor.cli.labels import compare, convert
from extractor.cli.loading import backfill, run
from extractor.cli.models import model_app, retrain
from extractor.cli.operating import discard, quarantine_app, release, status
from extractor.cli.registrar import brat_app, review, show
from extractor.cli.terminal import Commands, SafeFormatter, safe_message
from extractor.cli.training import evaluate, pretrain, train, train_linker
from extractor.errors import CtregError

app = typer.Typer(
    cls=Commands,
    help="Chest CT reports in Chinese, English and Spanish to a lung cancer registry.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # a traceback's locals would hold report text
)
for command in (
    demo,
    extract,
    init,
    run,
    backfill,
    status,
    summary,
    export,
    release,
    discard,
    show,
    review,
    correct,
    retrain,
    tag,
    train,
    train_linker,
    pretrain,
    evaluate,
    compare,
    convert,
    airflow,
    samples,
):
    app.command()(command)
app.add_typer(cases_app, name="cases")
app.add_typer(outcomes_app, name="outcomes")
app.add_typer(audit_app, name="audit")
app.add_typer(quarantine_app, name="quarantine")
app.add_typer(model_app, name="model")
app.add_typer(brat_app, name="brat")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # cron and Windows default to encodings that lack Chinese
    if logging.lastResort:
        logging.lastResort.setFormatter(SafeFormatter())
    try:
        app()
    except CtregError as error:
        sys.exit(safe_message(f"ctreg: {error}"))
    except OSError as error:
        sys.exit(safe_message(f"ctreg: {error.filename}: {error.strerror}" if error.filename else f"ctreg: {error}"))
