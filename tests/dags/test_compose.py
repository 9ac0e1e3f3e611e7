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
