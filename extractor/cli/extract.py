"""Commands that read files and need no database."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Generic, Literal, NamedTuple, TypeVar

import typer

from extractor.analysis.files import staged
from extractor.cli.options import (
    ColumnOption,
    DateOrderOption,
    DeviceOption,
    EditionOption,
    EncodingOption,
    InputArgument,
    ModelOption,
    OutputOption,
    SiteConfigOption,
    SiteOption,
    WorkersOption,
    chosen_model,
    column_mapping,
    open_pipeline,
)
from extractor.cli.progress import Progress
from extractor.cli.terminal import printable
from extractor.errors import ConfigError

if TYPE_CHECKING:
    from extractor.cli.options import ChosenModel
    from extractor.labelled.document import Document
    from extractor.runtime.pipeline import Pipeline
    from extractor.runtime.workers import Task
    from extractor.source.report import Report

T = TypeVar("T")

_DEVICES = (Path("/dev"), Path("/dev/fd").resolve())  # /dev/stdout may lead to a file that the shell holds open


class _Result(NamedTuple, Generic[T]):
    content: T
    reason: str | None
    needs_review: bool = False


def extract(
    source: InputArgument,
    output: OutputOption = None,
    edition: EditionOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    registry: SiteOption = None,
    config: SiteConfigOption = None,
    device: DeviceOption = "auto",
    workers: WorkersOption = None,
) -> None:
    """Reports to one JSON record a line, in input order."""
    from extractor.source.files import read_reports

    reports = read_reports(source, encoding, date_order, column_mapping(column))
    with chosen_model(model, registry, config) as chosen, _job("Extracting", output) as counted:
        _write_lines(counted(_results(_records, reports, chosen, edition, device, workers)), source, output)


def tag(
    source: InputArgument,
    output: OutputOption = None,
    form: Annotated[
        Literal["jsonl", "brat"],
        typer.Option("--format", help="BRAT writes a .txt and an .ann a report into --output."),
    ] = "jsonl",
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    model: ModelOption = None,
    registry: SiteOption = None,
    config: SiteConfigOption = None,
    device: DeviceOption = "auto",
    workers: WorkersOption = None,
) -> None:
    """The taggers' entities alone."""
    from extractor.source.files import read_reports

    reports = read_reports(source, encoding, date_order, column_mapping(column))
    with chosen_model(model, registry, config) as chosen, _job("Tagging", output) as counted:
        if form == "jsonl":
            _write_lines(counted(_results(_entity_lines, reports, chosen, None, device, workers)), source, output)
        else:
            _write_brat(counted(_results(_documents, reports, chosen, None, device, workers)), source, output)


def _results(
    task: "Task[Pipeline, T]",
    reports: Iterable["Report"],
    chosen: "ChosenModel",
    edition: int | None,
    device: str,
    workers: int | None,
) -> Iterator[T]:
    from extractor.runtime.workers import Workers

    def count() -> int:  # asked only for a large input
        from extractor.tagging.backends import worker_count

        return workers or worker_count(device)

    model, terms = chosen
    opener = partial(open_pipeline, model, edition, device, terms, threads=workers)
    with closing(Workers(opener, count)) as pool:
        yield from pool.map(task, reports)


def _records(pipeline: "Pipeline", reports: list["Report"]) -> Iterator[_Result[str]]:
    return (_Result(each.model_dump_json(), each.reason, each.needs_review) for each in pipeline.extract(reports))


def _entity_lines(pipeline: "Pipeline", reports: list["Report"]) -> Iterator[_Result[str]]:
    from extractor.tagging.formats import as_json

    for each in pipeline.tag(reports):
        row = {"report_id": each.report.report_id, "text": each.report.text, "entities": [*map(as_json, each.entities)]}
        yield _Result(
            json.dumps(row | ({"reason": each.refusal} if each.refusal else {}), ensure_ascii=False), each.refusal
        )


def _documents(pipeline: "Pipeline", reports: list["Report"]) -> Iterator[_Result["Document"]]:
    from extractor.labelled.document import Document

    for each in pipeline.tag(reports):
        yield _Result(Document(each.report.report_id, each.report.text, each.entities), each.refusal)


@contextmanager
def _job(label: str, output: Path | None) -> Iterator[Callable[[Iterable[_Result[Any]]], Iterator[Any]]]:
    """Gives a function that takes the contents out of results, and counts those for the progress and the summary."""
    codes: Counter[str | None] = Counter()
    to_review = 0

    def counted(results: Iterable[_Result[T]]) -> Iterator[T]:
        nonlocal to_review
        for result in progress.track(results):
            codes[result.reason and result.reason.partition(":")[0]] += 1
            to_review += result.needs_review
            yield result.content

    # A bar would be drawn over records that go to the same terminal.
    with Progress(f"{label} reports", shown=output is not None or not sys.stdout.isatty()) as progress:
        yield counted
    ok = codes.pop(None, 0)
    causes = ", ".join(f"{count:,} {code}" for code, count in codes.most_common())
    counts = {"ok": ok, "quarantined": codes.total()}
    remarks = {"ok": f"{to_review:,} to review" if to_review else "", "quarantined": causes}
    print(progress.summary("Reports", counts, remarks), file=sys.stderr)


def _write_lines(lines: Iterable[str], source: Path, output: Path | None) -> None:
    if output:
        _refuse_wrong_output(source, output)
    with _opened(output) as out:
        # A lone surrogate comes out as its JSON escape.
        out.writelines(f"{printable(line)}\n".encode(errors="backslashreplace") for line in lines)
        out.flush()


@contextmanager
def _opened(output: Path | None) -> Iterator[BinaryIO]:
    """A file takes its name only once it is whole, so a job that fails leaves the earlier one."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and (not output.is_file() or output.parent.resolve() in _DEVICES):
        with output.open("wb") as stream:
            yield stream
    else:
        target = output.resolve()
        with staged(target.parent) as folder, (folder / target.name).open("wb") as stream:
            yield stream


def _refuse_wrong_output(source: Path, output: Path) -> None:
    from extractor.source.kinds import FORMATS

    kind = FORMATS.get(output.suffix.lower())
    if output.exists() and source.exists():
        if output.samefile(source):
            raise ConfigError(f"{output} is the input. Name another file with --output.")
        if kind and output.resolve().is_relative_to(source.resolve()):
            raise ConfigError(f"{output} would be read as input too. Name a file outside {source} with --output.")
    if kind in ("table", "workbook", "old workbook", "parquet", "word", "hl7"):
        raise ConfigError(f"The output is JSON lines, not {output.suffix}. Name it {output.with_suffix('.jsonl')}.")


def _write_brat(documents: Iterable["Document"], source: Path, output: Path | None) -> None:
    from extractor.labelled.brat import write_brat

    if output is None or output.resolve() == source.resolve():
        raise ConfigError("BRAT is a folder of files. Name a new one with --output.")
    if any(output.glob("*.ann")):
        raise ConfigError(f"{output} has .ann files, which may hold corrections. Name a new folder with --output.")
    with staged(output) as folder:
        write_brat(documents, folder)
