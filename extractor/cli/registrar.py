"""A registrar's commands: showing a report, the review page, and the way to an annotation tool and back."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extractor.cli.loading import ConfigOption, RegistryOption
from extractor.cli.models import ByOption, registry_url, signer
from extractor.cli.options import (
    ColumnOption,
    DateOrderOption,
    EditionOption,
    EncodingOption,
    ModelOption,
    chosen_model,
    column_mapping,
    open_pipeline,
)
from extractor.cli.progress import Progress
from extractor.cli.terminal import printable
from extractor.errors import ConfigError, InputError

if TYPE_CHECKING:
    from extractor.cli.options import ChosenModel
    from extractor.review.desk import Desk
    from extractor.review.view import View
    from extractor.source.report import Report

brat_app = typer.Typer(help="Take stored reports to an annotation tool, and their entities back.", no_args_is_help=True)


def show(
    context: typer.Context,
    what: Annotated[
        str | None,
        typer.Argument(metavar="[REPORT_ID | INPUT]", help="A stored report, or a file or folder. By default, stdin."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="A report's text, in place of the argument.")] = None,
    html: Annotated[Path | None, typer.Option("--html", "--output", "-o", help="Write a page to this file.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Of a file's reports, only this one.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Of a file's reports, at most so many.")] = 20,
    edition: EditionOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """A report with its entities highlighted, beside its rows and the reasons for its stage."""
    import os.path

    from extractor.source.files import read_reports
    from extractor.source.report import Report

    if what is not None and text is not None:
        raise InputError("Give a report's id, a file or --text, and only one of them.")
    if html and what and os.path.exists(what) and html.exists() and html.samefile(what):
        raise ConfigError(f"{html} is the input. Name another file with --html.")
    # As in `extract`, a registry that only the environment names is not asked for its model.
    given = {getattr(context.get_parameter_source(name), "name", None) for name in ("registry", "config")}
    chosen = chosen_model(model, *((registry, config) if "COMMANDLINE" in given else (None, None)))
    if text is not None:
        views = _extracted([Report("text", text)], chosen, edition)
    elif what in (None, "-") or os.path.exists(what or ""):
        if what in (None, "-") and sys.stdin.isatty():
            print("Paste a report, then press Enter and Ctrl-D.", file=sys.stderr)
        reports = read_reports(Path(what or "-"), encoding, date_order, column_mapping(column))
        views = _extracted(_chosen(reports, ids or [], limit), chosen, edition)
    elif url := registry_url(registry, config):
        if edition:
            raise InputError("A stored report has the edition that it was loaded with. Leave out --edition.")
        views = [_stored(url, what or "", model)]
    else:
        raise InputError("There is no such file. For a stored report give --registry URL, and for a text --text.")
    _present(views, html)


def _chosen(reports: Iterator["Report"], ids: list[str], limit: int) -> list["Report"]:
    from itertools import islice

    if ids:
        chosen = [report for report in reports if report.report_id in ids]
        if missing := set(ids) - {report.report_id for report in chosen}:
            raise InputError(f"The input has no report {', '.join(sorted(missing))}.")
        return chosen
    if not (chosen := list(islice(reports, limit + 1))):
        raise InputError("The input has no report.")
    if len(chosen) > limit:
        print(f"Showing the first {limit} reports. Choose others with --id or --limit.", file=sys.stderr)
    return chosen[:limit]


def _extracted(
    reports: list["Report"], chosen: AbstractContextManager["ChosenModel"], edition: int | None
) -> list["View"]:
    from extractor.review.view import view_of_record

    with chosen as (model, terms):
        pipeline = open_pipeline(model, edition, "cpu", terms)
    pairs = zip(pipeline.tag(reports), pipeline.extract(reports), strict=True)
    return [view_of_record(reading.report, reading.entities, record) for reading, record in pairs]


def _stored(url: str, report_id: str, model: Path | None) -> "View":
    from extractor.review.stored_view import view_of_case

    with open_desk(url, "", model) as desk:
        case = desk.open_exam(report_id)
    view = view_of_case(case, editable=False)
    if case.report_id != report_id:
        view.notices.append(f"This report holds the facts of the exam of report {report_id}.")
    return view


def _present(views: list["View"], html: Path | None) -> None:
    if html:
        from extractor.review.pages import show_page

        html.write_bytes(show_page(views).encode(errors="replace"))
        return
    from rich.console import Console

    from extractor.review.terminal import print_view

    console = Console()
    for view in views:
        print_view(view, console)


def review(
    report_id: Annotated[str | None, typer.Argument(metavar="[REPORT_ID]", help="Start with this report.")] = None,
    audit: Annotated[bool, typer.Option("--audit", help="Work through the latest audit's sample instead.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any that is free.")] = 0,
    by: ByOption = None,
    model: ModelOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Work through the reports that need review, in a page that only this machine can open."""
    import secrets

    from extractor.registry.audits import read_audit
    from extractor.registry.review_queue import release_claim
    from extractor.review.queue import AuditQueue, Queue
    from extractor.review.server import HOST, create_app, listen

    token = secrets.token_urlsafe(24)
    with open_desk(registry_url(registry, config), signer(by), model) as desk:
        if report_id is not None:
            desk.open(report_id)
        with desk.registry.begin():
            work = f"Reading audit {read_audit(desk.registry).audit_id}" if audit else "Reviewing"
    queue = AuditQueue() if audit else Queue()
    server = listen(create_app(desk.registry.engine, desk.pipelines, desk.by, token, report_id, queue), port)
    print(f"{work} as {desk.by}. Open this link; Ctrl-C stops it.", flush=True)
    print(f"http://{HOST}:{server.effective_port}/?token={token}", flush=True)
    with suppress(KeyboardInterrupt):
        server.run()
    with open_desk(registry_url(registry, config), desk.by, model) as desk, desk.registry.begin():
        release_claim(desk.registry, desk.by)


@brat_app.command("export")
def export_brat(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder. It will hold report text.")],
    report_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[REPORT_ID]...", help="By default, the top of the review queue.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to take from the queue.")] = 100,
    model: ModelOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Write stored reports with their corrected entities as BRAT."""
    from extractor.registry.review_queue import read_queue
    from extractor.review.brat import export_reports

    with open_desk(registry_url(registry, config), "", model) as desk, Progress("Exporting reports") as progress:
        with desk.registry.begin():
            report_ids = report_ids or [each.report_id for each in read_queue(desk.registry, desk.by, limit)]
        if not report_ids:
            raise InputError("No report needs review. Name the reports to export.")
        exported = export_reports(desk, progress.track(report_ids, len(report_ids)), folder)
    print(progress.summary("Reports", {"exported": exported}))


@brat_app.command("import")
def import_brat(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder that `ctreg brat export` wrote.")],
    all_reviewed: Annotated[
        bool, typer.Option("--all-reviewed", help="Sentences that were left as they were are right, and train too.")
    ] = False,
    by: ByOption = None,
    model: ModelOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Store the entities that were changed in BRAT. The reports' rows follow them."""
    from extractor.review.brat import import_reports

    counts = {"changed": 0, "unchanged": 0, "refused": 0}
    with open_desk(registry_url(registry, config), signer(by), model) as desk, Progress("Importing") as progress:
        for changed, refusal in progress.track(import_reports(desk, folder, all_reviewed=all_reviewed)):
            counts["refused" if refusal else "changed" if changed else "unchanged"] += 1
            if refusal:
                print(printable(refusal), file=sys.stderr)
    print(progress.summary("Reports", counts))
    if counts["refused"]:
        raise typer.Exit(1)


@contextmanager
def open_desk(url: str | None, by: str, model: Path | None = None) -> Iterator["Desk"]:
    from extractor.registry.connection import open_registry
    from extractor.review.desk import Desk, Pipelines

    with open_registry(url) as registry:
        yield Desk(registry, Pipelines(model), by)
