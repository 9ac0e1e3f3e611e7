"""An operator's morning."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import ConfigError, RefusedError
from tests.site import ScriptedExtractor, sized


@pytest.fixture
def ctreg(site):
    def invoke(*arguments: str) -> str:
        environment = {"CTREG_REGISTRY": site.registry_url}
        done = CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout

    return invoke


def test_status_of_a_registry_that_was_never_loaded(ctreg):
    assert "Cursor: none\nLast success: none\n" in ctreg("status")


def test_status_then_discard_then_release(site, pipeline, ctreg):
    site.extractor = pipeline
    site.add("r1", "CT chest. There is a 14 mm solid nodule in the right upper lobe.", updated_at="2024-03-01")
    site.run()
    site.add_all({"report_id": f"empty{number}", "text": ""} for number in range(20))
    with pytest.raises(RefusedError):
        site.run()
    status = json.loads(ctreg("status", "--json"))
    assert (status["cursor"], status["reports"]) == ("2024-03-01T00:00:00", [{"status": "ok", "reports": 1}])
    assert status["lag_hours"] > status["hours_since_success"] >= 0
    assert [(run["status"], run["held"]) for run in status["last_runs"]] == [("failed", 20), ("succeeded", 0)]
    assert "quarantine_rate" in ctreg("status")

    assert ctreg("discard", str(status["held_batches"][0]["batch_id"])).startswith("Discarded 1 ")
    with pytest.raises(RefusedError):
        site.run()
    assert ctreg("release", "--all") == "Reports: 0 stored, 20 quarantined.\n"
    assert "Held batches" not in ctreg("status")


def test_a_night_without_the_source_shows_after_a_backfill_and_to_an_analyst(site, ctreg):
    site.add("r1", updated_at="2024-03-01")
    site.run()
    site.config = {"table": "unreachable"}
    with pytest.raises(ConfigError):
        site.run()
    site.config = {}
    site.backfill()
    site.rows("DROP ROLE IF EXISTS watcher; CREATE ROLE watcher LOGIN IN ROLE ctreg_analyst")
    status = json.loads(ctreg("status", "--json", "--registry", site.registry_url.replace("ctreg@", "watcher@")))
    assert [run["status"] for run in status["last_runs"]] == ["succeeded", "failed", "succeeded"]
    assert (status["nightly_status"], status["cursor"]) == ("failed", "2024-03-01T00:00:00")
    assert "Cannot read table unreachable" in status["nightly_error"]


def test_quarantine_list_and_retry(site, ctreg):
    class Misreading(ScriptedExtractor):
        def extract(self, reports):
            return super().extract(replace(report, text=sized(900)) for report in reports)

    site.extractor = Misreading()
    site.add("r1", "CT chest. There is a 14 mm solid nodule in the right upper lobe.", exam_date="2024-03-01")
    site.add("r2", exam_date="soon")
    site.run()
    assert len(ctreg("quarantine", "list").splitlines()) == 3
    assert ctreg("quarantine", "list", "--code", "lesion_size").splitlines() == [
        "report_id\texam_date\trun_id\treason",
        "r1\t2024-03-01\t1\tlesion_size: a lesion must measure more than 0 and at most 350 mm",
    ]
    assert ctreg("quarantine", "retry", "r2") == "Reports: 0 stored, 1 quarantined.\n"
    assert ctreg("quarantine", "retry") == "Reports: 1 stored, 1 quarantined.\n"
    assert site.sizes() == {"r1": 14}


@pytest.mark.parametrize("fault", ["model", "setting", "source"])
def test_a_night_that_fails_before_it_starts_is_on_record(site, ctreg, tmp_path, fault):
    site.run()
    config = tmp_path / "ctreg.toml"
    source = {"model": f"url = '{site.source_url}'", "setting": "tabel = 'x'", "source": ""}[fault]
    config.write_text(f"[registry]\nurl = '{site.registry_url}'\n[source]\n{source}")
    with pytest.raises(ConfigError) as raised:
        CliRunner().invoke(app, ["run", "--config", str(config), "--model", str(tmp_path)], catch_exceptions=False)
    status = json.loads(ctreg("status", "--json"))
    assert (status["nightly_status"], status["nightly_error"]) == ("failed", str(raised.value))
    assert len(status["last_runs"]) == 2


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz"])
def test_the_lag_is_the_same_in_any_time_zones(postgres_site, kind):
    site = postgres_site
    site.in_source("ALTER DATABASE source SET timezone = 'Asia/Shanghai'")
    site.rows("ALTER DATABASE registry SET timezone = 'America/Lima'")
    site.add("r1")
    site.in_source(f"ALTER TABLE ct_reports ALTER updated_at TYPE {kind} USING now() - interval '3 hours'")
    site.run()
    status = CliRunner().invoke(app, ["status", "--json", "--registry", site.registry_url])
    assert json.loads(status.stdout)["lag_hours"] == pytest.approx(3, abs=0.2)
