"""Commands that read files and need no database."""

import json
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

import typer

from extractor.cli.options import (
    DateOrderOption,
    DeviceOption,
    EditionOption,
    EncodingOption,
    InputArgument,
    ModelOption,
    OutputOption,
    open_pipeline,
)
from extractor.errors import ConfigError


def extract(
    source: InputArgument,
    output: OutputOption = None,
    edition: EditionOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Reports to one JSON record a line, in input order."""
    from extractor.source.files import read_reports
    from extractor.tagging.backends import worker_count
    from extractor.workers import record_lines

    reports = read_reports(source, encoding, date_order)
    lines = record_lines(partial(open_pipeline, model, edition, device), reports, worker_count(device))
    _write_lines(lines, source, output)


def tag(
    source: InputArgument,
    output: OutputOption = None,
    form: Annotated[
        Literal["jsonl", "brat"],
        typer.Option("--format", help="BRAT writes a .txt and an .ann a report into --output."),
    ] = "jsonl",
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    device: DeviceOption = "auto",
) -> None:
    """The taggers' entities alone."""
    from extractor.source.files import read_reports
    from extractor.tagging.formats import as_brat, as_json

    readings = open_pipeline(model, None, device).tag(read_reports(source, encoding, date_order))
    if form == "jsonl":
        rows = (
            {"report_id": each.report.report_id, "text": each.report.text}
            | {"entities": [as_json(entity) for entity in each.entities]}
            | ({"reason": each.refusal} if each.refusal else {})
            for each in readings
        )
        _write_lines((json.dumps(row, ensure_ascii=False) for row in rows), source, output)
        return
    if output is None or output.resolve() == source.resolve():
        raise ConfigError("BRAT is a folder of files. Name a new one with --output.")
    output.mkdir(parents=True, exist_ok=True)
    names: dict[str, int] = {}
    for each in readings:
        name = quote(each.report.report_id, safe="")  # an id is no path
        names[name] = names.get(name, 0) + 1
        name += f"+{names[name]}" if names[name] > 1 else ""
        for suffix, content in ((".txt", each.report.text), (".ann", as_brat(each.report.text, each.entities))):
            (output / f"{name}{suffix}").write_bytes(content.encode(errors="replace"))


def _write_lines(lines: Iterable[str], source: Path, output: Path | None) -> None:
    if output and output.exists() and source.exists() and output.samefile(source):
        raise ConfigError(f"{output} is the input. Name another file with --output.")
    lines = iter(lines)
    first = list(islice(lines, 1))  # an unreadable input fails here, before an earlier output is emptied
    with output.open("wb") if output else nullcontext(sys.stdout.buffer) as out:
        # A lone surrogate comes out as its JSON escape.
        out.writelines(f"{line}\n".encode(errors="backslashreplace") for line in chain(first, lines))
