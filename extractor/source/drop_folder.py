"""A folder that other systems drop files into: which files are new and whole, and what they hold. It is only read."""

import hashlib
import json
import os
import pickle
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from extractor.errors import ConfigError, CtregError, without_report_text
from extractor.source.addenda import with_addendum
from extractor.source.assembly import assemble
from extractor.source.columns import Columns
from extractor.source.containers import names_in
from extractor.source.fields import FIELDS, storable, to_report
from extractor.source.files import fhir_entries, read_in_folder
from extractor.source.formats.fhir import patient_cells
from extractor.source.formats.fhir_resources import Resources, text_at
from extractor.source.formats.messages import NO_RESULT, NOT_INCLUDED
from extractor.source.report import Report
from extractor.source.rows import Options
from extractor.source.settings import SourceSettings

_STALLED_SECONDS = 600  # until then, a file that is empty or broken off may have a writer who has only paused
_SPOOLED_IN_MEMORY = 1 << 20
_DUPLICATE = "duplicate_id: different texts in one file have this report_id, and no updated_at tells the latest"


class Seen(NamedTuple):
    """A file as it was when it was read."""

    name: str
    read_as: str  # its name before it was moved within the folder, since that may be a report's id
    size: int
    modified_ns: int
    digest: str = ""
    mapping: str | None = None  # None for one that is to be read again, whether or not it changes

    @property
    def stamp(self) -> tuple[int, int]:
        return self.size, self.modified_ns


class Version(NamedTuple):
    report: Report
    file: str
    written_at: datetime


def folder_of(settings: SourceSettings) -> Path | None:
    """None where the source is a database."""
    return Path(settings.url).expanduser().absolute() if settings.url and "://" not in settings.url else None


def check_folder(folder: Path) -> None:
    if not os.path.isdir(folder):  # not named, since it may be a mistyped URL with a password
        raise ConfigError(
            "The source is not a folder, and not a URL like postgresql://user@host/database or sqlite:///reports.db."
        )


def mapping_of(settings: SourceSettings) -> str:
    reading = {"columns", "statuses", "markup", "date_order", "m_is_female", "encoding"}
    return hashlib.sha256(json.dumps(settings.model_dump(include=reading), sort_keys=True).encode()).hexdigest()[:16]


def standing(held: Version | None, new: Version) -> Version:
    """What a report is once another version has arrived. Files arrive in any order, and may be sent twice."""
    if held is None:
        return new
    is_later = (new.report.updated_at, new.written_at) >= (held.report.updated_at, held.written_at)
    earlier, later = (held, new) if is_later else (new, held)
    statuses = earlier.report.report_status, later.report.report_status
    if statuses == ("final", "preliminary"):
        return earlier
    if statuses[1] == "addendum":
        whole = with_addendum(earlier.report, later.report)
        fault = later.report.fault or whole.fault
        return later._replace(report=replace(whole, updated_at=later.report.updated_at, fault=fault))
    return later


class DropFolder:
    def __init__(self, folder: Path, settings: SourceSettings) -> None:
        check_folder(folder)
        self._folder, self._settings, self._mapping = folder, settings, mapping_of(settings)
        own_words = {str(word).strip().lower(): status for status, words in settings.statuses.items() for word in words}
        self._options = Options(
            Columns(settings.columns), settings.encoding, settings.date_order, own_words, settings.m_is_female
        )
        self._paths = {storable(name.as_posix()): name for name in names_in(folder, self._options.tell)}
        present = filter(None, map(self._now, self._paths))
        self.files = {file.name: file for file in sorted(present, key=lambda file: file.modified_ns)}
        self._resources = Resources(fhir_entries(folder, map(self._paths.__getitem__, self.files), settings.encoding))

    def close(self) -> None:
        self._resources.close()

    def deliveries(self, known: Mapping[str, Seen]) -> Iterator[tuple[Seen, Iterator[Version] | None]]:
        """Each new or changed file, the oldest first, with its reports. One that has only been moved has None."""
        gone = {_likeness(file): file for file in known.values() if file.name not in self.files}
        has_settled = time.time() - self._settings.settle_seconds
        for file in self.files.values():
            before = known.get(file.name)
            if before and before.stamp == file.stamp and before.mapping == self._mapping:
                continue
            # All recent files share one pause, even where their times are of a clock that is ahead.
            if file.modified_ns / 1e9 > has_settled:
                time.sleep(max(0, has_settled + 2 * self._settings.settle_seconds - time.time()))
            with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:  # nothing of it counts until it has proved whole
                file = file._replace(read_as=(before or file).read_as, digest=self._digest(file))
                if not before and (moved := gone.pop(_likeness(file), None)):
                    file = file._replace(read_as=moved.read_as)
                    if moved.mapping == self._mapping:
                        yield file._replace(mapping=self._mapping), None
                        continue
                if read := self._read(file, spool):
                    yield read, _unspooled(spool)

    def patients(self, file: Seen) -> Iterator[tuple[str, Report]]:
        """Its FHIR Patients, each with the reference that names it. They are sent once, and not with each report."""
        for entry in fhir_entries(self._folder, [self._paths[file.name]], self._settings.encoding):
            if entry.resource and entry.resource["resourceType"] == "Patient" and text_at(entry.resource, "id"):
                cells = self._options.columns.without_unread(patient_cells(entry.resource))
                yield storable(f"Patient/{text_at(entry.resource, 'id')}"), to_report(cells, "")

    def _read(self, file: Seen, spool: IO[bytes]) -> Seen | None:
        """None if it is still being written."""
        written_at = datetime.fromtimestamp(file.modified_ns / 1e9, UTC).replace(tzinfo=None)
        last_fault, is_done = "", True
        for report in self._reports(file):
            last_fault = report.fault or ""
            # Its text may come in another file, and a file's permissions may be mended.
            is_done &= last_fault != NOT_INCLUDED and not last_fault.startswith("bad_file")
            if report.report_status == "addendum" and last_fault.startswith("bad_row"):
                # Joined to its report, it would take that along when the file is mended and its broken rows go.
                report = replace(report, report_id=f"{file.read_as}:{report.report_id}", accession=None)
            if report.fault != NO_RESULT:
                pickle.dump(Version(self._as_stored(report, written_at), file.read_as, written_at), spool)
        now = self._now(file.name)
        is_broken_off = last_fault.startswith(("bad_file", "bad_row")) or not file.size
        if not now or now.stamp != file.stamp:
            self._options.tell(f"{file.name} is still being written or moved, and waits for the next run.")
        elif is_broken_off and abs(time.time() - file.modified_ns / 1e9) < _STALLED_SECONDS:
            self._options.tell(
                f"{file.name} may still be being written, and waits until it is whole or "
                f"{_STALLED_SECONDS // 60} minutes old ({last_fault or 'it is empty'})."
            )
        else:
            return file._replace(mapping=self._mapping if is_done else None)
        return None

    def _reports(self, file: Seen) -> Iterator[Report]:
        """A file that cannot be read must not keep every later night's files out."""
        try:
            path = self._folder / self._paths[file.name]
            with without_report_text():
                reports = read_in_folder(path, PurePath(file.read_as), self._options, self._resources)
                yield from _with_duplicates_marked(reports)
        except (CtregError, OSError) as error:
            yield Report(file.read_as, "", fault=storable(f"bad_file: {error}"))

    def _as_stored(self, report: Report, written_at: datetime) -> Report:
        """As a row of a database would be, with the site's status words and markup."""
        row = {field: getattr(report, field) for field in FIELDS} | {"updated_at": report.updated_at or written_at}
        stored = assemble(storable(report.report_id), [row], self._settings)
        return replace(stored, fault=report.fault or stored.fault, checksum=None)

    def _now(self, name: str) -> Seen | None:
        try:
            status = (self._folder / self._paths[name]).stat()
        except FileNotFoundError:
            return None
        return Seen(name, name, status.st_size, status.st_mtime_ns)

    def _digest(self, file: Seen) -> str:
        try:
            with (self._folder / self._paths[file.name]).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:  # which reading it will report
            return ""


def _with_duplicates_marked(reports: Iterator[Report]) -> Iterator[Report]:
    """In one file, two texts with the same id and status and no time may as well be two parts or two reports."""
    texts: dict[int, int | None] = {}  # hashes, so as to hold little; None once they have differed
    for report in reports:
        key = hash((report.report_id, report.report_status))
        if report.updated_at or texts.setdefault(key, hash(report.text)) == hash(report.text):
            yield report
        else:
            texts[key] = None
            yield replace(report, fault=_DUPLICATE)


def _likeness(file: Seen) -> tuple[str, int, str]:
    return PurePath(file.name).name, file.modified_ns, file.digest


def _unspooled(spool: IO[bytes]) -> Iterator[Version]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
