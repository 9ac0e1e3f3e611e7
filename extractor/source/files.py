"""Reports from a file, a folder or standard input."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO, TextIO, TypeVar

from extractor.errors import InputError
from extractor.source.columns import Columns
from extractor.source.containers import File, names_in, unpacked
from extractor.source.dates import DateOrder
from extractor.source.decoding import decoded
from extractor.source.formats.delimited import is_table, read_delimited
from extractor.source.formats.fhir import read_fhir
from extractor.source.formats.fhir_resources import Entry, Resources, entries, is_fhir
from extractor.source.formats.hl7 import read_hl7
from extractor.source.formats.hl7_messages import is_hl7
from extractor.source.formats.json_files import read_json
from extractor.source.kinds import KNOWN, kind_by_name, without_gzip
from extractor.source.report import Report
from extractor.source.rows import Options, Row, row_report, to_reports

Stream = TypeVar("Stream", bound=IO[Any])

_ONE_REPORT = ("text", "word")


def read_reports(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    date_order: DateOrder | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Report]:
    """The reports of a file, a folder or `-` (standard input), lazily and in order.

    `columns` leads from a field to the column that holds it. A row that cannot be read is a Report with a `fault`;
    a file that cannot be read raises InputError.
    """
    path, options = Path(path), Options(Columns(columns), encoding, date_order)
    if str(path) == "-":
        return _read_pipe(sys.stdin.buffer, "stdin", options)
    if path.is_dir():
        return _read_folder(path, options)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_fifo() or path.is_char_device():
        return _read_pipe(path.open("rb"), path.name, options)
    return _read_alone(path, PurePath(path.name), options)


def read_in_folder(path: Path, name: PurePath, options: Options, resources: Resources) -> Iterator[Report]:
    """`resources` are the folder's, for the references of FHIR reports."""
    with path.open("rb") as stream:
        for file in unpacked(stream, name, options.tell, in_folder=True):
            yield from _read_one(file, options, resources)


def fhir_entries(folder: Path, names: Iterable[PurePath], encoding: str | None) -> Iterator[Entry]:
    """A file that cannot be read is passed over. Its fault is told where it is read for its reports."""
    for name in names:
        if kind_by_name(name) in ("json", "zip", "gzip"):
            with suppress(InputError, OSError), (folder / name).open("rb") as stream:
                yield from _entries_in(stream, name, encoding)


def _entries_in(stream: BinaryIO, name: PurePath, encoding: str | None) -> Iterator[Entry]:
    for file in unpacked(stream, name, lambda _: None, in_folder=True):
        if file.kind in ("json", None):
            with suppress(InputError, UnicodeError), decoded(file.stream, "", encoding) as text:
                if is_fhir(text, ""):
                    yield from (entry._replace(document=0) for entry in entries(text, ""))


def _read_folder(folder: Path, options: Options) -> Iterator[Report]:
    if not (names := names_in(folder, options.tell)):
        raise InputError(f"The folder {folder} has no {KNOWN} file.")
    with closing(Resources(fhir_entries(folder, names, options.encoding))) as resources:
        for name in names:
            yield from _or_a_fault(read_in_folder(folder / name, name, options, resources), name)


def _or_a_fault(reports: Iterator[Report], name: PurePath) -> Iterator[Report]:
    """Among many files, one that holds a single report is as a row is in a table."""
    has_rows = False
    try:
        for report in reports:
            has_rows = True
            yield report
    except (InputError, OSError) as error:
        if has_rows or kind_by_name(name) not in _ONE_REPORT:
            raise
        yield Report(_id_of(name), "", fault=f"bad_row: {error}")


def _read_pipe(pipe: BinaryIO, name: str, options: Options) -> Iterator[Report]:
    with tempfile.TemporaryFile() as copy:  # the readers look ahead and rewind
        shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        yield from _read_stream(copy, PurePath(name), options)


def _read_alone(path: Path, name: PurePath, options: Options) -> Iterator[Report]:
    with path.open("rb") as stream:
        # Interface engines give their files any suffix, such as a serial number.
        if name.suffix and not kind_by_name(name) and not is_hl7(stream, after_a_title=False):
            raise InputError(f"Cannot read {without_gzip(name).suffix} files such as {path}. Save it as {KNOWN}.")
        yield from _read_stream(stream, name, options)


def _read_stream(stream: BinaryIO, name: PurePath, options: Options) -> Iterator[Report]:
    def of_its_archive() -> Iterator[Entry]:
        stream.seek(0)  # zipfile finds its own place again
        yield from _entries_in(stream, name, options.encoding)

    with closing(Resources(of_its_archive())) as resources:
        for file in unpacked(stream, name, options.tell, in_folder=False):
            yield from _read_one(file, options, resources if file.is_one_of_many else None)


def _read_one(file: File, options: Options, resources: Resources | None) -> Iterator[Report]:
    reports = _read(file, options, resources)
    return _or_a_fault(reports, file.name) if file.is_one_of_many else reports


def _read(file: File, options: Options, resources: Resources | None) -> Iterator[Report]:
    name, stream = file.name.as_posix(), file.stream
    # These three are slow to import.
    if file.kind == "workbook":
        from extractor.source.formats.workbooks import read_workbook

        yield from _reports(read_workbook, stream, name, options)
    elif file.kind == "parquet":
        from extractor.source.formats.parquet import read_parquet

        yield from _reports(read_parquet, stream, name, options)
    elif file.kind == "word":
        from extractor.source.formats.word import word_text

        yield Report(_id_of(file.name), word_text(stream, name))
    else:
        try:
            if is_hl7(stream, after_a_title=file.kind in (None, "text", "hl7")):
                yield from (row_report(row, options.date_order) for row in read_hl7(stream, name, options))
                return
            with decoded(stream, name, options.encoding) as text:
                yield from _read_text(text, file, options, resources)
        except UnicodeError:
            raise InputError(f"{name} is not all in one encoding, or not in the one given. Save it as UTF-8.") from None


def _read_text(text: TextIO, file: File, options: Options, resources: Resources | None) -> Iterator[Report]:
    kind, name = file.kind, file.name.as_posix()
    head = "".join(text.read(200).split())
    text.seek(0)
    if kind == "hl7":
        if not head:  # an hour in which nothing was sent
            return
        raise InputError(f"{name} has no HL7 v2 message. Each begins with MSH and its delimiters, as in MSH|^~\\&|.")
    if kind == "old workbook" and head.startswith("<"):  # what many systems export under that suffix, or else a table
        raise InputError(f"{name} is a web page or XML, and no workbook. Open it in Excel, and save it as .xlsx.")
    if kind in (None, "text"):  # a pipe, or .txt, which is also what Excel calls its tab-separated files
        if head.startswith(('{"', "[{")) or (kind is None and head in ("", "[]")):
            kind = "json"
        elif not is_table(text, options.columns):
            yield Report(_id_of(file.name), text.read())
            return
    if kind == "json" and is_fhir(text, name):
        yield from (row_report(row, options.date_order) for row in read_fhir(text, name, options, resources))
    else:
        yield from _reports(read_json if kind == "json" else read_delimited, text, name, options)


def _reports(
    reader: Callable[[Stream, str, Options], Iterator[Row]], stream: Stream, name: str, options: Options
) -> Iterator[Report]:
    def rows_from_the_top() -> Iterator[Row]:
        stream.seek(0)
        rows = reader(stream, name, options)
        return map(_with_m_as_female, rows) if options.m_is_female else rows

    return to_reports(rows_from_the_top, name, options)


def _with_m_as_female(row: Row) -> Row:
    is_m = str(row.cells.get("sex")).strip().upper() == "M"
    return row._replace(cells=row.cells | {"sex": "female"}) if is_m else row


def _id_of(name: PurePath) -> str:
    return without_gzip(name).with_suffix("").as_posix()
