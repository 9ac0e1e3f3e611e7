from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.demo import tour
from tests.site import Site
from tests.standards import ward as scripted


def _site(postgres, folder: Path) -> Site:
    return Site(f"sqlite:///{folder}/source.db", postgres.fresh_database(folder.name))


@pytest.fixture(scope="session")
def ward(postgres, tmp_path_factory) -> Site:
    """Tests only read it."""
    return scripted.fill(_site(postgres, tmp_path_factory.mktemp("ward")))


@pytest.fixture(scope="session")
def demo(postgres, pipeline, tmp_path_factory) -> Site:
    """The registry that `ctreg demo` fills."""
    site = _site(postgres, tmp_path_factory.mktemp("demo"))
    site.source_url, site.extractor = postgres.fresh_database("samples"), pipeline
    tour.add_samples(site.source_url)
    site.run()
    tour.add_decisions(site.registry_url)
    return site


@pytest.fixture
def exported(tmp_path, monkeypatch):
    """Runs `ctreg export`, by default into a new folder, which it gives. `said` has what the last one printed."""
    monkeypatch.setenv("CTREG_HOME", str(tmp_path / "home"))
    folders = (tmp_path / f"out{turn}" for turn in count())

    def run(site: Site | str, form: str, *options: object, into: Path | None = None) -> Path:
        folder, url = into or next(folders), getattr(site, "registry_url", site)
        arguments = ["export", "--registry", url, "--format", form, "-o", folder, *options]
        run.said = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output
        return folder

    return run
