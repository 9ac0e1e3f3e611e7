"""Commands that load the registry."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.options import DateOrderOption, DeviceOption, EditionOption, ModelOption, open_pipeline

if TYPE_CHECKING:
    from extractor.registry.runs import Counts

SourceOption = Annotated[
    str | None, typer.Option(metavar="URL", envvar="CTREG_SOURCE", help="The database of reports. It is only read.")
]
RegistryOption = Annotated[
    str | None, typer.Option(metavar="URL", envvar="CTREG_REGISTRY", help="The PostgreSQL database to fill.")
]
ConfigOption = Annotated[
    Path | None, typer.Option(envvar="CTREG_CONFIG", help="A TOML file that maps tables, columns and status words.")
]
AllowDeletionsOption = Annotated[
    bool, typer.Option("--allow-deletions", help="Delete what the source no longer has, however much that is.")
]
RebindOption = Annotated[bool, typer.Option("--rebind", help="Accept that the source has moved to this URL or table.")]


def run(
    source: SourceOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    full: Annotated[bool, typer.Option("--full", help="Compare every report, whatever its updated_at says.")] = False,
    allow_deletions: AllowDeletionsOption = False,
    rebind: RebindOption = False,
    date_order: DateOrderOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Load new, changed and deleted reports from a database into the registry."""
    from extractor import jobs
    from extractor.settings import load_settings

    settings = load_settings(config, source=source, registry=registry, date_order=date_order)
    with progress_bar() as progress:
        options = jobs.Options(allow_deletions, rebind, progress=progress)
        counts = jobs.run(settings, open_pipeline(model, edition, device), options, full=full)
    print(summary(counts))


def backfill(
    first: Annotated[datetime, typer.Option("--from", formats=["%Y-%m-%d"], help="The first exam date.")],
    last: Annotated[datetime, typer.Option("--to", formats=["%Y-%m-%d"], help="The last exam date, included.")],
    source: SourceOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    force: Annotated[bool, typer.Option("--force", help="Extract again even what is up to date.")] = False,
    allow_deletions: AllowDeletionsOption = False,
    rebind: RebindOption = False,
    date_order: DateOrderOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Load a range of exam dates, and redo what an older model made. The nightly cursor stays."""
    from extractor import jobs
    from extractor.settings import load_settings

    settings = load_settings(config, source=source, registry=registry, date_order=date_order)
    with progress_bar() as progress:
        options = jobs.Options(allow_deletions, rebind, progress=progress)
        counts = jobs.backfill(
            settings, open_pipeline(model, edition, device), first.date(), last.date(), options, force=force
        )
    print(summary(counts))


def summary(counts: "Counts") -> str:
    shown = {name: count for name, count in asdict(counts).items() if count or name in ("stored", "quarantined")}
    return "Reports: " + ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in shown.items()) + "."


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal only, so that logs stay one line a job."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Loading reports", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
