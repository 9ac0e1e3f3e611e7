"""Commands that decide on cases and follow-ups, and import outcomes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from extractor.cli.loading import ConfigOption, RegistryOption, SourceOption
from extractor.cli.models import ByOption, registry_url, signer
from extractor.cli.options import ColumnOption, DateOrderOption, EncodingOption, column_mapping
from extractor.cli.terminal import printable
from extractor.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

CaseArgument = Annotated[str, typer.Argument(metavar="CASE", help="A case_id, or the id of a patient with one case.")]
ReasonOption = Annotated[str | None, typer.Option(help="Why.")]
OnOption = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The day it happened, if not today.")
]

cases_app = typer.Typer(help="List possible lung cancers, decide on them, and close follow-ups.", no_args_is_help=True)
outcomes_app = typer.Typer(help="Results from outside, which confirm cases or rule them out.", no_args_is_help=True)


@cases_app.command("list")
def list_cases(
    patient: Annotated[str | None, typer.Option(help="Only this patient's.")] = None,
    status: Annotated[Literal["suspected", "confirmed", "ruled_out"] | None, typer.Option(help="Only these.")] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """List the cases, the longest suspected first."""
    from extractor.analysis.snapshot import snapshot
    from extractor.registry.decisions import read_cases

    with snapshot(registry_url(registry, config)) as connection:
        _print_rows(read_cases(connection, patient, status), "There is no such case.")


@cases_app.command()
def confirm(
    case: CaseArgument,
    reason: ReasonOption = None,
    on: OnOption = None,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Confirm that a case is a lung cancer."""
    from extractor.registry.decisions import case_named, confirm_case

    with _changing(registry, config) as connection:
        decision_id = confirm_case(connection, case_named(connection, case), signer(by), reason, on and on.date())
    print(f"Confirmed, as decision {decision_id}.")


@cases_app.command()
def rule_out(
    case: CaseArgument,
    reason: ReasonOption = None,
    on: OnOption = None,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Say that a case is not a lung cancer."""
    from extractor.registry.decisions import case_named, rule_out_case

    with _changing(registry, config) as connection:
        decision_id = rule_out_case(connection, case_named(connection, case), signer(by), reason, on and on.date())
    print(f"Ruled out, as decision {decision_id}.")


@cases_app.command()
def close(
    report_id: Annotated[str, typer.Argument(metavar="REPORT_ID", help="As overdue_follow_ups has it.")],
    reason: Annotated[str, typer.Option(help="Why, such as: followed up elsewhere.")],
    on: OnOption = None,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Close the follow-up that a report asked for."""
    from extractor.registry.decisions import close_follow_up

    with _changing(registry, config) as connection:
        decision_id = close_follow_up(connection, report_id, signer(by), reason, on and on.date())
    print(f"Closed, as decision {decision_id}.")


@cases_app.command()
def decisions(
    patient: Annotated[str, typer.Argument(metavar="PATIENT_ID")],
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """List the decisions on a patient's cases and follow-ups, those taken back too."""
    from extractor.analysis.snapshot import snapshot
    from extractor.registry.decisions import read_decisions

    with snapshot(registry_url(registry, config)) as connection:
        rows = [each._asdict() | {"anchors": None} for each in read_decisions(connection, patient)]
    _print_rows(rows, "Nobody has decided anything on that patient.")


@cases_app.command()
def take_back(
    decision_id: Annotated[int, typer.Argument(metavar="DECISION_ID")],
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Take back a decision. What stood before it stands again."""
    from extractor.registry.decisions import take_back

    with _changing(registry, config) as connection:
        take_back(connection, decision_id, signer(by))
    print(f"Took back decision {decision_id}.")


@outcomes_app.command("import")
def import_outcomes(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A .csv, .tsv or .xlsx file.")] = None,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="Or a SELECT to run on --source.")] = None,
    source: SourceOption = None,
    column: ColumnOption = None,
    date_order: DateOrderOption = None,
    encoding: EncodingOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Remove the stored outcomes that it lacks.")] = False,
    by: ByOption = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Import patient_id, date and result (confirmed or benign), with any side, lobe and morphology."""
    from extractor.loading.settings import load_settings
    from extractor.registry import outcomes
    from extractor.source.outcome_tables import rows_of_file, rows_of_query
    from extractor.source.outcomes import read_outcomes

    if (file is None) == (query is None):
        raise InputError("Give either a file or --query.")
    rows = (
        rows_of_file(file, encoding) if file else rows_of_query(source or load_settings(config).source.url, query or "")
    )
    given = read_outcomes(rows, str(file or "the query"), column_mapping(column), date_order)
    with _changing(registry, config) as connection:
        counts = outcomes.import_outcomes(connection, given, signer(by), replace_all=replace)
        unmatched = sum(not row["case_id"] for row in outcomes.list_outcomes(connection))
    print(f"{counts.added} added, {counts.unchanged} unchanged, {counts.removed} removed.")
    if unmatched:
        print(f"{unmatched} of the registry's outcomes fit no one case yet. See `ctreg outcomes list --unmatched`.")


@outcomes_app.command("list")
def list_outcomes(
    unmatched: Annotated[bool, typer.Option("--unmatched", help="Only those that fit no one case.")] = False,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """List the outcomes, each with its case."""
    from extractor.analysis.snapshot import snapshot
    from extractor.registry import outcomes

    with snapshot(registry_url(registry, config)) as connection:
        rows = outcomes.list_outcomes(connection)
    _print_rows([row for row in rows if not (unmatched and row["case_id"])], "There is no such outcome.")


@outcomes_app.command("remove")
def remove_outcomes(
    outcome_ids: Annotated[list[int], typer.Argument(metavar="OUTCOME_ID...")],
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Remove outcomes that were imported by mistake."""
    from extractor.registry import outcomes

    with _changing(registry, config) as connection:
        outcomes.remove_outcomes(connection, outcome_ids)
    print(f"{len(set(outcome_ids))} removed.")


@contextmanager
def _changing(registry: str | None, config: Path | None) -> Iterator["Connection"]:
    from extractor.registry.connection import open_registry, writing

    with open_registry(registry_url(registry, config)) as connection, writing(connection):
        yield connection


def _print_rows(rows: Sequence[Mapping[str, Any]], if_none: str) -> None:
    """In columns, without those that are empty throughout."""
    names = [name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows)]
    lines = [names, *([_cell(row[name]) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip() or if_none)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return printable(
        " ".join(map(str, value) if isinstance(value, list) else str("" if value is None else value).split())
    )
