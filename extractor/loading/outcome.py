"""How a job ended, on record in `runs`: for a monitor, a night without a row would look like the last good one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from extractor.databases import quiet_errors
from extractor.errors import CtregError, DatabaseError, without_report_text
from extractor.loading.settings import named_registry
from extractor.registry import runs
from extractor.registry.connection import connect_registry
from extractor.registry.plan import Scope
from extractor.registry.runs import Counts, Run


@contextmanager
def preparing(scope: Scope, registry_url: str | None, config: Path | None) -> Iterator[None]:
    """Records a job that fails over its settings, model or device, before it has a run. It creates no registry."""
    try:
        yield
    except DatabaseError:  # the registry itself
        raise
    except Exception as error:
        with (
            suppress(CtregError, OSError, ValueError),
            connect_registry(registry_url or named_registry(config)) as registry,
            registry.begin(),
        ):
            runs.note_failed_start(registry, scope.kind, scope.redo, _said(error))
        raise


@contextmanager
def logged(registry: Connection, run: Run) -> Iterator[None]:
    """Records why the run failed, if it does."""
    try:
        with without_report_text(), quiet_errors("registry"):
            yield
    except BaseException as error:
        with suppress(SQLAlchemyError), registry.begin():  # if the registry is what failed, the next run marks it
            runs.finish_run(
                registry, run.run_id, "failed" if isinstance(error, Exception) else "interrupted", _said(error)
            )
        raise


def succeed(registry: Connection, run: Run) -> Counts:
    with registry.begin():
        runs.finish_run(registry, run.run_id, "succeeded")
        return runs.read_counts(registry, run.run_id)


def _said(error: BaseException) -> str:
    return str(error) if isinstance(error, CtregError) else type(error).__name__
