"""A site's PostgreSQL logs more than the embedded one does."""

from tests.site import MARKER, lesion, says


def test_a_rejected_row_is_not_quoted_in_the_server_s_log(site, postgres):
    site.rows("ALTER DATABASE registry SET log_error_verbosity = 'default'")
    site.run()
    site.rows("ALTER TABLE registry.reports ADD CONSTRAINT never_ok CHECK (status <> 'ok')")
    site.add("r1", says(lesion("RUL", 5)), patient_id=f"logged-{MARKER}")
    assert site.run().quarantined == 1
    log = (postgres.folder / "server.log").read_text()
    assert "never_ok" in log and f"logged-{MARKER}" not in log
