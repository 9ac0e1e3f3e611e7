"""Commands that retrain a registry's model and choose the one in use."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption
from extractor.errors import ConfigError
from extractor.resources import SHIPPED

if TYPE_CHECKING:
    from sqlalchemy import Connection

ByOption = Annotated[str | None, typer.Option(metavar="NAME", help="Who does this. By default, the login name.")]
_TO_APPLY = "New runs use it; a backfill redoes older reports."

model_app = typer.Typer(help="List a registry's models, and choose the one in use.", no_args_is_help=True)


def retrain(
    labelled: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Files or folders beside the corrections: entities to train on, gold records to compare on."
        ),
    ] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Train on the reviewed sentences and the edited rows, and promote the model if it is better."""
    from extractor.retraining import job

    summary = job.retrain(registry_url(registry, config), labelled or [])
    sentences = "{training_sentences} sentences to train on, {held_out_sentences} held out".format_map(summary)
    if summary.get("edited_reports"):
        sentences += "; {edited_reports} reports with edited rows; retrained the {retrained}".format_map(summary)
    if summary["outcome"] == "skipped":
        print(f"Skipped: nothing new ({sentences}).")
        return
    scores = "Fact F1 {fact_f1:.4f} against {compared_fact_f1:.4f} for {compared_with}".format_map(summary)
    if summary["outcome"] == "promoted":
        print(f"Promoted {summary['version']}: {scores} ({sentences}). {_TO_APPLY}")
    else:
        worse = f", and worse in {summary['worse_languages']}" if summary["worse_languages"] else ""
        invented, before = int(summary["invented_cancers"]), int(summary["compared_invented_cancers"])
        worse += f", and it invents more cancers, {invented} against {before}" if invented > before else ""
        print(f"Did not promote {summary['version']}: {scores}{worse} ({sentences}).")


@model_app.command("list")
def list_models(registry: RegistryOption = None, config: ConfigOption = None) -> None:
    """The models, newest first, each with its Fact F1 beside that of the model that it was compared with."""
    from extractor.registry import models
    from extractor.registry.connection import open_registry
    from extractor.resources import SHIPPED_MODEL
    from extractor.tagging.folder import version

    with open_registry(registry_url(registry, config)) as connection, connection.begin():
        stored, in_use = models.read_models(connection), models.promoted_version(connection)
    for model in stored:
        marker = "*" if model.version == in_use else " "
        print(f"{marker} {model.version}  {model.trained_at:%Y-%m-%d %H:%M}  {model.sentences} sentences")
        for group, score in sorted(model.fact_f1.items()):
            print(f"    {group:<3}  {score:.4f} against {model.compared_fact_f1[group]:.4f} for {model.compared_with}")
    print(f"{' ' if in_use else '*'} {version(SHIPPED_MODEL)}  {SHIPPED}")


@model_app.command()
def promote(
    version: Annotated[str, typer.Argument(metavar="VERSION", help=f"As `ctreg model list` gives it, or {SHIPPED}.")],
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Put a model in use, whatever its scores."""
    from extractor.registry import models
    from extractor.resources import SHIPPED_MODEL
    from extractor.tagging import folder

    is_shipped = version in (SHIPPED, folder.version(SHIPPED_MODEL))
    with _changing_model(registry_url(registry, config)) as connection:
        models.promote(connection, None if is_shipped else version, signer(by))


@model_app.command()
def rollback(by: ByOption = None, registry: RegistryOption = None, config: ConfigOption = None) -> None:
    """Go back to the model that was in use before the last promotion."""
    from extractor.registry import models

    with _changing_model(registry_url(registry, config)) as connection:
        models.roll_back(connection, signer(by))


@model_app.command("export")
def export_model(
    output: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    version: Annotated[
        str | None, typer.Option(help="As `ctreg model list` gives it. By default, the one in use.")
    ] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a model to a folder, which --model takes on any machine."""
    import shutil

    from extractor.analysis.files import staged
    from extractor.registry.connection import open_registry
    from extractor.registry.corrections import read_site_terms
    from extractor.runtime.site import named_model
    from extractor.tagging import folder

    if output.exists() and any(output.iterdir()):
        raise ConfigError(f"{output} is not empty. Name a new folder.")
    with open_registry(registry_url(registry, config)) as connection, connection.begin():
        terms = read_site_terms(connection)
        with named_model(connection, version) as model, staged(output) as scratch:
            shutil.copytree(model, scratch, dirs_exist_ok=True)
            exported = folder.version(model)
    print(f"Wrote model {exported} to {output}.")
    if terms:
        print(f"The {len(terms):,} site term(s) are words of reports, and stay in the registry. --registry adds them.")


@contextmanager
def _changing_model(url: str | None) -> Iterator["Connection"]:
    from extractor.registry.connection import open_registry, writing
    from extractor.registry.models import promoted_version

    with open_registry(url) as connection, writing(connection):
        yield connection
        in_use = promoted_version(connection)
    print(f"The model in use is {in_use or 'the shipped one'}. {_TO_APPLY}")


def registry_url(registry: str | None, config: Path | None) -> str | None:
    from extractor.loading.settings import load_settings

    return load_settings(config, registry=registry).registry.url


def signer(by: str | None) -> str:
    try:
        return by or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        raise ConfigError("There is no login name to record. Give --by NAME.") from None
