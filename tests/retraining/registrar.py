"""A registrar for tests: the commands, and reports with a site's own word for a pericardial effusion."""

from collections.abc import Iterator, Mapping
from itertools import count, islice

from typer.testing import CliRunner

from extractor.cli import app
from extractor.registry.connection import open_registry
from extractor.registry.corrections import read_site_terms
from extractor.retraining.material import is_held_out
from extractor.review.desk import Desk, Pipelines
from extractor.runtime.pipeline import Pipeline
from extractor.runtime.site import site_pipeline
from tests.site import Site

MEANING = ("--tag", "Ef", "--code", "pericardial")
REPORT = "CT chest. There is a 14 mm nodule in the right upper lobe. Brontavex is seen."


def ctreg(site: Site, *arguments: object) -> str:
    """What the command prints. It runs in this process, so that torch is imported once."""
    given = [*map(str, arguments), "--registry", site.registry_url]
    return CliRunner().invoke(app, given, catch_exceptions=False).stdout


def pipeline_of(site: Site) -> Pipeline:
    with open_registry(site.registry_url) as registry, registry.begin():
        return site_pipeline(registry, read_site_terms(registry))


def load(site: Site) -> None:
    site.extractor = pipeline_of(site)
    site.run()


def accept(site: Site, edits: Mapping[str, Mapping[str, object] | None]) -> None:
    """Accepts each report, after these changes to its last lesion. None removes the lesion."""
    with open_registry(site.registry_url) as registry:
        desk = Desk(registry, Pipelines(), "ana")
        for report_id, changes in edits.items():
            case = desk.open(report_id)
            if changes != {}:
                seen = case.sheet.lesions[-1].model_dump(mode="json")
                desk.edit_row(report_id, case.standing.text_hash, "lesions", seen, changes)
                case = desk.open(report_id)
            desk.accept(report_id, case.version)


def patients(number: int, *, held_out: bool, prefix: str = "p") -> Iterator[str]:
    names = (f"{prefix}{each}" for each in count())
    return islice((name for name in names if is_held_out(name) == held_out), number)
