import pytest

from extractor.source.files import read_reports
from extractor.source.report import Report


@pytest.fixture
def read(tmp_path):
    def read(name: str, content: str | bytes, **options) -> list[Report]:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_reports(tmp_path / name, **options))

    return read
