"""What the DAGs' tasks do. Airflow parses DAGs again and again, so anything heavy is imported inside a task.

Only ids and counts pass between tasks.
"""

import logging
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from airflow.sdk import Connection, Context, Param, get_current_context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from extractor.errors import ConfigError, CtregError, RefusedError, without_report_text

if TYPE_CHECKING:
    from extractor.loading.jobs import Step
    from extractor.loading.settings import Settings
    from extractor.runtime.extraction import Extractor

log = logging.getLogger(__name__)

_MOST_TASKS = 1024  # Airflow's max_map_length
_USUAL_TASKS = 8
_REPORTS_A_TASK = 10_000  # a minute or two, which is as long as the nightly run then waits for a backfill's slot
_FLAG = re.compile(r"`[^`]*`|--(?P<name>[a-z]+(?:-[a-z]+)*)")  # a whole command stays as it is


class Share(TypedDict):
    """The part of a run's batches that one mapped task takes."""

    run_id: int
    share: int
    shares: int


def report_failure(context: Context) -> None:
    task = context["ti"]
    log.error("%s.%s has failed for good. Published batches are kept; see `ctreg status`.", task.dag_id, task.task_id)


TASK_DEFAULTS = {"retries": 3, "on_failure_callback": report_failure}
# Where the tasks that run the model go.
MODEL_WORKERS: dict[str, Any] = {
    "pool": os.environ.get("CTREG_POOL") or "default_pool",
    "queue": os.environ.get("CTREG_QUEUE") or "default",
}
LOADING_PARAMS = {
    "allow_deletions": Param(False, type="boolean", description="Delete what the source no longer has, however much."),
    "rebind": Param(False, type="boolean", description="Accept that the source has moved."),
    "tasks": Param(
        None, type=["null", "integer"], minimum=1, maximum=_MOST_TASKS,
        description="The most tasks to share the batches. If empty, enough to keep each task short.",
    ),
    "batch_size": Param(500, type="integer", minimum=1, maximum=1000, description="Reports in a batch."),
}  # fmt: skip


def plan(params: Mapping[str, Any], *, backfill: bool = False) -> list[Share]:
    """At least one share, since Airflow skips whatever follows an empty mapping."""
    from extractor.loading import jobs
    from extractor.loading.outcome import preparing
    from extractor.registry.plan import Scope

    with _as_a_task(), ExitStack() as stack:
        if backfill:
            first, last = (date.fromisoformat(params[name]) if params[name] else None for name in ("from", "to"))
            scope = jobs.backfill_scope(first, last, force=params["force"])
        else:
            scope = Scope(everything=params["full"])
        with preparing(scope, _url("ctreg_registry"), None):
            settings = _settings()
            extractor = stack.enter_context(_extractor(settings, "cpu"))
        options = jobs.Options(**{name: params[name] for name in LOADING_PARAMS if name != "tasks"})
        run_id, batches = jobs.start(settings, extractor, scope, options)
    tasks = params["tasks"] or max(_USUAL_TASKS, math.ceil(batches * options.batch_size / _REPORTS_A_TASK))
    shares = max(1, min(batches, tasks, _MOST_TASKS))
    return [Share(run_id=run_id, share=share, shares=shares) for share in range(shares)]


def work(share: Share, steps: Collection["Step"]) -> None:
    from extractor.loading import jobs

    with _as_a_task():
        settings = _settings()
        with _extractor(settings, "auto" if "extract" in steps else "cpu") as extractor:
            jobs.work(settings, extractor, share["run_id"], steps, share["share"], share["shares"])


def whole(shares: list[Share] | None) -> Share:
    if not shares:
        raise AirflowFailException("There is no run to carry on, since its plan failed.")
    return Share(run_id=shares[0]["run_id"], share=0, shares=1)


def summarize(shares: list[Share] | None) -> dict[str, int]:
    """Fails if a batch is unfinished or held, or if deletions wait. It gives the counts even then."""
    from extractor.loading import jobs
    from extractor.registry.connection import open_registry
    from extractor.registry.runs import read_counts

    run_id = whole(shares)["run_id"]
    with _as_a_task():
        settings = _settings()
        try:
            return {"run_id": run_id, **asdict(jobs.finish(settings, run_id))}
        except RefusedError as refusal:
            with open_registry(settings.registry.url) as registry:
                counts = asdict(read_counts(registry, run_id))
            get_current_context()["ti"].xcom_push("return_value", {"run_id": run_id, **counts})
            told = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())
            raise RefusedError(f"{refusal} Reports of run {run_id}: {told}.") from None


def retrain(labelled: list[str] | None) -> dict[str, int | float | str]:
    from extractor.retraining import job

    with _as_a_task():
        summary = job.retrain(_url("ctreg_registry"), [Path(name) for name in labelled or ()])
    if summary["outcome"] == "skipped":
        raise AirflowSkipException("There is nothing new to train on.")
    return summary


@contextmanager
def _as_a_task() -> Iterator[None]:
    """Fails for good where trying again cannot help."""
    for library in ("great_expectations", "alembic"):  # Airflow keeps every line from INFO up
        logging.getLogger(library).setLevel(logging.ERROR)
    try:
        with without_report_text():
            yield
    except (ConfigError, RefusedError) as error:
        raise AirflowFailException(_for_the_form(str(error))) from None


def _for_the_form(message: str) -> str:
    """Messages name the command line's flags, and the form that triggers a DAG has fields of the same names."""
    return _FLAG.sub(lambda flag: f"the param '{flag['name'].replace('-', '_')}'" if flag["name"] else flag[0], message)


def _extractor(settings: "Settings", device: str) -> AbstractContextManager["Extractor"]:
    """In the task's own process: Airflow spreads the work by mapping, and may forbid children."""
    from extractor.runtime.site import site_extractor

    return site_extractor(settings.registry.url, device=device, workers=1)


def _settings() -> "Settings":
    from extractor.loading.settings import load_settings

    config = os.environ.get("CTREG_CONFIG")
    return load_settings(Path(config) if config else None, source=_url("ctreg_source"), registry=_url("ctreg_registry"))


def _url(connection_id: str) -> str:
    """Built from the parts, because Airflow's own URIs are not SQLAlchemy's."""
    from airflow.sdk.exceptions import AirflowNotFoundException
    from sqlalchemy import URL

    try:
        found = Connection.get(connection_id)
    except AirflowNotFoundException:  # also when the API server or a secrets backend did not answer, so it is retried
        raise CtregError(f"Airflow did not give the Connection {connection_id}. Add it, if it is missing.") from None
    query = {key: str(value) for key, value in found.extra_dejson.items()}
    driver = query.pop("sqlalchemy_scheme", str(found.conn_type))
    if driver == "fs":  # Airflow's type for a folder
        return query.get("path", "")
    if driver == "sqlite":
        return f"sqlite:///{found.host or found.schema}"
    url = URL.create(
        driver, found.login or None, found.password or None, found.host or None, found.port, found.schema, query
    )
    return url.render_as_string(hide_password=False)
