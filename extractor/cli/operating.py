"""Commands for whoever looks after the nightly run."""

import csv
import json
import sys
from datetime import datetime
from typing import Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption, summary
from extractor.cli.models import registry_url
from extractor.cli.options import DeviceOption, EditionOption, ModelOption
from extractor.cli.terminal import printable
from extractor.errors import ConfigError

BatchesArgument = Annotated[
    list[int] | None, typer.Argument(metavar="[BATCH]...", help="As `ctreg status` lists them.")
]
AllOption = Annotated[bool, typer.Option("--all", help="Every held batch.")]
CodeOption = Annotated[str | None, typer.Option(help="Only those with this code, such as lesion_size.")]

quarantine_app = typer.Typer(help="Reports that gave no facts.", no_args_is_help=True)


def status(
    registry: RegistryOption = None,
    config: ConfigOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object, for monitoring.")] = False,
) -> None:
    """Show the cursor, the lag, counts, held batches and the last runs."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from extractor.analysis.snapshot import snapshot
    from extractor.registry.status import read_status

    with snapshot(registry_url(registry, config), create=True) as connection:
        found = read_status(connection)
    if as_json:
        print(printable(json.dumps(found, ensure_ascii=False, default=datetime.isoformat)))
        return
    console = Console(markup=False, width=None if sys.stdout.isatty() else 160)
    for name, value in found.items():
        title = name.replace("_", " ").capitalize()
        if not isinstance(value, list):
            print(f"{title}: {_shown(value) or 'none'}")
        elif value:
            table = Table(*(Column(key, overflow="fold") for key in value[0]), box=box.SIMPLE_HEAD, show_edge=False)
            for row in value:
                table.add_row(*map(_shown, row.values()))
            console.print(f"\n{title}", table)


def release(
    batches: BatchesArgument = None,
    everything: AllOption = False,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Publish held batches as they are."""
    from extractor.loading import remedies
    from extractor.runtime.site import site_extractor

    chosen, url = _chosen(batches, everything), registry_url(registry, config)
    with site_extractor(url, model, edition, device) as extractor:
        print(summary(remedies.release(url, extractor, chosen)))


def discard(
    batches: BatchesArgument = None,
    everything: AllOption = False,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Drop held batches. The next run reads their reports again."""
    from extractor.loading import remedies

    discarded = remedies.discard(registry_url(registry, config), _chosen(batches, everything))
    print(f"Discarded {len(discarded)} batch(es). The next run reads their reports again.")


@quarantine_app.command("list")
def list_quarantine(code: CodeOption = None, registry: RegistryOption = None, config: ConfigOption = None) -> None:
    """Print each report's id, date, run and reason, separated by tabs."""
    from extractor.registry.connection import open_registry
    from extractor.registry.quarantine import Entry, quarantine_pages

    with open_registry(registry_url(registry, config)) as connection:
        writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        writer.writerow(Entry._fields)
        for page in quarantine_pages(connection, code=code):
            writer.writerows(map(_shown, entry) for entry in page)


@quarantine_app.command()
def retry(
    report_ids: Annotated[list[str] | None, typer.Argument(metavar="[REPORT_ID]...", help="By default, all.")] = None,
    code: CodeOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    edition: EditionOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Extract quarantined reports again, with the present model and rules."""
    from extractor.loading import remedies
    from extractor.runtime.site import site_extractor

    url = registry_url(registry, config)
    with site_extractor(url, model, edition, device) as extractor:
        print(summary(remedies.retry(url, extractor, report_ids or (), code)))


def _chosen(batches: list[int] | None, everything: bool) -> list[int]:
    if bool(batches) == everything:
        raise ConfigError("Name the batches, as `ctreg status` lists them, or give --all.")
    return batches or []


def _shown(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return "" if value is None else printable(str(value))
