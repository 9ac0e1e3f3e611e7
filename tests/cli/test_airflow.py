from extractor.demo.airflow import only_one
from tests.site import ctreg


def test_a_second_airflow_on_another_port_touches_no_database(tmp_path):
    with only_one(tmp_path / "airflow"):
        done = ctreg("airflow", "--port", "0", CTREG_HOME=str(tmp_path))
    assert done.returncode == 1 and "already running" in done.stderr
    assert not (tmp_path / "airflow-databases").exists()
