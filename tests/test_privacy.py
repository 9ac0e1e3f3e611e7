"""A marker planted in reports shows nowhere but in the tables that are said to hold report text."""

import socket

import pytest
from sqlalchemy.exc import ProgrammingError

from extractor.errors import RefusedError
from extractor.quality import suites
from tests.site import ANALYST_TABLES, MARKER, ctreg, execute, marked_reports, sized

TABLES = """
    SELECT relname FROM pg_class WHERE relnamespace = 'registry'::regnamespace AND relkind IN ('r', 'v', 'm')
"""


@pytest.fixture
def analyst_url(site) -> str:
    site.rows("DROP ROLE IF EXISTS ann; CREATE ROLE ann LOGIN")
    return site.registry_url.replace("ctreg@", "ann@")


def holding_the_marker(url: str, tables) -> set[str]:
    query = "SELECT FROM registry.{} x WHERE to_jsonb(x)::text ILIKE :marker"
    return {table for table in tables if execute(url, query.format(table), {"marker": f"%{MARKER}%"})}


def test_the_marker_is_in_no_output_no_log_and_nothing_that_an_analyst_can_read(site, analyst_url, postgres):
    site.add_all(marked_reports())
    server_log = postgres.folder / "server.log"
    logged_before = len(server_log.read_text())  # other tests send it queries that quote a report
    environment = {"CTREG_SOURCE": site.source_url, "CTREG_REGISTRY": site.registry_url}
    done = [ctreg("run", **environment)]
    site.add_all({"report_id": f"bad{number}", "text": MARKER + "\ufffd" * 50} for number in range(25))
    done += [ctreg(*command.split(), **environment) for command in ("run", "status", "quarantine list")]
    assert [each.returncode for each in done] == [0, 1, 0, 0]
    said = "".join(each.stdout + each.stderr for each in done) + server_log.read_text()[logged_before:]
    assert MARKER not in said.upper()

    site.rows("GRANT ctreg_analyst TO ann")
    readable = {table for (table,) in execute(analyst_url, f"{TABLES} AND has_any_column_privilege(oid, 'SELECT')")}
    assert readable == set(ANALYST_TABLES)
    assert execute(analyst_url, "SELECT long_mm FROM registry.lesions WHERE report_id = 'en'") == [(14,)]
    assert holding_the_marker(analyst_url, readable) == set()
    assert holding_the_marker(site.registry_url, [table for (table,) in site.rows(TABLES)]) >= {
        "source_reports",
        "pending_reports",
    }
    with pytest.raises(ProgrammingError, match="permission denied"):
        execute(analyst_url, "DELETE FROM registry.reports")


def test_a_deleted_report_leaves_no_text_even_in_a_held_batch(site):
    site.add("stored", sized(5) + MARKER, accession="A")
    site.add("addendum", MARKER, accession="B", report_status="addendum")
    site.add("body", sized(6), accession="B")
    site.run()
    site.add_all({"report_id": f"bad{number}", "text": sized(900) + MARKER} for number in range(25))
    with pytest.raises(RefusedError, match="held back"):
        site.run()
    site.in_source("DELETE FROM ct_reports WHERE report_id <> 'body'")
    site.run()
    assert holding_the_marker(site.registry_url, [table for (table,) in site.rows(TABLES)]) == set()


def test_an_ordinary_owner_can_load_and_admit_any_role(site, analyst_url):
    site.rows("DROP ROLE IF EXISTS loader; CREATE ROLE loader LOGIN; CREATE SCHEMA registry AUTHORIZATION loader")
    site.registry_url = site.registry_url.replace("ctreg@", "loader@")
    site.add("r1", sized(5))
    site.run()
    site.rows("CALL registry.admit_analyst('ann')")
    assert execute(analyst_url, "SELECT long_mm FROM registry.lesions") == [(5,)]


def test_python_opens_no_connection_of_its_own(site, pipeline, monkeypatch):
    """The databases' drivers are written in C, so this would be a library calling home."""
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: attempts.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: attempts.append(host) or [])
    suites._frames.cache_clear()
    site.extractor = pipeline
    site.add_all(marked_reports())
    assert site.run().stored > 0
    assert attempts == []
