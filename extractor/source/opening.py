"""The kind of source that a site's settings name."""

from extractor.source.database import SourceDatabase
from extractor.source.interface import Source
from extractor.source.settings import SourceSettings


def open_source(settings: SourceSettings) -> Source:
    return SourceDatabase(settings)
