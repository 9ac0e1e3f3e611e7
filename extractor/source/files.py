"""Reports from a file, a folder or standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from extractor.errors import InputError
from extractor.source.dates import DateOrder
from extractor.source.decoding import decoded
from extractor.source.fields import unreadable
from extractor.source.json_files import read_json
from extractor.source.report import Report
from extractor.source.tables import header_delimiter, read_delimited, read_workbook

_FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "table", ".tsv": "table",
    ".xlsx": "workbook", ".xlsm": "workbook", ".txt": "text",
}  # fmt: skip
_KNOWN = ".jsonl, .json, .csv, .tsv, .xlsx or .txt"
_ZIP_MAGIC = b"PK\x03\x04"


def read_reports(path: Path, encoding: str | None = None, date_order: DateOrder | None = None) -> Iterator[Report]:
    """The reports in input order. A row that cannot be read is a Report with a `fault`."""
    if str(path) == "-":
        return _read_pipe(sys.stdin.buffer, "stdin", encoding, date_order)
    if path.is_dir():
        return _read_folder(path, encoding, date_order)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    if path.is_fifo() or path.is_char_device():
        return _read_pipe(path.open("rb"), path.name, encoding, date_order)
    return _read_file(path, Path(path.name), encoding, date_order)


def _read_folder(folder: Path, encoding: str | None, date_order: DateOrder | None) -> Iterator[Report]:
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    # Hidden files and Office's lock files are not the user's own.
    names = [name for name in names if not any(part.startswith((".", "~$")) for part in name.parts)]
    readable = [name for name in names if name.suffix.lower() in _FORMATS]
    if not readable:
        raise InputError(f"The folder {folder} has no {_KNOWN} file.")
    if len(readable) < len(names):
        print(f"Skipping {len(names) - len(readable)} file(s) in {folder} that are not {_KNOWN}.", file=sys.stderr)
    for name in readable:
        try:
            yield from _read_file(folder / name, name, encoding, date_order)
        except InputError as error:
            if _FORMATS[name.suffix.lower()] != "text":
                raise
            yield unreadable(name.with_suffix("").as_posix(), str(error))  # here a file is one row


def _read_file(path: Path, name: Path, encoding: str | None, date_order: DateOrder | None) -> Iterator[Report]:
    if name.suffix.lower() not in _FORMATS and name.suffix:
        raise InputError(f"Cannot read {name.suffix} files such as {path}. Save it as {_KNOWN}.")
    with path.open("rb") as stream:
        yield from _read(stream, name, encoding, date_order)


def _read_pipe(pipe: BinaryIO, name: str, encoding: str | None, date_order: DateOrder | None) -> Iterator[Report]:
    with tempfile.TemporaryFile() as copy:  # the readers look ahead and rewind
        shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        yield from _read(copy, Path(name), encoding, date_order)


def _read(stream: BinaryIO, path: Path, encoding: str | None, date_order: DateOrder | None) -> Iterator[Report]:
    name, kind = path.as_posix(), _FORMATS.get(path.suffix.lower())
    is_zip = stream.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC
    stream.seek(0)
    if kind == "workbook" or is_zip:
        yield from read_workbook(stream, name, date_order)
        return
    try:
        with decoded(stream, name, encoding) as text:
            if kind in (None, "text"):
                kind = _format_by_content(text, kind)
            if kind == "json":
                yield from read_json(text, name, date_order)
            elif kind == "table":
                yield from read_delimited(text, name, date_order)
            else:
                yield Report(path.with_suffix("").as_posix(), text.read())
    except UnicodeError:
        raise InputError(f"{name} is not all in one encoding, or not in the one given. Save it as UTF-8.") from None


def _format_by_content(text: TextIO, by_name: str | None) -> str:
    """For pipes, and for .txt, which is also what Excel calls its tab-separated files."""
    head = "".join(text.read(200).split())
    text.seek(0)
    if head.startswith(('{"', "[{")) or (by_name is None and head in ("", "[]")):
        return "json"
    return "table" if header_delimiter(text) else "text"
