from pathlib import Path

import pytest

from extractor.analysis.dictionary import as_markdown, read_dictionary
from extractor.analysis.snapshot import snapshot

PAGE = Path(__file__).parents[2] / "docs" / "data-dictionary.md"


@pytest.fixture(scope="module")
def tables(cohort):
    with snapshot(cohort.registry_url) as connection:
        return read_dictionary(connection)


def test_every_table_and_column_has_a_comment(tables):
    bare = [name for name, table in tables.items() if not table.meaning]
    bare += [
        f"{name}.{column.name}" for name, table in tables.items() for column in table.columns if not column.meaning
    ]
    assert "patients" in tables
    assert bare == [], "add a COMMENT to the migration"


def test_the_page_is_current(tables):
    advice = "run: python -m extractor.analysis.dictionary > docs/data-dictionary.md"
    assert PAGE.read_text(encoding="utf-8").splitlines() == as_markdown(tables).splitlines(), advice
