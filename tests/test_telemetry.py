"""No library calls home. Each program runs with an empty home folder, in a network namespace that has no route."""

import os
import subprocess
import sys

import pytest

from tests.site import CTREG

TEXT = "CT chest. There is a 14 mm solid nodule in the right upper lobe."
UNSHARE = "unshare --net" + " --map-root-user" * bool(os.getuid())
# The kernel counts each try at a connection that has no route, whatever language made it.
WATCHED = [*UNSHARE.split(), "sh", "-ec", '"$@" >&2; grep ^Ip: /proc/net/snmp', "sh"]


@pytest.fixture
def traces(tmp_path):
    """What a command left in the home folder, and how often it tried the network."""
    if subprocess.run(f"{UNSHARE} true", shell=True, capture_output=True).returncode:
        pytest.skip("this machine gives no network namespace")
    (home := tmp_path / "home").mkdir()

    def traces(*command, **variables) -> tuple[list[str], int]:
        environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        environment |= {"HOME": str(home), **variables}
        done = subprocess.run([*WATCHED, *map(str, command)], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        counters = dict(zip(*map(str.split, done.stdout.splitlines()), strict=True))
        return [path.name for path in home.rglob("*")], int(counters["OutNoRoutes"])

    return traces


def test_the_library(traces):
    assert traces(sys.executable, "-c", f"import ctreg; assert ctreg.extract({TEXT!r}).lesions") == ([], 0)


def test_a_run_with_workers_and_quality_gates(traces, site):
    site.add_all({"report_id": f"r{number}", "text": TEXT + " " * 40_000} for number in range(4))
    assert traces(CTREG, "run", "--source", site.source_url, "--registry", site.registry_url, "--workers", 2) == ([], 0)
    assert set(site.sizes().values()) == {14}


def test_what_training_and_the_dags_import(traces, tmp_path):
    """Importing ONNX Runtime is enough to start its telemetry."""
    script = "import extractor.training.export, extractor.training.encoders, extractor.scheduling"
    assert traces(sys.executable, "-c", script, AIRFLOW_HOME=str(tmp_path / "airflow")) == ([], 0)
