"""Commands that load the registry."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.options import DateOrderOption, DeviceOption, EditionOption, ModelOption, WorkersOption
from extractor.cli.progress import Progress
from extractor.errors import ConfigError
from extractor.source.dates import DateOrder

if TYPE_CHECKING:
    from extractor.loading.settings import Settings
    from extractor.registry.plan import Scope
    from extractor.registry.runs import Counts
    from extractor.runtime.extraction import Extractor

SourceOption = Annotated[
    str | None,
    typer.Option(metavar="URL", envvar="CTREG_SOURCE", help="The database of reports. It is only read."),
]
SourceOrFolderOption = Annotated[
    str | None,
    typer.Option(metavar="URL|FOLDER", envvar="CTREG_SOURCE", help="A database or a drop folder. It is only read."),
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
    source: SourceOrFolderOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    full: Annotated[bool, typer.Option("--full", help="Compare every report, whatever its updated_at says.")] = False,
    allow_deletions: AllowDeletionsOption = False,
    rebind: RebindOption = False,
    date_order: DateOrderOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    workers: WorkersOption = None,
) -> None:
    """Load new, changed and deleted reports from a database or a drop folder into the registry."""
    progress = Progress("Loading reports")
    from extractor.loading import jobs
    from extractor.registry.plan import Scope

    prepared = _prepared(Scope(), config, source, registry, date_order, model, edition, device, workers)
    with progress, prepared as (settings, extractor):
        counts = jobs.run(settings, extractor, jobs.Options(allow_deletions, rebind, progress=progress), full=full)
    print(progress.summary("Reports", _shown(counts)))


def backfill(
    first: Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], help="The first exam date.")] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", formats=["%Y-%m-%d"], help="The last exam date, included.")
    ] = None,
    outdated: Annotated[
        bool, typer.Option("--outdated", help="In place of dates: all that another model or rules version made.")
    ] = False,
    source: SourceOrFolderOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    force: Annotated[bool, typer.Option("--force", help="Extract again even what is up to date.")] = False,
    allow_deletions: AllowDeletionsOption = False,
    rebind: RebindOption = False,
    date_order: DateOrderOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
    workers: WorkersOption = None,
) -> None:
    """Load a range of exam dates, and redo what an older model made. The nightly cursor stays."""
    progress = Progress("Loading reports")
    from extractor.loading import jobs

    if outdated == bool(first or last):
        raise ConfigError("Give either --from and --to, or --outdated.")
    dates = first.date() if first else None, last.date() if last else None
    scope = jobs.backfill_scope(*dates, force=force)
    prepared = _prepared(scope, config, source, registry, date_order, model, edition, device, workers)
    with progress, prepared as (settings, extractor):
        options = jobs.Options(allow_deletions, rebind, progress=progress)
        counts = jobs.backfill(settings, extractor, *dates, options, force=force)
    print(progress.summary("Reports", _shown(counts)))


@contextmanager
def _prepared(
    scope: "Scope", config: Path | None, source: str | None, registry: str | None, order: DateOrder | None,
    model: Path | None, edition: int | None, device: str, workers: int | None,
) -> Iterator[tuple["Settings", "Extractor"]]:  # fmt: skip
    from extractor.loading.opening import check_address
    from extractor.loading.outcome import preparing
    from extractor.loading.settings import load_settings
    from extractor.runtime.site import site_extractor

    with ExitStack() as stack:
        with preparing(scope, registry, config):
            settings = load_settings(config, source=source, registry=registry, date_order=order)
            check_address(settings)  # before anything is created in the registry
            extractor = stack.enter_context(site_extractor(settings.registry.url, model, edition, device, workers))
        yield settings, extractor


def summary(counts: "Counts") -> str:
    told = (f"{count:,} {name.replace('_', ' ')}" for name, count in _shown(counts).items())
    return f"Reports: {', '.join(told)}."


def _shown(counts: "Counts") -> dict[str, int]:
    return {name: count for name, count in asdict(counts).items() if count or name in ("stored", "quarantined")}
