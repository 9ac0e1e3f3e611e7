"""Neither a password nor a character that a terminal would obey is ever printed."""

import json
import re

import pytest

from tests.site import ctreg, sized

URL = "postgresql://ann:ZQX@SECRET@/reports"
OBEYED = "\x1b[2J\x07\x9b\u202e"
CONTROL = re.compile("[\x1b\x07\x9b\u202e]")


@pytest.mark.parametrize(
    "arguments",
    [
        [URL],
        ["run", URL],
        ["run", "--source", "--registry", "postgresql:///reports?password=SECRET"],
        ["run", "--config", URL],
        ["backfill", "--from", "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3DSECRET"],
        ["quarantine", "list", URL],
        ["extract", URL],
    ],
    ids=lambda arguments: " ".join(arguments[:-1]),
)
def test_a_misplaced_url_is_repeated_without_its_password(arguments):
    done = ctreg(*arguments)
    assert done.returncode and "***" in done.stderr and not re.search("ZQX|SECRET", done.stdout + done.stderr)


def test_what_a_file_holds_is_printed_as_text(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"id,report,note{OBEYED}\nr{OBEYED},A nodule.{OBEYED},\n")
    read, refused = ctreg("tag", str(path)), ctreg("tag", str(path), "--column", "age=years")
    assert json.loads(read.stdout)["report_id"] == f"r{OBEYED}"
    assert "note\\u001b" in read.stderr and "note\\u001b" in refused.stderr
    assert not CONTROL.search(read.stdout + read.stderr + refused.stderr)


def test_what_the_registry_holds_is_printed_as_text(site):
    site.add(f"r{OBEYED}", sized(900))
    site.run()
    site.rows(f"UPDATE registry.runs SET error = '{OBEYED}'")
    for command in ("quarantine list", "status", "status --json"):
        printed = ctreg(*command.split(), "--registry", site.registry_url).stdout
        assert "\\u001b" in printed and not CONTROL.search(printed)
