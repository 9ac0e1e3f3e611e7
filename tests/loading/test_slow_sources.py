import pytest

from extractor.errors import DatabaseError
from extractor.source.database import SourceDatabase
from tests.site import sized


def test_other_jobs_write_while_a_fetch_is_under_way_and_their_newer_version_stays(site, monkeypatch):
    site.add("r1", sized(1), exam_date="2023-01-01")
    fetch = SourceDatabase.fetch

    def overtaken(source, wanted):
        monkeypatch.undo()
        found = fetch(source, wanted)
        assert site.rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'") == []
        site.edit("r1", text=sized(2))
        site.run()
        return found

    monkeypatch.setattr(SourceDatabase, "fetch", overtaken)
    site.backfill("2023-01-01", "2023-01-01")
    assert site.sizes() == {"r1": 2}


def test_a_source_that_does_not_answer_fails_the_run(postgres_site):
    postgres_site.add("r1")
    postgres_site.config = {"query": "SELECT r.* FROM ct_reports r, pg_sleep(600)", "timeout_minutes": 0.03}
    with pytest.raises(DatabaseError, match="did not answer within"):
        postgres_site.run()
    assert postgres_site.rows("SELECT status FROM registry.runs") == [("failed",)]
    postgres_site.in_source("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
