"""The kind of source that a site's settings name."""

from extractor.databases import parse_url
from extractor.loading.folder_source import FolderSource
from extractor.loading.settings import Settings
from extractor.source.database import SourceDatabase
from extractor.source.drop_folder import check_folder, folder_of
from extractor.source.interface import Source


def open_source(settings: Settings) -> Source:
    if folder := folder_of(settings.source):
        return FolderSource(folder, settings.source, settings.registry.url)
    return SourceDatabase(settings.source)


def check_address(settings: Settings) -> None:
    if folder := folder_of(settings.source):
        check_folder(folder)
    else:
        parse_url(settings.source.url, "source")
