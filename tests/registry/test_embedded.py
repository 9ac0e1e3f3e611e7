import shutil
import stat
import tempfile
from pathlib import Path

import pytest

from extractor.errors import ConfigError
from extractor.registry.binaries import server_programs
from extractor.registry.embedded import EmbeddedPostgres
from tests.site import Site


def test_it_listens_on_a_private_socket_only(site, postgres):
    assert site.rows("SHOW listen_addresses") == [("",)]
    assert stat.S_IMODE(postgres.folder.stat().st_mode) == 0o700


def test_it_keeps_its_data_over_a_restart_in_a_folder_too_deep_for_a_socket():
    top = Path(tempfile.mkdtemp(dir="/tmp"))
    top.chmod(0o755)
    server = EmbeddedPostgres(top / ("a long name, " * 9))
    try:
        server.start(durable=False)
        Site(server.fresh_database("kept"), "")
        server.stop()
        assert not server.is_running()
        server.start(durable=False)
        server.start(durable=False)
        assert Site(server.fresh_database("other"), server.url("kept")).rows("SELECT count(*) FROM ct_reports") == [
            (0,)
        ]
    finally:
        server.stop()
        shutil.rmtree(top)


def test_a_wrong_folder_of_programs_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CTREG_POSTGRES", str(tmp_path))
    with pytest.raises(ConfigError, match="CTREG_POSTGRES"):
        server_programs()
