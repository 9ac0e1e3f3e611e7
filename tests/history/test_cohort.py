"""A scripted cohort over six years, in a real registry. The expected rows were worked out from the script."""

from random import Random

import pytest

from tests.site import cancer, lesion, says, screen, stage

# report: (patient, date, facts)
COHORT = {
    # Screened: one nodule grows into a cancer that is resected; one is stable, and once goes unmentioned.
    "a1": ("ann", "2019-03-01", says(lesion("RUL", 5), lesion("LLL", 4), lung_rads=screen("2"))),
    "a2": ("ann", "2020-02-29", says(lesion("RUL", 7), lung_rads=screen("3"))),
    "a3": ("ann", "2020-06-01", says(lesion("LLL", 4), cancer("RUL", 12), stage=stage("IA2", primary=1))),
    "a4": ("ann", "2021-06-01", says(lesion("LLL", 4))),
    # One cancer, scanned four times: it responds, then progresses.
    "b1": ("bo", "2020-01-10", says(cancer("LUL", 50), stage=stage("IIIA"))),
    "b2": ("bo", "2020-05-10", says(cancer("LUL", 30), stage=stage("IA3", "treated"))),
    "b3": ("bo", "2020-09-10", says(cancer(None, 31, side="left"), stage=stage("IB", "treated"))),
    "b4": ("bo", "2021-01-10", says(cancer("LUL", 40), stage=stage("IVA", "treated"))),
    # A second primary in the other lung, four years on.
    "c1": ("cai", "2019-07-01", says(cancer("RLL", 22), stage=stage("IA3"))),
    "c2": ("cai", "2021-07-01", says()),
    "c3": ("cai", "2023-07-01", says(cancer("LUL", 35), stage=stage("IB"))),
    # First seen after treatment elsewhere.
    "d1": ("dov", "2022-02-02", says(cancer("RML", 18), stage=stage("IA2", "treated"))),
    # Two nodules of one lobe that their sizes tell apart; then a third.
    "e1": ("eva", "2022-04-01", says(lesion("RLL", 3), lesion("RLL", 9))),
    "e2": ("eva", "2023-04-01", says(lesion("RLL", 9), lesion("RLL", 3))),
    "e3": ("eva", "2024-04-01", says(lesion("RLL", 3, change="new"), lesion("RLL", 9))),
    # Two that nothing tells apart.
    "f1": ("fu", "2022-08-01", says(lesion("LUL", 4), lesion("LUL", 4))),
    "f2": ("fu", "2023-08-01", says(lesion("LUL", 4), lesion("LUL", 6))),
    # A clear screen, then a nodule that only the history shows to be new.
    "g1": ("gil", "2023-01-05", says(lung_rads=screen("1"))),
    "g2": ("gil", "2024-01-05", says(lesion("RML", 5, density="solid"), lung_rads=screen("2"))),
    # No patient: each stands alone.
    "x1": (None, "2024-05-01", says(cancer("RUL", 45), stage=stage("IIA"))),
    "x2": (None, "2024-06-01", says(cancer("RUL", 45), stage=stage("IIA"))),
}
TUMORS = [  # patient, first report, first date, stage, exams, standalone
    ("ann", "a3", "2020-06-01", "IA2", 1, False),
    ("bo", "b1", "2020-01-10", "IIIA", 4, False),
    ("cai", "c1", "2019-07-01", "IA3", 1, False),
    ("cai", "c3", "2023-07-01", "IB", 1, False),
    ("dov", "d1", "2022-02-02", None, 1, False),
    (None, "x1", "2024-05-01", "IIA", 1, True),
    (None, "x2", "2024-06-01", "IIA", 1, True),
]
NODULES = [  # first report, lobe, exams, growth
    ("a1", "LLL", 3, 0), ("a1", "RUL", 3, 7), ("b1", "LUL", 4, -10), ("c1", "RLL", 1, None), ("c3", "LUL", 1, None),
    ("d1", "RML", 1, None), ("e1", "RLL", 2, 0), ("e1", "RLL", 3, 0), ("e3", "RLL", 1, None),
    ("f1", "LUL", 2, None), ("f1", "LUL", 2, None), ("g2", "RML", 1, None),
    ("x1", "RUL", 1, None), ("x2", "RUL", 1, None),
]  # fmt: skip


def load(site, report_ids=COHORT):
    rows = [(report_id, *COHORT[report_id]) for report_id in report_ids]
    site.add_all(dict(zip(("report_id", "patient_id", "exam_date", "text"), row, strict=True)) for row in rows)
    site.run()


def tumors(site):
    return site.rows("""
        SELECT patient_id, report_id, first_date::text, stage_group, exam_count, standalone
        FROM registry.tumors ORDER BY report_id
    """)


def nodules(site):
    return site.rows("SELECT report_id, lobe, exam_count, growth_mm FROM registry.nodules ORDER BY 1, 2, 3")


def test_the_cohort_gives_the_rows_written_down_for_it(site):
    load(site)
    assert tumors(site) == TUMORS
    assert nodules(site) == NODULES
    assert site.rows("SELECT count(*), count(nodule_id) FROM registry.lesions") == [(26, 26)]
    assert site.rows("SELECT count(*), count(DISTINCT tumor_id) FROM registry.staging") == [(10, 7)]
    # 365 days * ln 2 / (3 * ln (7 / 5))
    assert site.rows("SELECT prior_report_id, doubling_days FROM registry.lesions WHERE report_id = 'a2'") == [
        ("a1", 250.6)
    ]
    assert site.rows("SELECT recist_like FROM registry.lesions WHERE patient_id = 'bo' ORDER BY exam_date") == [
        (None,), ("partial_response",), ("partial_response",), ("progression",),
    ]  # fmt: skip


def test_lung_rads_with_history_is_a_column_of_its_own(site):
    load(site)
    assert site.rows("SELECT report_id, category, category_with_history FROM registry.screening ORDER BY 1") == [
        ("a1", "2", "2"),
        ("a2", "3", "4A"),  # growing
        ("g1", "1", "1"),
        ("g2", "2", "3"),  # new
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_arrival_makes_no_difference(site, seed):
    waiting = Random(seed).sample(list(COHORT), len(COHORT))
    while waiting:
        load(site, waiting[: seed + 1])
        del waiting[: seed + 1]
    assert (tumors(site), nodules(site)) == (TUMORS, NODULES)
    assert site.snapshot() == site.snapshot_of_a_clean_load()


@pytest.mark.parametrize(
    ("report_id", "change", "query", "expected"),
    [
        ("b1", {"text": says(cancer("LUL", 72), stage=stage("IIIB"))}, "stage_group FROM registry.tumors", [("IIIB",)]),
        ("b1", None, "report_id, stage_group FROM registry.tumors", [("b2", None)]),
        ("b1", {"report_status": "cancelled"}, "exam_count FROM registry.nodules", [(3,)]),
        ("b4", {"exam_date": "2019-12-01"}, "report_id, growth_mm FROM registry.nodules", [("b4", -9)]),
        ("b2", {"patient_id": "dov"}, "exam_count FROM registry.tumors", [(3,)]),
        ("x1", {"patient_id": "bo"}, "side FROM registry.tumors", [("left",), ("right",)]),
    ],
    ids=["amended", "deleted", "cancelled", "redated", "moved away", "moved in"],
)
def test_a_correction_gives_what_a_clean_load_would(site, report_id, change, query, expected):
    load(site)
    if change:
        site.edit(report_id, **change)
    else:
        site.delete(report_id)
    site.run()
    assert site.rows(f"SELECT {query} WHERE patient_id = 'bo' ORDER BY 1") == expected
    assert site.snapshot() == site.snapshot_of_a_clean_load()


def test_ids_outlive_earlier_and_later_exams_and_the_loss_of_the_first(site):
    query = "SELECT nodule_id FROM registry.nodules UNION ALL SELECT tumor_id FROM registry.tumors"
    load(site, ["b2"])
    ids = site.rows(query)
    load(site, ["b1", "b3", "b4"])
    assert site.rows(query) == ids
    site.delete("b1")
    site.run()
    assert site.rows(query) == ids
