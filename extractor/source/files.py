"""Reports from a file, a folder or standard input."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO, TypeVar

from extractor.errors import InputError
from extractor.source.columns import Columns
from extractor.source.dates import DateOrder
from extractor.source.decoding import decoded
from extractor.source.formats.delimited import is_table, read_delimited
from extractor.source.formats.json_files import read_json
from extractor.source.report import Report
from extractor.source.rows import Options, Row, to_reports

Stream = TypeVar("Stream", bound=IO[Any])

FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "table", ".tsv": "table",
    ".xlsx": "workbook", ".xlsm": "workbook", ".parquet": "parquet", ".pq": "parquet", ".txt": "text",
}  # fmt: skip
_KNOWN = ".jsonl, .json, .csv, .tsv, .xlsx, .parquet or .txt"
_BY_MAGIC = {b"PK\x03\x04": "workbook", b"PAR1": "parquet"}
_UNREADABLE_BY_MAGIC = {
    b"\xd0\xcf\x11\xe0": "is an old Office file, or has a password. Save it as .xlsx with no password.",
    b"%PDF": "is a PDF. Save its text as .txt.",
    b"\x1f\x8b": "is compressed. Unpack it, or pipe it: gzip -dc FILE | ctreg extract -",
}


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
    return _read_file(path, Path(path.name), options)


def _read_folder(folder: Path, options: Options) -> Iterator[Report]:
    names = sorted(_names_below(folder, Path(), {folder.resolve()}), key=lambda name: name.parts)
    readable = [name for name in names if name.suffix.lower() in FORMATS]
    if not readable:
        raise InputError(f"The folder {folder} has no {_KNOWN} file.")
    if skipped := Counter(name.suffix.lower() or "no suffix" for name in names if name.suffix.lower() not in FORMATS):
        kinds = ", ".join(suffix for suffix, _ in skipped.most_common(5))
        options.tell(f"Skipping {skipped.total()} file(s) in {folder} ({kinds}) that are not {_KNOWN}.")
    for name in readable:
        has_rows = False
        try:
            for report in _read_file(folder / name, name, options):
                has_rows = True
                yield report
        except (InputError, OSError) as error:
            if has_rows or FORMATS[name.suffix.lower()] != "text":
                raise
            yield Report(name.with_suffix("").as_posix(), "", fault=f"bad_row: {error}")  # here a file is one row


def _names_below(folder: Path, name: Path, visited: set[Path]) -> Iterator[Path]:
    """Unlike rglob, this follows links to folders, and raises for a folder that it may not read."""
    for entry in list(os.scandir(folder / name)):
        if entry.name.startswith((".", "~$")):  # hidden files and Office's lock files are not the user's own
            continue
        if not entry.is_dir():
            yield name / entry.name
        elif (target := Path(entry).resolve()) not in visited:
            visited.add(target)
            yield from _names_below(folder, name / entry.name, visited)


def _read_file(path: Path, name: Path, options: Options) -> Iterator[Report]:
    if name.suffix.lower() not in FORMATS and name.suffix:
        raise InputError(f"Cannot read {name.suffix} files such as {path}. Save it as {_KNOWN}.")
    with path.open("rb") as stream:
        yield from _read(stream, name, options)


def _read_pipe(pipe: BinaryIO, name: str, options: Options) -> Iterator[Report]:
    with tempfile.TemporaryFile() as copy:  # the readers look ahead and rewind
        shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        yield from _read(copy, Path(name), options)


def _read(stream: BinaryIO, path: Path, options: Options) -> Iterator[Report]:
    name, opening = path.as_posix(), stream.read(4)
    stream.seek(0)
    for magic, advice in _UNREADABLE_BY_MAGIC.items():
        if opening.startswith(magic):
            raise InputError(f"{name} {advice}")
    kind = _BY_MAGIC.get(opening) or FORMATS.get(path.suffix.lower())
    # These two are slow to import.
    if kind == "workbook":
        from extractor.source.formats.workbooks import read_workbook

        yield from _reports(read_workbook, stream, name, options)
    elif kind == "parquet":
        from extractor.source.formats.parquet import read_parquet

        yield from _reports(read_parquet, stream, name, options)
    else:
        try:
            with decoded(stream, name, options.encoding) as text:
                yield from _read_text(text, kind, path, options)
        except UnicodeError:
            raise InputError(f"{name} is not all in one encoding, or not in the one given. Save it as UTF-8.") from None


def _read_text(text: TextIO, kind: str | None, path: Path, options: Options) -> Iterator[Report]:
    if kind in (None, "text"):  # a pipe, or .txt, which is also what Excel calls its tab-separated files
        head = "".join(text.read(200).split())
        text.seek(0)
        if head.startswith(('{"', "[{")) or (kind is None and head in ("", "[]")):
            kind = "json"
        elif is_table(text, options.columns):
            kind = "table"
        else:
            yield Report(path.with_suffix("").as_posix(), text.read())
            return
    yield from _reports(read_json if kind == "json" else read_delimited, text, path.as_posix(), options)


def _reports(
    reader: Callable[[Stream, str, Options], Iterator[Row]], stream: Stream, name: str, options: Options
) -> Iterator[Report]:
    def rows_from_the_top() -> Iterator[Row]:
        stream.seek(0)
        return reader(stream, name, options)

    return to_reports(rows_from_the_top, name, options)
