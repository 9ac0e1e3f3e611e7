"""Arguments and options that several commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from extractor.errors import ConfigError
from extractor.source.dates import DateOrder

if TYPE_CHECKING:
    from extractor.runtime.pipeline import Pipeline
    from extractor.text.lexicon import SiteTerm

    ChosenModel = tuple[Path | None, list[SiteTerm]]

InputArgument = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT",
        help="HL7, FHIR, JSON, CSV, Excel, Parquet, Word or text; a folder, zip or gzip of them; or - for stdin.",
    ),
]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")]
EncodingOption = Annotated[str | None, typer.Option(help="The input's encoding, such as gb18030. Detected by default.")]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=NAME", help="Read a field from this column, such as text=BODY. May be repeated."),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Processes for a large input. By default one a core, eight at most.")
]
DateOrderOption = Annotated[DateOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")]
EditionOption = Annotated[
    int | None, typer.Option(min=8, max=9, help="TNM edition. By default, the one in force on the exam date.")
]
ModelOption = Annotated[Path | None, typer.Option(help="A model folder. By default, the shipped model.")]
# Not from the environment, so that a command on files never reaches for a database unasked.
SiteOption = Annotated[
    str | None, typer.Option("--registry", metavar="URL", help="Use this registry's promoted model and site terms.")
]
SiteConfigOption = Annotated[Path | None, typer.Option("--config", help="Or those of the registry in this TOML file.")]
DeviceOption = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the model runs.")]


def column_mapping(given: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in given or ():
        field, equals, name = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ConfigError("--column takes FIELD=NAME, such as text=BODY.")
        if mapping.setdefault(field, name) != name:
            raise ConfigError(
                f"--column names two columns for {field}. For a text in parts, use findings and impression."
            )
    return mapping


@contextmanager
def chosen_model(model: Path | None, registry: str | None, config: Path | None) -> Iterator["ChosenModel"]:
    """With a registry, its terms, and its promoted model unless another is given."""
    if not (registry or config):
        yield model, []
        return
    from extractor.loading.settings import load_settings
    from extractor.runtime.site import site_model

    with site_model(load_settings(config, registry=registry).registry.url, model) as chosen:
        yield chosen


def open_pipeline(
    model: Path | None, edition: int | None, device: str, terms: Iterable["SiteTerm"] = (), threads: int | None = None
) -> "Pipeline":
    from extractor.runtime.pipeline import Pipeline

    return Pipeline(model, cast("Literal[8, 9] | None", edition), device, terms, threads)
