"""docker-compose.yml as Compose itself reads it. No container is started."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.servers import program

ROOT = Path(__file__).parents[2]


@pytest.fixture
def compose(tmp_path):
    for name in ("docker-compose.yml", "Makefile"):
        shutil.copy(ROOT / name, tmp_path)
    command = [program("docker-compose"), "--profile", "gpu", "config", "--format", "json"]
    return lambda: subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)


def test_there_is_no_built_in_password(compose):
    done = compose()
    assert done.returncode and "run make .env" in done.stderr


def test_ports_are_on_loopback_and_every_service_is_checked(compose, tmp_path):
    subprocess.run(["make", ".env"], cwd=tmp_path, check=True)
    done = compose()
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    assert [port["host_ip"] for each in services.values() for port in each.get("ports", [])] == ["127.0.0.1"] * 2
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["setup"]
    assert services["worker"]["deploy"]["replicas"] == 2
    password = services["source"]["environment"]["POSTGRES_PASSWORD"]
    assert services["gpu-worker"]["environment"]["CTREG_SOURCE"] == f"postgresql://hospital:{password}@source/hospital"


@pytest.mark.parametrize(("setting", "slots"), [("", 4), ("MODEL_SLOTS=1", 1)])
def test_workers_have_room_for_the_pool_and_postgresql_for_a_large_export(compose, tmp_path, setting, slots):
    subprocess.run(f"make .env && echo {setting} >> .env", shell=True, cwd=tmp_path, check=True)
    services = json.loads(compose().stdout)["services"]
    assert f"pools set ctreg_model {slots} " in services["setup"]["command"][-1]
    assert services["gpu-worker"]["command"][-2:] == ["--concurrency", str(slots)]
    shown = services["worker"]["command"][-1].replace("exec airflow", "echo").replace("$$", "$")
    assert subprocess.check_output(shown, shell=True, text=True).split()[-2:] == ["--concurrency", str(slots + 2)]
    assert int(services["registry"]["shm_size"]) >= 2**30
