"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from extractor.source.dates import DateOrder

if TYPE_CHECKING:
    from extractor.pipeline import Pipeline

InputArgument = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT", help="A .jsonl, .json, .csv, .tsv, .xlsx or .txt file, a folder of them, or - for stdin."
    ),
]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")]
EncodingOption = Annotated[str | None, typer.Option(help="The input's encoding, such as gb18030. Detected by default.")]
DateOrderOption = Annotated[DateOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")]
EditionOption = Annotated[
    int | None, typer.Option(min=8, max=9, help="TNM edition. By default, the one in force on the exam date.")
]
ModelOption = Annotated[Path | None, typer.Option(help="A model folder. By default, the shipped model.")]
DeviceOption = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the model runs.")]


def open_pipeline(model: Path | None, edition: int | None, device: str, threads: int | None = None) -> "Pipeline":
    from extractor.pipeline import Pipeline

    return Pipeline(model, cast("Literal[8, 9] | None", edition), device, threads=threads)
