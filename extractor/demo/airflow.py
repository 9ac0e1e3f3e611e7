"""An Airflow on one machine, with the DAGs, that keeps its state in a given PostgreSQL and listens on loopback only."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from extractor.errors import ConfigError, DatabaseError, RefusedError
from extractor.resources import SQL

DAGS = SQL.with_name("dags")
AIRFLOW = Path(sys.executable).with_name("airflow")
# Its log servers would listen on every interface. On one machine the logs are read from disk.
COMPONENTS = (["api-server"], ["dag-processor"], ["scheduler", "--skip-serve-logs"])


def environment_for(home: Path, port: int, *, metadata: str, source: str, registry: str) -> dict[str, str]:
    """The caller's own Airflow settings are left out, since they are meant for another Airflow."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "CTREG_"))}
    return inherited | {
        "PATH": f"{AIRFLOW.parent}{os.pathsep}{os.environ.get('PATH', '')}",
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": metadata.replace("postgresql:", "postgresql+psycopg2:", 1),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DAGS),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__PARALLELISM": "2",
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{port}",
        "AIRFLOW_CONN_CTREG_SOURCE": source,
        "AIRFLOW_CONN_CTREG_REGISTRY": registry,
    }


@contextmanager
def only_one(home: Path) -> Iterator[None]:
    """A second Airflow in one home would replace the databases of the first, and stop their server as it ends."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / "ctreg.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(
                f"An Airflow is already running from {home}. Stop it, or set CTREG_HOME to another folder."
            ) from None
        yield


def migrate(environment: Mapping[str, str]) -> None:
    if not AIRFLOW.exists():
        raise ConfigError('Airflow is not installed. Use `make airflow`, or pip install ".[airflow]".')
    with component(["db", "migrate"], environment) as process:
        if process.wait():
            raise DatabaseError(f"Airflow could not set up its database. See {environment['AIRFLOW_HOME']}/db.log.")


@contextmanager
def serving(environment: Mapping[str, str]) -> Iterator[list[subprocess.Popen[bytes]]]:
    with ExitStack() as stack:
        yield [stack.enter_context(component(arguments, environment)) for arguments in COMPONENTS]


@contextmanager
def component(arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    home = Path(environment["AIRFLOW_HOME"])
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        (home / f"{arguments[0]}.log").open("ab") as log,
        subprocess.Popen([AIRFLOW, *arguments], env=environment, stdout=log, stderr=log, cwd=home) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
