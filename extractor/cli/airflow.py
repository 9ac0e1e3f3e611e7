"""The command that shows the DAGs with nothing to set up."""

import signal
import socket
import time
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from extractor.errors import CtregError


def airflow(port: Annotated[int, typer.Option(help="The web interface's port, on loopback.")] = 8080) -> None:
    """Run a local Airflow with the DAGs, on an embedded PostgreSQL with the sample reports, until Ctrl-C."""
    from extractor.demo import airflow as local
    from extractor.demo import tour
    from extractor.registry.binaries import home
    from extractor.registry.embedded import EmbeddedPostgres

    folder = home() / "airflow"
    server = EmbeddedPostgres(home() / "airflow-databases")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with local.only_one(folder), ExitStack() as stack:
        socket.create_server(("127.0.0.1", port)).close()  # fails now if the port is taken
        server.start()
        stack.callback(server.stop)
        tour.set_up(server)
        source, registry = server.url("hospital"), server.url("registry")
        metadata = server.fresh_database("airflow")
        environment = local.environment_for(folder, port, metadata=metadata, source=source, registry=registry)
        local.migrate(environment)
        with suppress(KeyboardInterrupt), local.serving(environment) as processes:
            print(
                f"Airflow is starting at http://127.0.0.1:{port}. Trigger ctreg_nightly there. Ctrl-C stops it.\n"
                f"Log in:    as admin, with the password in {folder}/simple_auth_manager_passwords.json.generated\n"
                f"Registry:  {registry}",
                flush=True,
            )
            while all(process.poll() is None for process in processes):
                time.sleep(1)
            raise CtregError(f"A part of Airflow has ended. See the logs in {folder}.")
