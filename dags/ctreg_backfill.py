"""Loads a range of exam dates, as `ctreg backfill` does. With no dates, redoes all that is outdated."""

from airflow.sdk import Param, dag, task

from extractor import scheduling


@dag(
    schedule=None,
    max_active_runs=1,
    default_args=scheduling.TASK_DEFAULTS,
    params={
        "from": Param(None, type=["null", "string"], format="date", description="The first exam date."),
        "to": Param(None, type=["null", "string"], format="date", description="The last exam date, included."),
        "force": Param(False, type="boolean", description="Extract again even what is up to date."),
        **scheduling.LOADING_PARAMS,
    },
    doc_md=__doc__,
    tags=["ctreg"],
)
def ctreg_backfill():
    @task
    def plan(params=None):
        return scheduling.plan(params, backfill=True)

    # Each batch is published as it passes, so that years of reports never wait at once. The nightly run goes first.
    @task(**scheduling.MODEL_WORKERS, priority_weight=-100, weight_rule="absolute")
    def load(share):
        scheduling.work(share, ["extract", "check", "publish"])

    @task(trigger_rule="all_done")
    def summary(shares):
        return scheduling.summarize(shares)

    shares = plan()
    load.expand(share=shares) >> summary(shares)


ctreg_backfill()
