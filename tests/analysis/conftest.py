import pytest

from tests.analysis.cohort import REPORTS
from tests.site import Site


@pytest.fixture(scope="session")
def cohort(postgres, tmp_path_factory) -> Site:
    """The scripted cohort, loaded in two runs. Tests only read it."""
    site = Site(f"sqlite:///{tmp_path_factory.mktemp('cohort')}/source.db", postgres.fresh_database("cohort"))
    for reports in (REPORTS[1::2], REPORTS[::2]):
        site.add_all(reports)
        site.run()
    return site


@pytest.fixture(scope="session")
def analyst_url(cohort) -> str:
    cohort.rows("CREATE ROLE reader LOGIN IN ROLE ctreg_analyst")
    return cohort.registry_url.replace("ctreg@", "reader@")
