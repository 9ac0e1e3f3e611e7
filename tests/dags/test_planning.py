"""The task `plan`, with no scheduler. It runs in a process of its own, since importing Airflow takes over logging."""

import json
import os
import subprocess
import sys
from dataclasses import fields

import pytest

from extractor.loading.jobs import Options
from tests.source.senders import oru

SCRIPT = """
import json, sys
from extractor import scheduling

scheduling._REPORTS_A_TASK = 2
params = {name: param.value for name, param in scheduling.LOADING_PARAMS.items()} | {"force": False}
try:
    outcome = len(scheduling.plan(params | json.loads(sys.argv[1]), backfill=True))
except Exception as error:
    outcome = f"{type(error).__name__}: {error}"
print(json.dumps([list(params), outcome]))
"""


@pytest.fixture
def plan(site, tmp_path):
    def plan(params: dict, registry: bool = True, source: str = site.source_url):
        environment = os.environ | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW_CONN_CTREG_SOURCE": source}
        environment |= {"AIRFLOW_CONN_CTREG_REGISTRY": site.registry_url} if registry else {}
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT, json.dumps(params)], env=environment)
        return json.loads(printed.splitlines()[-1])

    return plan


def test_a_connection_that_cannot_be_looked_up_is_tried_again(plan):
    _, outcome = plan({"from": None, "to": None}, registry=False)
    assert outcome.startswith("CtregError: Airflow did not give the Connection ctreg_registry")


def test_a_wrong_param_fails_for_good_under_its_name_in_the_form(plan):
    params, outcome = plan({"from": "2024-03-01", "to": None})
    assert outcome == "AirflowFailException: A range of dates needs both the param 'from' and the param 'to'."
    assert {field.name for field in fields(Options)} - {"progress"} <= set(params)


def test_a_long_backfill_is_cut_into_short_tasks(plan, site):
    site.add_all({"report_id": f"r{number}", "text": "Clear.", "exam_date": "2024-03-01"} for number in range(24))
    assert plan({"from": "2024-03-01", "to": "2024-03-01", "batch_size": 1})[1] == 12


def test_a_connection_may_name_a_drop_folder(plan, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    (folder / "a.hl7").write_text(oru("r1") + oru("r2") + oru("r3"))
    os.utime(folder / "a.hl7", (0, 0))
    source = json.dumps({"conn_type": "fs", "extra": {"path": str(folder)}})
    assert plan({"from": "2024-03-01", "to": "2024-03-31", "batch_size": 1}, source=source)[1] == 3
