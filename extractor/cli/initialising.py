"""The first command at a new site."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption, SourceOption
from extractor.cli.options import DateOrderOption, open_pipeline
from extractor.cli.terminal import printable
from extractor.errors import ConfigError

if TYPE_CHECKING:
    from extractor.records.record import Record
    from extractor.source.report import Report

_REPORTS_SHOWN = 10
_CHARACTERS_SHOWN = 300


def init(
    source: SourceOption = None,
    table: Annotated[str | None, typer.Option(help="The table or view of reports. By default, the likeliest.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new file to write the config to.")] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
    date_order: DateOrderOption = None,
) -> None:
    """Propose a config file for a source, and show ten of its reports as they would be read. No database is written."""
    from extractor.databases import parse_url
    from extractor.loading.proposal import proposed_config
    from extractor.loading.settings import load_settings
    from extractor.source.patience import within
    from extractor.source.survey import sample_reports, survey

    if output and output.exists():
        raise ConfigError(f"{output} exists. Name a new file, or check that one with --config.")
    settings = load_settings(config, source=source, registry=registry, date_order=date_order)
    if settings.registry.url:
        parse_url(settings.registry.url, "registry")
    given = settings.source.model_copy(update={"table": table, "query": None} if table else {})
    found = within(given.timeout_minutes, lambda: survey(given))
    proposal = printable(proposed_config(found, settings.registry.url, hold_batches=settings.quality.hold_batches))
    reports = sample_reports(found, _REPORTS_SHOWN)
    if output:
        output.write_text(proposal, encoding="utf-8")
    else:
        print(proposal, end="", flush=True)
    # Apart from the config, so that `> ctreg.toml` gives a file with no patient data in it.
    shown = sys.stdout if output else sys.stderr
    for report, record in zip(reports, open_pipeline(None, None, "cpu").extract(reports), strict=True):
        print(f"\n{printable(_as_read(report, record))}", file=shown)
    if not reports:
        print("\nThe source has no reports yet.", file=shown)
    print(f"\nNext: check {output or 'the config'}, and give it to `ctreg run --config`.", file=shown)


def _as_read(report: "Report", record: "Record") -> str:
    from extractor.review.verdicts import headline
    from extractor.source.fields import FIELDS, REQUIRED

    given = [
        f"{name} {value}" for name in FIELDS if name not in REQUIRED and (value := getattr(report, name)) is not None
    ]
    if report.report_status in ("addendum", "cancelled"):
        outcome = "joined to its report" if report.report_status == "addendum" else "cancelled"
    elif record.status == "ok":
        outcome = f"{len(record.lesions)} lesion(s), {len(record.nodes)} node group(s); {headline(record)}"
    else:
        outcome = f"quarantined, {record.reason}"
    words = " ".join(report.text.split())
    lines = [", ".join(given), words[:_CHARACTERS_SHOWN] + "…" * (len(words) > _CHARACTERS_SHOWN), f"=> {outcome}"]
    return "\n  ".join([f"Report {report.report_id}", *filter(None, lines)])
