"""Commands that measure how accurate ctreg is on a site's own reports."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption
from extractor.cli.models import ByOption, registry_url, signer
from extractor.cli.scores import print_table
from extractor.errors import ConfigError, without_report_text

if TYPE_CHECKING:
    from extractor.audit.estimates import Estimate
    from extractor.audit.results import Result, Scores

RegistryOption = Annotated[
    str | None, typer.Option(metavar="URL", envvar="CTREG_REGISTRY", help="The PostgreSQL database to audit.")
]
_DAY = ["%Y-%m-%d"]

audit_app = typer.Typer(help="Measure how accurate ctreg is on this registry's reports.", no_args_is_help=True)


@audit_app.command()
def draw(
    size: Annotated[int, typer.Option(min=6, max=100_000, help="How many reports a registrar is to read.")] = 300,
    seed: Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="By default, the audit's number.")] = None,
    first: Annotated[datetime | None, typer.Option("--from", formats=_DAY, help="Only exams from this day.")] = None,
    last: Annotated[datetime | None, typer.Option("--to", formats=_DAY, help="Only exams up to this day.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what this size would give, and draw none.")] = False,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Draw a random sample of the registry for review, and say what precision it will give."""
    from extractor.audit import jobs
    from extractor.audit.measures import MEASURES
    from extractor.audit.plan import STRATA, SUPPOSED_RIGHT
    from extractor.registry.connection import open_registry

    dates = (first.date() if first else None, last.date() if last else None)
    with open_registry(registry_url(registry, config)) as connection:
        drawn = jobs.draw(connection, size, signer(by), seed, dates, only_plan=dry_run)
    opening = "A draw would take" if dry_run else f"Audit {drawn.audit_id} has"
    sampled, exams = sum(drawn.sampled.values()), sum(drawn.populations.values())
    print(f"{opening} {sampled:,} of {exams:,} exams, by seed {drawn.seed}.\n")
    counts = [(STRATA[name].title, f"{drawn.populations[name]:,}", f"{n:,}") for name, n in drawn.sampled.items()]
    print_table([("", "exams", "drawn"), *counts])
    print(f"\nIf it shows no missed cancer, and {SUPPOSED_RIGHT:.0%} of all else is right, it will give:\n")
    expected = [(MEASURES[name].title, *_cells(each)) for name, each in drawn.forecast.items() if each]
    print_table([("", "estimate", "95% interval", "reports"), *expected])
    if not dry_run:
        print("\nRead them with `ctreg review --audit`, then run `ctreg audit report`.")


@audit_app.command()
def report(
    audit_id: Annotated[
        int | None, typer.Argument(metavar="[AUDIT]", min=1, max=2**31 - 1, help="By default, the latest.")
    ] = None,
    html: Annotated[Path | None, typer.Option("--html", "--output", "-o", help="Also write a page with plots.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Also score a new reading by this release and the model in use.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(help="Rescore with this model: a folder, or a version of `ctreg model list`.")
    ] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Compare the extractor's answers with the registrar's, weighted to stand for the whole registry."""
    from extractor.analysis.audit_page import write_audit
    from extractor.audit import jobs
    from extractor.registry.connection import open_registry

    if html and html.suffix == ".json":
        raise ConfigError(f"--html writes a page. For JSON, give --json > {html}.")
    with open_registry(registry_url(registry, config)) as connection, without_report_text():
        result = jobs.rescore(connection, audit_id, model) if rescore or model else jobs.report(connection, audit_id)
    if html:
        write_audit(result, html)
    if as_json:
        print(result.model_dump_json())
    else:
        _print_result(result)


@audit_app.command()
def discard(registry: RegistryOption = None, config: ConfigOption = None) -> None:
    """Take back the latest draw, if none of its reports has been read."""
    from extractor.registry.audits import discard_latest
    from extractor.registry.connection import open_registry, writing

    with open_registry(registry_url(registry, config)) as connection, writing(connection):
        audit_id = discard_latest(connection)
    print(f"Discarded audit {audit_id}.")


def _print_result(result: "Result") -> None:
    counts = f"{result.counted:,} of its {result.drawn:,} reports count, from {result.population:,} exams"
    print(f"Audit {result.audit_id}, drawn on {result.drawn_at:%Y-%m-%d}: {counts}.", *result.cautions, sep="\n")
    if result.scores:
        _print_scores("As read", result.scores)
    if result.rescored:
        _print_scores("Rescored", result.rescored)
        print(f"\nIt mends {result.rescored.stages_mended} stage(s) and breaks {result.rescored.stages_broken}.")


def _print_scores(title: str, scores: "Scores") -> None:
    from extractor.audit.measures import MEASURES

    print(f"\n{title}, by {', '.join(scores.versions)}:\n")
    rows = [(MEASURES[name].title, *_cells(each)) for name, each in scores.measures.items()]
    for name, bands in (("Rows", scores.row_confidence), ("Stages", scores.stage_confidence)):
        rows += [(f"{name} with confidence {band.title}", *_cells(band.right)) for band in reversed(bands)]
    print_table([("", "estimate", "95% interval", "reports"), *rows])


def _cells(estimate: "Estimate | None") -> tuple[str, str, str]:
    if estimate is None:
        return "-", "-", "0"
    return f"{estimate.value:.1%}", f"{100 * estimate.low:.1f} to {estimate.high:.1%}", f"{estimate.reports:,}"
