"""Each DAG, run by a real scheduler on Celery workers."""

import os
import subprocess
import sys
from dataclasses import asdict

import pytest
from sqlalchemy import NullPool, create_engine, text

from extractor.databases import parse_url
from extractor.demo.airflow import DAGS
from extractor.demo.samples import sample_reports
from tests.dags.cluster import celery_cluster
from tests.retraining.registrar import accept, load, patients
from tests.retraining.test_row_round_trip import HOUSE_WORD, add_reports
from tests.servers import kill
from tests.site import MARKER, Site, marked_reports

PASSWORD = "ZQXPASSWORD"
# Reading a report's text waits for as long as the test holds lock 1, while listing ids does not.
GATED_SOURCE = """
    ALTER TABLE ct_reports RENAME TO stored;
    CREATE FUNCTION gated(words text) RETURNS text STABLE LANGUAGE plpgsql
        AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN words; END $$;
    CREATE VIEW ct_reports AS SELECT report_id, gated(text) AS text, patient_id, exam_date, updated_at, indication, age
        FROM stored
"""


@pytest.fixture(scope="module")
def hospital(postgres, pipeline) -> Site:
    urls = [postgres.fresh_database(name).replace("@", f":{PASSWORD}@", 1) for name in ("dag_source", "dag_registry")]
    site = Site(*urls)
    site.extractor = pipeline
    site.add_all([*map(asdict, list(sample_reports())[:60]), *marked_reports()[:-1]])
    site.in_source(GATED_SOURCE)
    return site


@pytest.fixture(scope="module")
def cluster(postgres, hospital):
    with celery_cluster(postgres.fresh_database("airflow"), hospital) as cluster:
        cluster.start_worker("steady", "default")
        yield cluster
        logs = cluster.logs().upper()
        assert "SUMMARY" in logs and MARKER not in logs and PASSWORD not in logs
        assert "GREAT_EXPECTATIONS" not in logs and "ALEMBIC" not in cluster.logs("logs").upper()
        for table in ("xcom", "rendered_task_instance_fields", "task_instance", "log", "celery_taskmeta"):
            kept = str(cluster.rows(f"SELECT * FROM {table}")).upper()
            assert MARKER not in kept and PASSWORD not in kept


@pytest.fixture
def empty_registry(hospital):
    hospital.rows("DROP SCHEMA IF EXISTS registry CASCADE")


def test_parsing_the_dags_imports_nothing_heavy(tmp_path):
    script = "import runpy, sys; [runpy.run_path(name) for name in sys.argv[1:]]; print(*sys.modules)"
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", script, *DAGS.glob("*.py")], env=environment, text=True)
    assert "extractor.scheduling" in loaded.split()
    assert not {"torch", "onnxruntime", "great_expectations", "extractor.loading.jobs"} & set(loaded.split())


@pytest.mark.usefixtures("empty_registry")
def test_the_nightly_dag_outlives_a_worker_that_is_killed_in_a_task(cluster, hospital):
    doomed = cluster.start_worker("doomed", "model")
    with create_engine(parse_url(hospital.source_url, "test"), poolclass=NullPool).connect() as gate:
        gate.execute(text("SELECT pg_advisory_lock(1)"))
        dag_run = cluster.trigger("ctreg_nightly", batch_size=20, tasks=2)
        cluster.wait_until(lambda: hospital.in_source("SELECT FROM pg_locks WHERE objid = 1 AND NOT granted"))
        # A task that the worker had taken and not yet begun would come back only after minutes.
        started = "SELECT FROM task_instance WHERE task_id = 'extract' AND state = 'running'"
        cluster.wait_until(lambda: len(cluster.rows(started)) == 2)
        kill(doomed)
    cluster.start_worker("relief", "model")
    tasks = ("plan", "extract.0", "extract.1", "quality", "publish", "summary")
    assert cluster.outcome(dag_run) == ("success", dict.fromkeys(tasks, "success"))
    assert cluster.rows("SELECT FROM task_instance WHERE task_id = 'extract' AND try_number > 1")
    [(summary,)] = cluster.rows("SELECT value FROM xcom WHERE task_id = 'summary' AND run_id = :id", id=dag_run)
    assert summary["stored"] + summary["quarantined"] == len(hospital.statuses()) == 65
    assert hospital.snapshot() == hospital.snapshot_of_a_clean_load()


@pytest.mark.usefixtures("empty_registry")
def test_the_backfill_dag_loads_its_range_and_fails_visibly_for_a_held_batch(cluster, hospital):
    cluster.start_worker("relief", "model")
    hospital.in_source(
        "INSERT INTO stored (report_id, text, exam_date) SELECT n, '', '2024-03-02' FROM generate_series(1, 25) n"
    )
    try:
        dag_run = cluster.trigger("ctreg_backfill", **{"from": "2024-03-01", "to": "2024-03-02"})
        assert cluster.outcome(dag_run) == ("failed", {"plan": "success", "load.0": "success", "summary": "failed"})
    finally:
        hospital.in_source("DELETE FROM stored WHERE text = ''")
    in_range = hospital.in_source("SELECT FROM stored WHERE exam_date BETWEEN '2024-03-01' AND '2024-03-02'")
    assert hospital.rows("SELECT kind, status, held FROM registry.runs") == [("backfill", "failed", 25 + len(in_range))]
    cluster.wait_until(lambda: "ctreg_backfill.summary has failed for good" in cluster.logs())
    [(summary,)] = cluster.rows("SELECT value FROM xcom WHERE task_id = 'summary' AND run_id = :id", id=dag_run)
    assert summary["held"] == 25 + len(in_range)
    assert "Batch 1 is held by quarantine_rate" in cluster.logs() and f"{summary['held']} held" in cluster.logs()


@pytest.mark.usefixtures("empty_registry")
def test_the_backfill_dag_with_no_dates_redoes_what_is_outdated_and_retraining_skips(cluster, hospital):
    cluster.start_worker("relief", "model")
    hospital.run()
    snapshot = hospital.snapshot()
    hospital.rows("UPDATE registry.reports SET model_version = 'older' WHERE report_id IN ('en', 'zh')")
    backfill, retraining = cluster.trigger("ctreg_backfill"), cluster.trigger("ctreg_retraining")
    assert cluster.outcome(backfill)[0] == "success"
    assert hospital.rows("SELECT stored FROM registry.runs WHERE kind = 'backfill'") == [(2,)]
    assert hospital.snapshot() == snapshot
    assert cluster.outcome(retraining) == ("success", {"retrain": "skipped"})


@pytest.mark.usefixtures("empty_registry")
def test_the_retraining_dag_trains_a_model_and_promotes_it(cluster, hospital, tmp_path):
    """A linker, which is the quicker part to train."""
    cluster.start_worker("relief", "model")
    site = Site(f"sqlite:///{tmp_path}/source.db", hospital.registry_url)
    edited = add_reports(
        site, [*patients(12, held_out=False), *patients(6, held_out=True)], f", status {HOUSE_WORD}", 0
    )
    confirmed = add_reports(site, patients(10, held_out=False, prefix="c"), "", 3)
    load(site)
    accept(site, dict.fromkeys(edited) | {name: {} for name in confirmed})
    dag_run = cluster.trigger("ctreg_retraining")
    assert cluster.outcome(dag_run) == ("success", {"retrain": "success"})
    [(summary,)] = cluster.rows("SELECT value FROM xcom WHERE task_id = 'retrain' AND run_id = :id", id=dag_run)
    assert summary["outcome"] == "promoted"
    assert site.rows("SELECT version FROM registry.promotions") == [(summary["version"],)]
    assert HOUSE_WORD not in cluster.logs()
