"""Real databases for the tests, and the development data where it is at hand."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from extractor.registry.embedded import EmbeddedPostgres
from tests.browser import chromium, watched_page
from tests.servers import mysql_server
from tests.site import Site, execute

DEV_DATA = Path(__file__).parents[2] / "shared" / "data" / "dev"


@pytest.fixture(scope="session")
def dev_data() -> Path:
    if not DEV_DATA.is_dir():
        pytest.skip("../shared/data/dev is absent")
    return DEV_DATA


@pytest.fixture(scope="session")
def pipeline():
    """The shipped model."""
    from extractor.runtime.pipeline import Pipeline

    return Pipeline()


@pytest.fixture(scope="session")
def postgres() -> Iterator[EmbeddedPostgres]:
    # Not under pytest's own folder, which the server's user cannot enter when the tests run as root.
    folder = Path(tempfile.mkdtemp(prefix="ctreg-test-", dir="/tmp"))
    server = EmbeddedPostgres(folder)
    server.start(durable=False)
    yield server
    server.stop()
    shutil.rmtree(folder)


@pytest.fixture
def site(postgres, tmp_path) -> Site:
    """An empty SQLite source and an empty registry."""
    return Site(f"sqlite:///{tmp_path}/source.db", postgres.fresh_database("registry"))


@pytest.fixture
def postgres_site(postgres) -> Site:
    """The same with a PostgreSQL source."""
    return Site(postgres.fresh_database("source"), postgres.fresh_database("registry"))


@pytest.fixture(scope="session")
def mysql() -> Iterator[str]:
    with mysql_server() as url:
        yield url


@pytest.fixture
def mysql_site(postgres, mysql) -> Site:
    """The same with a MariaDB or MySQL source."""
    for statement in ("DROP DATABASE IF EXISTS source", "CREATE DATABASE source CHARACTER SET utf8mb4"):
        execute(mysql.format(database=""), statement)
    return Site(mysql.format(database="source"), postgres.fresh_database("registry"))


@pytest.fixture(params=["site", "postgres_site", "mysql_site"])
def any_site(request) -> Site:
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while it lives, Playwright keeps an event loop running in this thread."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page
