"""A real PostgreSQL in a folder, for the demo and the tests. It listens on a private socket and on no port."""

import os
import shlex
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg2
from psycopg2 import sql

from extractor.errors import DatabaseError
from extractor.registry.binaries import major_version, run_as_server_user, server_programs, server_user

_USER = "ctreg"
_LONGEST_SOCKET_FOLDER = 85  # a socket's whole path must fit in about 100 bytes
_SOCKET_FOLDER_LINE = 4  # of postmaster.pid


class EmbeddedPostgres:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.programs = server_programs()
        self._data = self.folder / f"data-{major_version(self.programs)}"  # no version reads another's files

    def start(self, *, durable: bool = True) -> None:
        """Creates the cluster if need be. Does nothing if it is running."""
        if self.is_running():
            return
        _make_private(self.folder)
        if not (self._data / "PG_VERSION").exists():
            # Trusting is safe, since only the folder's owner can reach the socket.
            self._run("initdb", "--username", _USER, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        sockets = self.folder
        if len(bytes(sockets)) > _LONGEST_SOCKET_FOLDER:
            sockets = _make_private(Path(tempfile.mkdtemp(prefix="ctreg-", dir="/tmp")))
        settings = {
            "listen_addresses": "",
            "unix_socket_directories": f'"{sockets}"',
            "unix_socket_permissions": "0700",
            "fsync": "on" if durable else "off",
            "jit": "off",  # compiling a query over the views takes longer than running it
            "log_error_verbosity": "terse",  # an error's detail would quote the report
            "log_min_error_statement": "panic",
        }
        options = shlex.join(f"--{name}={value}" for name, value in settings.items())
        self._run("pg_ctl", "start", "--wait", "--log", str(self.folder / "server.log"), "--options", options)

    def stop(self) -> None:
        if self.is_running():
            self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def is_running(self) -> bool:
        return run_as_server_user([self.programs / "pg_ctl", "status", "--pgdata", self._data]).returncode == 0

    def url(self, database: str) -> str:
        sockets = (self._data / "postmaster.pid").read_text().splitlines()[_SOCKET_FOLDER_LINE]
        return f"postgresql://{_USER}@/{database}?host={quote(sockets)}&port=5432"

    def fresh_database(self, name: str) -> str:
        """The URL of an empty database, which replaces any of that name."""
        with closing(psycopg2.connect(self.url("postgres"))) as connection, connection.cursor() as cursor:
            connection.autocommit = True
            for statement in ("DROP DATABASE IF EXISTS {} WITH (FORCE)", "CREATE DATABASE {}"):
                cursor.execute(sql.SQL(statement).format(sql.Identifier(name)))
        return self.url(name)

    def _run(self, program: str, *arguments: str) -> None:
        done = run_as_server_user([self.programs / program, "--pgdata", self._data, *arguments])
        if done.returncode:
            said = done.stderr.strip().partition("\n")[0]
            raise DatabaseError(
                f"The embedded PostgreSQL failed ({said}). See {self.folder / 'server.log'}, delete {self.folder}, "
                "or set CTREG_HOME to a folder that every user can enter."
            )


def _make_private(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    if owner := server_user():
        os.chown(folder, *owner)
    return folder
