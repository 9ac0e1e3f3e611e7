"""The production shape without containers: an API server, a scheduler, a DAG processor, Redis and Celery workers."""

import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from extractor.demo import airflow as local
from tests.servers import program, running, wait_until
from tests.site import Site, execute


class Cluster:
    def __init__(self, stack: ExitStack, home: Path, metadata: str, site: Site) -> None:
        self.home, self._stack, self._metadata = home, stack, metadata
        self._workers: dict[str, subprocess.Popen] = {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._environment = local.environment_for(
            home, self._port, metadata=metadata, source=site.source_url, registry=site.registry_url
        ) | {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CORE__PARALLELISM": "8",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "True",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
            "AIRFLOW__CELERY__BROKER_URL": f"redis+socket://{home}/redis",
            "AIRFLOW__CELERY__SYNC_PARALLELISM": "1",
            "AIRFLOW__CELERY__OPERATION_TIMEOUT": "30",
            "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "20",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "2",
            "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "2",
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "600",
            "C_FORCE_ROOT": "1",
            "CTREG_QUEUE": "model",
        }
        local.migrate(self._environment)
        self._start("redis", program("redis-server"), "--port", "0", "--unixsocket", home / "redis", "--save", "")
        self._parts = [self._start(each[0], local.AIRFLOW, *each) for each in local.COMPONENTS]

    def start_worker(self, name: str, queues: str) -> subprocess.Popen:
        """Unless one of this name has been started."""
        options = ["--skip-serve-logs", "--concurrency", "2", "--celery-hostname", name, "--queues", queues]
        if name not in self._workers:
            self._workers[name] = self._start(
                name, local.AIRFLOW, "celery", "worker", *options, "--pid", f"{self.home}/{name}.pid"
            )
        return self._workers[name]

    def wait_until(self, condition) -> None:
        wait_until(condition, *self._parts)

    def trigger(self, dag_id: str, **params) -> str:
        self.wait_until(
            lambda: len(self.rows("SELECT FROM serialized_dag")) >= 3 or self.rows("SELECT FROM import_error")
        )
        assert self.rows("SELECT stacktrace FROM import_error") == []
        self.wait_until(self._is_listening)
        token = self._call("auth/token")["access_token"]
        return self._call(f"api/v2/dags/{dag_id}/dagRuns", {"logical_date": None, "conf": params}, token)["dag_run_id"]

    def outcome(self, dag_run: str) -> tuple[str, dict[str, str]]:
        """Waits for its end. Gives its state, and each task's."""
        ended = "SELECT state FROM dag_run WHERE run_id = :id AND state IN ('success', 'failed')"
        self.wait_until(lambda: self.rows(ended, id=dag_run))
        tasks = self.rows("SELECT task_id, map_index, state FROM task_instance WHERE run_id = :id", id=dag_run)
        states = {name if index < 0 else f"{name}.{index}": state for name, index, state in tasks}
        return self.rows(ended, id=dag_run)[0][0], states

    def rows(self, query: str, **values) -> list[tuple]:
        return execute(self._metadata, query, values)

    def logs(self, folder: str = "") -> str:
        paths = (self.home / folder).rglob("*.log")
        return "".join(path.read_text(errors="replace") for path in paths if path.is_file())

    def _start(self, name: str, *command) -> subprocess.Popen:
        log = self.home / f"{name}.log"
        return self._stack.enter_context(running(list(command), log, env=self._environment, cwd=self.home))

    def _is_listening(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
            return True
        return False

    def _call(self, path: str, body: dict | None = None, token: str | None = None) -> dict:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        request = Request(f"http://127.0.0.1:{self._port}/{path}", body and json.dumps(body).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)


@contextmanager
def celery_cluster(metadata: str, site: Site) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="ctreg-airflow-", dir="/tmp") as home, ExitStack() as stack:
        yield Cluster(stack, Path(home), metadata, site)
