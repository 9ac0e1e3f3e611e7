import gzip
import json
import subprocess
from pathlib import Path

import pytest

from tests.site import Site


@pytest.fixture(scope="session")
def release() -> Path:
    return Path(__file__).with_name("0.1.0")


@pytest.fixture
def old_site(site, postgres, release) -> Site:
    """The site as the release left it. No present code has opened its registry yet."""
    dump = gzip.decompress((release / "registry.sql.gz").read_bytes())
    options = ("--quiet", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")
    subprocess.check_output([postgres.programs / "psql", *options, site.registry_url], input=dump)
    site.add_all(map(json.loads, (release / "source.jsonl").read_text(encoding="utf-8").splitlines()))
    return site
