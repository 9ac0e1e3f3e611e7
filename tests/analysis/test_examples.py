"""Every example query gives the right answer for the scripted cohort."""

from datetime import date
from decimal import Decimal

import pytest

from extractor.resources import SQL
from tests.analysis.cohort import FORMULA_ID, NODE_WORDS
from tests.site import execute

day = date.fromisoformat
READS_TEXT = {"node_evidence"}
ANSWERS = {
    "cancers_by_year": [(2021, 4, 0, 2, 0, 1, 1, 0), (2022, 1, 0, 0, 0, 0, 0, 1), (2025, 1, 0, 0, 0, 1, 0, 0)],
    "cases_by_status": [("confirmed", "treated_cancer", 2, 2), ("suspected", "called_cancer", 4, 4)],
    # Suspected on 1 May 2021, and first told to be a cancer on 1 March 2022. The other came known.
    "time_to_diagnosis": [(2021, 1, 304, 304, 730)],
    "confirmed_by_stage": [("I", 1, 1), ("III", 0, 2), ("IV", 0, 1), ("unknown", 1, 0)],
    "first_and_latest_stage": [("I", "I", 1), ("I", "IV", 1), ("III", "III", 2), ("IV", "IV", 1), ("unknown", "I", 1)],
    "stage_reasons": [
        ("T1b", "size", 3, 0),
        ("T2a", "size", 1, 0),
        ("T3", "invades_chest_wall", 1, 0),
        ("N0", "no_counted_node", 3, 0),
        ("N2", "subcarinal_node", 1, 0),
        ("N2a", "subcarinal_node", 1, 0),
        ("M0", "no_metastasis_seen", 4, 0),
        ("M1b", "one_distant_metastasis", 1, 1),
    ],
    "possibly_higher_stage": [("b", "b1", day("2021-02-01"), "T2a", "N2", "M0", "IIIA", "IVA")],
    "metastatic_sites": [("adrenal", 1)],
    # Four times the diameter is six doublings, in 730 days.
    "growing_nodules": [("007", "RUL", day("2020-03-01"), 5, 5, 20, 122)],
    "nodule_timeline": [
        ("007", "RUL", day("2020-03-01"), 5, None, None, None),
        ("007", "RUL", day("2021-03-01"), 10, 365, 5, 122),
        ("007", "RUL", day("2021-05-01"), 11, 61, 1, None),
        ("007", "RUL", day("2021-06-20"), 14, 50, 3, 48),
        ("007", "RUL", day("2022-03-01"), 20, 254, 6, 164),
    ],
    "lung_rads": [
        (2020, "1", 1, Decimal(50)),
        (2020, "2", 1, Decimal(50)),
        (2021, "3", 1, Decimal(25)),
        (2021, "4A", 2, Decimal(50)),
        (2021, "4B", 1, Decimal(25)),
    ],
    "overdue_follow_up": [
        ("h", day("2025-02-01"), "work_up", "called_cancer", day("2025-02-01")),
        ("c", day("2022-05-01"), "work_up", "called_cancer", day("2022-05-01")),
        ("e", day("2021-08-01"), "lung_rads", "4B", day("2021-08-01")),
        ("b", day("2021-02-01"), "work_up", "called_cancer", day("2021-02-01")),
        (FORMULA_ID, day("2021-01-15"), "lung_rads", "3", day("2021-07-15")),
    ],
    "follow_up_on_time": [
        ("fleischner", "solid_single_from_6_mm", 1, 0, 1, 0),
        ("lung_rads", "1", 1, 0, 0, 1),
        ("lung_rads", "2", 1, 1, 0, 0),
        ("lung_rads", "3", 1, 0, 0, 1),
        ("lung_rads", "4A", 1, 1, 0, 0),
        ("lung_rads", "4B", 2, 0, 1, 1),
        ("work_up", "called_cancer", 6, 0, 3, 3),
    ],
    "node_evidence": [("b1", "subcarinal", 14, NODE_WORDS)],
    "quarantine": [("lesion_size", 1)],
}


@pytest.mark.parametrize("example", sorted((SQL / "examples").glob("*.sql")), ids=lambda path: path.stem)
def test_an_example_gives_the_right_answer(cohort, analyst_url, example):
    url = cohort.registry_url if example.stem in READS_TEXT else analyst_url
    rows = execute(url, example.read_text(encoding="utf-8"))
    if example.stem == "overdue_follow_up":
        rows = [row[:-1] for row in rows]  # the days overdue rise with the calendar
    assert rows == ANSWERS[example.stem]
