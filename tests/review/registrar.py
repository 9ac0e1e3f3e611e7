"""A registrar for tests of reviewing, and reports to review."""

from collections.abc import Iterator
from contextlib import contextmanager

from extractor.registry.connection import open_registry
from extractor.review.desk import Desk, Pipelines
from tests.site import Site

CANCER = (
    "CT chest. There is a 42 mm mass in the right upper lobe, consistent with lung cancer. "
    "An enlarged subcarinal lymph node measures 14 mm. The fifth rib looks odd. No pleural effusion."
)
UNSTAGED = "CT chest. There is a 25 mm mass in the left lower lobe. Enlarged left hilar lymph nodes measure 15 mm."
PIPELINES = Pipelines()
TOKEN = "the-token"


def span_of(words: str, text: str = CANCER) -> tuple[int, int]:
    return text.index(words), text.index(words) + len(words)


class Registrar(Desk):
    """Takes each step on what the registry holds at that moment."""

    def edit(self, report_id: str, part: str, changes: dict | None, at: int | None = 0) -> None:
        case = self.open(report_id)
        seen = None if at is None else case.sheet.rows(part)[at].model_dump(mode="json")
        self.edit_row(report_id, case.standing.text_hash, part, seen, changes)

    def mark(self, report_id: str, words: str, tag: str | None, code: str | None = None) -> None:
        case = self.open(report_id)
        self.tag(report_id, case.standing.text_hash, case.tagging.find(words), tag, code)

    def sign(self, report_id: str) -> None:
        self.accept(report_id, self.open(report_id).version)

    def take_back(self, report_id: str) -> None:
        self.undo(report_id, self.open(report_id).last_step.review_id)


@contextmanager
def registrar(site: Site, name: str) -> Iterator[Registrar]:
    with open_registry(site.registry_url) as registry:
        yield Registrar(registry, PIPELINES, name)


def stage_of(site: Site, report_id: str = "r1") -> str | None:
    rows = site.rows(f"SELECT t, n, m, stage_group FROM registry.staging WHERE report_id = '{report_id}'")
    return " ".join(rows[0]) if rows else None
