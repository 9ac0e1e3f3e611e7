"""Commands for analysts. They only read the registry, and work with the analyst's role."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from extractor.cli.loading import ConfigOption
from extractor.cli.models import registry_url
from extractor.cli.progress import Progress
from extractor.errors import ConfigError, without_report_text

RegistryOption = Annotated[
    str | None, typer.Option(metavar="URL", envvar="CTREG_REGISTRY", help="The PostgreSQL database to read.")
]


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="An .xlsx, .csv or .parquet file, or a folder for a file a table.")
    ],
    form: Annotated[
        Literal["csv", "xlsx", "parquet"] | None, typer.Option("--format", help="For a folder. By default, csv.")
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Such as tumors. May be repeated. By default, all.")
    ] = None,
    query: Annotated[Path | None, typer.Option(metavar="FILE", help="Export the answer to this SQL instead.")] = None,
    with_text: Annotated[bool, typer.Option("--with-text", help="Add report text and the evidence's words.")] = False,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Export the registry to CSV, Excel or Parquet, without report text."""
    from extractor.analysis.export import export

    url = registry_url(registry, config)
    with Progress("Exporting rows") as progress, without_report_text():
        done = export(url, output, form, tables=table or (), query=query, with_text=with_text, progress=progress)
    tables = "table" if done.tables == 1 else "tables"
    print(progress.summary(f"Exported to {output}", {tables: done.tables, "rows": done.rows}))


def summary(
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("summary.html"),
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this run's reports: its number, or latest.")
    ] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Write one HTML page of the registry or of a run: volume, stages, nodules, quarantine and quality."""
    from extractor.analysis.summary import write_summary

    if not (run is None or run == "latest" or run.isdecimal()):
        raise ConfigError("--run takes a run's number, as `ctreg status` lists them, or latest.")
    progress = Progress("Summary")
    reports = write_summary(registry_url(registry, config), output, int(run) if run and run != "latest" else run)
    print(progress.summary(f"Summary in {output}", {"reports": reports}))
