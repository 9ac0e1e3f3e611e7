"""A drop folder as a source: its new files go to the registry's inbox, which jobs then list and fetch from."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from os.path import normpath
from pathlib import Path

from sqlalchemy import Connection

from extractor.registry import inbox
from extractor.registry.connection import connect_registry, open_registry, wait_for_turn
from extractor.source.drop_folder import DropFolder, Seen, Version, mapping_of
from extractor.source.fields import FIELDS
from extractor.source.interface import Wanted
from extractor.source.listing import Page
from extractor.source.report import Report
from extractor.source.settings import SourceSettings

_REPORTS_AT_ONCE = 500


class FolderSource:
    """A Source. Only `listing` touches the folder."""

    fields = FIELDS

    def __init__(self, folder: Path, settings: SourceSettings, registry_url: str | None) -> None:
        self.settings = settings.model_copy(update={"keep_deleted": True})
        self.identity = self.first_identity = f"the folder {normpath(folder)}"
        self.mapping = mapping_of(settings)
        self._folder, self._registry_url = folder, registry_url

    def close(self) -> None:
        """It holds nothing open."""

    def utc_offset(self) -> timedelta:
        """Files' times are listed in UTC, and so are reports' own where they name a zone."""
        return timedelta()

    def listing(self, *, with_exams: bool) -> Iterator[Page]:
        with open_registry(self._registry_url) as registry:
            with registry.begin():
                wait_for_turn(registry, "inbox")  # a run and a backfill may start together
            with closing(DropFolder(self._folder, self.settings)) as folder:
                _take_in(registry, folder)
            with registry.begin():
                yield from inbox.pages(registry)

    def fetch(self, wanted: Sequence[Wanted]) -> list[Report]:
        with connect_registry(self._registry_url) as registry:
            found = inbox.read_versions(registry, [item.report_id for item in wanted])
        return [found[item.report_id].report for item in wanted if item.report_id in found]


def _take_in(registry: Connection, folder: DropFolder) -> None:
    """A file counts as read only with the commit that has its last report, so a job may be killed at any point."""
    known = inbox.known_files(registry)
    versions: list[Version] = []
    files: list[Seen] = []

    def write() -> None:
        inbox.put_versions(registry, versions)
        inbox.put_files(registry, files)
        registry.commit()
        versions.clear()
        files.clear()

    for file, delivered in folder.deliveries(known):
        if delivered is not None:
            inbox.forget_broken_rows(registry, file.read_as)
            inbox.put_patients(registry, folder.patients(file))
        for version in delivered or ():
            versions.append(version)
            if len(versions) == _REPORTS_AT_ONCE:
                write()
        files.append(file)
    inbox.forget_files(registry, known.keys() - folder.files.keys())
    write()
    inbox.forget_absent_broken_files(registry)
    inbox.name_patients(registry)
    registry.commit()
