"""Trains on corrections and labelled files, and promotes the model if it is better, as `ctreg retrain` does."""

import os

from airflow.sdk import Param, dag, task

from extractor import scheduling


@dag(
    schedule="0 4 * * 0",
    catchup=False,
    max_active_runs=1,
    default_args=scheduling.TASK_DEFAULTS,
    params={
        "labelled": Param(
            [name for name in os.environ.get("CTREG_LABELLED", "").split(os.pathsep) if name],
            type=["null", "array"],
            items={"type": "string"},
            description="Labelled files or folders, as the worker sees them.",
        )
    },
    doc_md=__doc__,
    tags=["ctreg"],
)
def ctreg_retraining():
    @task(**scheduling.MODEL_WORKERS)
    def retrain(params=None):
        return scheduling.retrain(params["labelled"])

    retrain()


ctreg_retraining()
