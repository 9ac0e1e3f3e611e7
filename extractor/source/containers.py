"""The files inside folders, zip archives and gzip."""

import errno
import gzip
import io
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from lzma import LZMAError
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, BinaryIO, NamedTuple, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from extractor.errors import InputError
from extractor.source.decoding import detected
from extractor.source.kinds import KNOWN, kind_by_name, kind_of, without_gzip

MOST_UNPACKED_BYTES = 4 << 30  # of one file, with all that is inside it
_MOST_LAYERS = 4
_BLOCK = 1 << 20
_HAS_PASSWORD, _HAS_UTF8_NAME = 0x1, 0x800

Tell = Callable[[str], None]


class File(NamedTuple):
    name: PurePath  # within the input
    stream: BinaryIO
    kind: str | None
    is_one_of_many: bool


@dataclass
class _Unpacked:
    name: str
    size: int = 0


def names_in(folder: Path, tell: Tell) -> list[PurePath]:
    """Of the readable files below it, in order."""
    return _readable(_names_below(folder, Path(), {folder.resolve()}), str(folder), tell)


def unpacked(stream: BinaryIO, name: PurePath, tell: Tell, *, in_folder: bool) -> Iterator[File]:
    """The file itself, or those packed in it. Each is open until the next is asked for."""
    return _files(File(name, stream, kind_of(stream, name), in_folder), _Unpacked(name.as_posix()), 0, tell)


def _files(file: File, total: _Unpacked, layers: int, tell: Tell) -> Iterator[File]:
    if file.kind not in ("zip", "gzip"):
        yield file
        return
    if layers == _MOST_LAYERS:
        raise InputError(f"{total.name} has archives more than {_MOST_LAYERS} deep. Unpack it first.")
    members = (
        _members(file, tell) if file.kind == "zip" else [(without_gzip(file.name), partial(gzip.open, file.stream))]
    )
    for name, opener in members:
        with tempfile.TemporaryFile() as copy:  # the readers look ahead and rewind
            with _named_faults(file), cast("AbstractContextManager[IO[bytes]]", opener()) as packed:
                while block := packed.read(_BLOCK):
                    total.size += copy.write(block)
                    if total.size > MOST_UNPACKED_BYTES:
                        limit = f"{MOST_UNPACKED_BYTES / (1 << 30):g} GB"
                        raise InputError(f"{total.name} unpacks to more than {limit}. Unpack it first, or split it.")
            copy.seek(0)
            inner = File(name, copy, kind_of(copy, name), file.is_one_of_many or file.kind == "zip")
            yield from _files(inner, total, layers + 1, tell)


def _members(file: File, tell: Tell) -> list[tuple[PurePath, Callable[[], object]]]:
    """A zip is a folder, and inside another its name is part of its files' names."""
    with _named_faults(file):
        archive = ZipFile(file.stream)
    parts = [part for part in archive.infolist() if not part.is_dir()]
    if any(part.flag_bits & _HAS_PASSWORD for part in parts):
        raise InputError(f"{file.name.as_posix()} has a password. Unpack it first.")
    folder = file.name.with_suffix("") if file.is_one_of_many else PurePosixPath()
    by_name: dict[PurePath, list[ZipInfo]] = {}
    for name, part in zip(_member_names(parts, file), parts, strict=True):
        if not any(map(_is_hidden, name.parts)):
            by_name.setdefault(name, []).append(part)
    if not (names := _readable(by_name, file.name.as_posix(), tell)) and not file.is_one_of_many:
        raise InputError(f"{file.name.as_posix()} has no {KNOWN} file.")
    return [(folder / name, partial(archive.open, part)) for name in names for part in by_name[name]]


def _member_names(parts: list[ZipInfo], file: File) -> Iterator[PurePath]:
    """Windows writes names in the local encoding, which zipfile reads as code page 437."""
    raw = {part: part.filename.encode("cp437") for part in parts if not part.flag_bits & _HAS_UTF8_NAME}
    together = b"\n".join(raw.values())
    encoding = "ascii" if together.isascii() else detected(io.BytesIO(together), f"The names in {file.name}")
    for part in parts:
        name = raw[part].decode(encoding, "replace") if part in raw else part.filename
        yield PurePosixPath(*(step for step in name.replace("\\", "/").split("/") if step != ".."))


@contextmanager
def _named_faults(file: File) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, OSError, EOFError, zlib.error, LZMAError, UnicodeError) as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):  # the disk's fault; EINVAL is a wrong offset
            raise
        raise InputError(f"{file.name.as_posix()} is cut short or damaged, or is not a {file.kind} file.") from None
    except NotImplementedError:
        raise InputError(f"{file.name.as_posix()} is packed by an unusual method. Unpack it first.") from None


def _readable(names: Iterable[PurePath], where: str, tell: Tell) -> list[PurePath]:
    in_order = sorted(names, key=lambda name: name.parts)
    if skipped := Counter(
        without_gzip(name).suffix.lower() or "no suffix" for name in in_order if not kind_by_name(name)
    ):
        kinds = ", ".join(suffix for suffix, _ in skipped.most_common(5))
        tell(f"Skipping {skipped.total()} file(s) in {where} ({kinds}) that are not {KNOWN}.")
    return [name for name in in_order if kind_by_name(name)]


def _is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files and the Finder's own are not the user's."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _names_below(folder: Path, name: Path, visited: set[Path]) -> Iterator[Path]:
    """Unlike rglob, this follows links to folders, and raises for a folder that it may not read."""
    for entry in list(os.scandir(folder / name)):
        if _is_hidden(entry.name):
            continue
        if not entry.is_dir():
            yield name / entry.name
        elif (target := Path(entry).resolve()) not in visited:
            visited.add(target)
            yield from _names_below(folder, name / entry.name, visited)
