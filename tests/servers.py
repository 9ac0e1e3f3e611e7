"""Other people's servers, started for the tests on private sockets."""

import getpass
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from extractor.registry.binaries import from_conda_forge

_PATIENCE_SECONDS = 600  # only so that a test that hangs ends


def wait_until(condition: Callable[[], object], *alive: subprocess.Popen) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        assert all(process.poll() is None for process in alive) or condition(), "a process has ended"
        time.sleep(0.1)


@contextmanager
def running(command: list, log: Path, **options) -> Iterator[subprocess.Popen]:
    """A process, which is killed afterwards with its children."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        kill(process)


def kill(process: subprocess.Popen) -> None:
    """With its descendants, some of which have left its group."""
    if process.poll() is None:
        parent = psutil.Process(process.pid)
        for each in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def program(name: str) -> str:
    """The machine's own, or else conda-forge's."""
    return shutil.which(name) or str(from_conda_forge(name, f"Put {name} on the PATH.") / name)


@contextmanager
def mysql_server() -> Iterator[str]:
    """A URL with a place for {database}. MariaDB where the machine has it; else MySQL, which conda-forge has."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # a socket's path must be short
        data, socket, log = Path(name, "data"), Path(name, "socket"), Path(name, "log")
        data.mkdir()
        mariadb = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
        server = mariadb or from_conda_forge("mysql-server", "Install MariaDB.") / "mysqld"
        command = [server, "--no-defaults", f"--datadir={data}", f"--user={getpass.getuser()}"]
        if not mariadb:
            subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        command += ["--skip-networking", "--loose-mysqlx=OFF", "--skip-grant-tables", f"--socket={socket}"]
        with running(command, log) as process:
            wait_until(lambda: b"ready for connections" in log.read_bytes(), process)
            yield f"mysql://root@/{{database}}?unix_socket={socket}"
