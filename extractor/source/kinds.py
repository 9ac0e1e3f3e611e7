"""What kind of file a name or a first few bytes tell of."""

from pathlib import PurePath
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from extractor.errors import InputError

FORMATS = {
    ".jsonl": "json", ".ndjson": "json", ".json": "json", ".csv": "table", ".tsv": "table",
    ".xlsx": "workbook", ".xlsm": "workbook", ".xls": "old workbook", ".parquet": "parquet", ".pq": "parquet",
    ".txt": "text", ".docx": "word", ".hl7": "hl7", ".oru": "hl7", ".zip": "zip", ".gz": "gzip",
}  # fmt: skip
KNOWN = ".hl7, .jsonl, .json, .csv, .tsv, .xlsx, .xls, .parquet, .docx or .txt"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"

_BY_MAGIC = {OLD_OFFICE: "workbook", b"PAR1": "parquet", b"\x1f\x8b": "gzip", b"PK\x05\x06": "zip"}
_BY_PART = {"xl/workbook.xml": "workbook", "word/document.xml": "word"}


def without_gzip(name: PurePath) -> PurePath:
    return name.with_suffix("") if name.suffix.lower() == ".gz" else name


def kind_by_name(name: PurePath) -> str | None:
    """Of `a.csv.gz`, a table."""
    return FORMATS.get(without_gzip(name).suffix.lower() or name.suffix.lower())


def kind_of(stream: BinaryIO, name: PurePath) -> str | None:
    """What is in a file counts for more than its name. None where neither tells."""
    opening, named = stream.read(4), FORMATS.get(name.suffix.lower())
    try:
        if opening == b"%PDF":
            raise InputError(f"{name.as_posix()} is a PDF. Save its text as .txt.")
        if opening == b"PK\x03\x04" and named not in ("workbook", "word"):
            parts = ZipFile(stream).namelist()
            return next((kind for part, kind in _BY_PART.items() if part in parts), "zip")
        return next((kind for magic, kind in _BY_MAGIC.items() if opening.startswith(magic)), named)
    except (BadZipFile, NotImplementedError, UnicodeError):  # which unpacking it will report
        return "zip"
    finally:
        stream.seek(0)
