"""The command that shows the whole product with nothing to set up."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from extractor.cli.loading import summary
from extractor.cli.progress import Progress


def demo(stop: Annotated[bool, typer.Option("--stop", help="Stop the demo's PostgreSQL.")] = False) -> None:
    """Start an embedded PostgreSQL, load sample reports, fill a registry and query it."""
    from rich.console import Console

    from extractor.demo import tour
    from extractor.loading import jobs
    from extractor.registry.binaries import home
    from extractor.registry.embedded import EmbeddedPostgres
    from extractor.runtime.pipeline import Pipeline

    server = EmbeddedPostgres(home() / "demo")
    if stop:
        server.stop()
        print("The demo's PostgreSQL is stopped.")
        return
    pipeline = Pipeline()
    server.start()
    settings = tour.set_up(server)
    with Progress("Loading reports") as progress:
        counts = jobs.run(settings, pipeline, jobs.Options(progress=progress))
    print(summary(counts), end="\n\n")
    source, registry = server.url("hospital"), server.url("registry")
    tour.add_decisions(registry)
    console = Console(markup=False)
    for name in tour.SHOWN:
        console.print(tour.answer(registry, tour.EXAMPLES / f"{name}.sql"))
    ctreg = shlex.quote(str(Path(sys.executable).with_name("ctreg")))
    print(
        f"PostgreSQL is still running, from {server.folder}. These queries and more are in {tour.EXAMPLES}.\n\n"
        f"Connect:     {shlex.join([str(server.programs / 'psql'), registry])}\n"
        f"Review:      {ctreg} {shlex.join(['review', '--registry', registry])}\n"
        f"Plots:       {ctreg} {shlex.join(['summary', '--registry', registry, '-o', 'summary.html'])}\n"
        f"Export:      {ctreg} {shlex.join(['export', '--registry', registry, '-o', 'registry.xlsx'])}\n"
        f"Load again:  {ctreg} {shlex.join(['run', '--source', source, '--registry', registry])}\n"
        f"Stop:        {ctreg} demo --stop"
    )


def samples(url: Annotated[str, typer.Argument(help="A PostgreSQL database that is for trying ctreg out.")]) -> None:
    """Create the table ct_reports with the sample reports, unless there is one."""
    from extractor.demo import tour

    print(
        "Loaded the sample reports." if tour.add_samples(url) else "There is a table ct_reports, which was left alone."
    )
