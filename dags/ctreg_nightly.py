"""Loads new, changed and deleted reports, as `ctreg run` does."""

from airflow.sdk import Param, dag, task

from extractor import scheduling


@dag(
    schedule="30 1 * * *",
    catchup=False,
    max_active_runs=1,
    default_args=scheduling.TASK_DEFAULTS,
    params={
        "full": Param(False, type="boolean", description="Compare every report, whatever its updated_at says."),
        **scheduling.LOADING_PARAMS,
    },
    doc_md=__doc__,
    tags=["ctreg"],
)
def ctreg_nightly():
    @task
    def plan(params=None):
        return scheduling.plan(params)

    @task(**scheduling.MODEL_WORKERS)
    def extract(share):
        scheduling.work(share, ["extract"])

    # These run whatever came before, so that one failed share costs no other, and the run is always closed.
    @task(trigger_rule="all_done")
    def quality(shares):
        scheduling.work(scheduling.whole(shares), ["check"])

    @task(trigger_rule="all_done")
    def publish(shares):
        scheduling.work(scheduling.whole(shares), ["publish"])

    @task(trigger_rule="all_done")
    def summary(shares):
        return scheduling.summarize(shares)

    shares = plan()
    extract.expand(share=shares) >> quality(shares) >> publish(shares) >> summary(shares)


ctreg_nightly()
