"""Commands for analysts. They only read the registry, and work with the analyst's role."""

import sys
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
        Path, typer.Option("--output", "-o", help="An .xlsx, .csv or .parquet file, or a folder to fill.")
    ],
    form: Annotated[
        Literal["csv", "xlsx", "parquet", "fhir", "omop", "naaccr"] | None,
        typer.Option("--format", help="For a folder. By default, csv."),
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Such as tumors. May be repeated. By default, all.")
    ] = None,
    query: Annotated[Path | None, typer.Option(metavar="FILE", help="Export the answer to this SQL instead.")] = None,
    with_text: Annotated[bool, typer.Option("--with-text", help="Add report text and the evidence's words.")] = False,
    deidentify: Annotated[
        bool, typer.Option("--deidentify", help="Replace ids, shift dates, cap ages, and leave out free text.")
    ] = False,
    key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The secret for --deidentify. By default, one that ctreg makes.")
    ] = None,
    patient_system: Annotated[str | None, typer.Option(metavar="URI", help="FHIR: the system of patient ids.")] = None,
    vocabulary: Annotated[
        str | None, typer.Option(metavar="FOLDER|URL", help="OMOP: Athena's files, or a database with its tables.")
    ] = None,
    vocabulary_schema: Annotated[str | None, typer.Option(metavar="NAME", help="OMOP: those tables' schema.")] = None,
    facility: Annotated[str | None, typer.Option(metavar="NUMBER", help="NAACCR: the reporting facility.")] = None,
    registry: RegistryOption = None,
    config: ConfigOption = None,
) -> None:
    """Export the registry to CSV, Excel, Parquet, FHIR (mCODE), OMOP or NAACCR XML, without report text."""
    is_tables = form not in ("fhir", "omop", "naaccr")
    for option, given, needs, is_met in (
        ("--table", table, "--format csv, xlsx or parquet", is_tables),
        ("--query", query, "--format csv, xlsx or parquet", is_tables),
        ("--key-file", key_file, "--deidentify", deidentify),
        ("--deidentify", deidentify, "an export without --with-text", not with_text),
        ("--deidentify", deidentify, "a format other than naaccr, whose leads must name the patient", form != "naaccr"),
        ("--patient-system", patient_system, "--format fhir", form == "fhir"),
        ("--vocabulary", vocabulary, "--format omop", form == "omop"),
        ("--vocabulary-schema", vocabulary_schema, "a --vocabulary that is a URL", "://" in (vocabulary or "")),
        ("--facility", facility, "--format naaccr", form == "naaccr"),
    ):
        if given and not is_met:
            raise ConfigError(f"{option} goes only with {needs}.")
    url = registry_url(registry, config)
    key = _key(key_file) if deidentify else None
    with Progress("Exporting rows") as progress, without_report_text():
        if form == "fhir" or form == "omop" or form == "naaccr":
            from extractor.standards.export import Options, export_standard

            options = Options(with_text, key, patient_system, vocabulary, vocabulary_schema, facility)
            account = export_standard(url, output, form, options, progress)
            counts, remarks = dict(account.written) or {"rows": 0}, account.remarks()
        else:
            from extractor.analysis.export import export

            done = export(
                url, output, form, tables=table or (), query=query, with_text=with_text, key=key, progress=progress
            )
            counts, remarks = {"table" if done.tables == 1 else "tables": done.tables, "rows": done.rows}, []
    print(progress.summary(f"Exported to {output}", counts), *remarks, sep="\n")


def _key(path: Path | None) -> bytes:
    from extractor.analysis.keys import own_key_file, read_key

    if not path:
        path, is_new = own_key_file()
        if is_new:
            print(f"Made the key {path}. Keep it secret, and back it up: pseudonyms depend on it.", file=sys.stderr)
    return read_key(path)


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
