import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from extractor.analysis.tables import COUNTING, REPORTED
from extractor.databases import parse_url
from extractor.resources import SQL
from tests.analysis.cohort import FORMULA_ID, report, staged
from tests.review.registrar import CANCER, registrar
from tests.site import ANALYST_TABLES, cancer, execute, lesion


def counted(url: str) -> list[tuple]:
    query = " UNION ALL ".join(f"SELECT '{name}', to_jsonb(x) FROM registry.{name} x" for name in COUNTING)
    return execute(url, f"{query} ORDER BY 1, 2")


def test_the_analyst_reads_just_what_is_exported():
    assert {*COUNTING, *REPORTED} == set(ANALYST_TABLES)


def test_a_patient_has_one_row_with_first_and_latest_stage(cohort):
    assert cohort.rows("""
        SELECT patient_id, exam_count, cancer_count, first_tnm, first_stage, first_group8, latest_report_id,
               latest_stage, latest_treated
        FROM registry.patients WHERE patient_id IN ('007', 'b', 'c', 'd', 'f', 'h', 'i') ORDER BY 1
    """) == [
        ("007", 5, 1, "T1b N0 M0", "IA2", "IA2", "0005", "IVA", True),
        ("b", 1, 1, "T2a N2 M0", "IIIA", "IIIA", "b1", "IIIA", False),
        ("c", 3, 1, "T3 N0 M1b", "IVA", "IVA", "c2", "IVA", False),
        ("f", 1, 0, None, None, None, None, None, None),
        ("h", 1, 1, "T1b N2a M0", "IIB", "IIIA", "h1", "IIB", False),
        ("i", 1, 1, None, None, None, "i1", "IA3", True),
    ]


def test_no_row_that_counts_is_of_a_preliminary_report(cohort):
    values = {value for _, row in counted(cohort.registry_url) for value in row.values() if isinstance(value, str)}
    assert "b1" in values
    assert not values & {"b0", "d1", "d", "f2", "g3", "g4"}
    assert cohort.rows("SELECT long_mm FROM registry.lesions WHERE report_id = 'd1'") == [(30,)]


def test_denied_and_possible_facts_are_left_out_and_repeats_count_once(cohort):
    query = "SELECT name, count(*) FROM registry.{} GROUP BY 1 ORDER BY 1"
    assert cohort.rows(query.format("exam_facts")) == [
        ("adrenal", 3),
        ("bone", 1),
        ("chest_wall", 3),
        ("subcarinal", 1),
    ]
    assert cohort.rows(query.format("cancer_facts")) == [("adrenal", 1), ("chest_wall", 1), ("subcarinal", 1)]


@pytest.mark.parametrize(
    ("as_of", "grace_days", "overdue"),
    [
        ("2021-05-31", 30, {"b": 119}),  # staged, and nothing since
        ("2021-06-01", 30, {"b": 120, "007": 31}),  # a 4B is due at once
        ("2021-06-01", 31, {"b": 120}),
        ("2021-06-02", 0, {"b": 121, "007": 32, "j": 1}),
        ("2021-06-20", 0, {"b": 139, "j": 19}),  # the day of 007's staging CT
        ("2021-06-21", 0, {"b": 140, "007": 1, "j": 20}),  # which is only a suspicion
        ("2022-12-31", 30, {"b": 698, "c": 244, "e": 517, "f": 183, FORMULA_ID: 534, "j": 578}),
        ("2023-01-01", 30, {"b": 699, "c": 245, "e": 518, FORMULA_ID: 535, "j": 579}),  # f has a preliminary report
    ],
)
def test_follow_up_is_overdue_as_of_a_day_after_a_grace_period(cohort, as_of, grace_days, overdue):
    rows = cohort.rows(f"SELECT patient_id, days_overdue FROM registry.overdue_follow_ups('{as_of}', {grace_days})")
    assert sorted(rows) == sorted(overdue.items())


def test_the_views_follow_changes_and_deletions(site):
    site.add_all(
        [
            report("screen", "p", "2020-01-01", lesion("RUL", 9), category="4A"),
            report("later", "p", "2020-03-01", cancer("RUL", 15), **staged("T1b N0 M0")),
            report("gone", "q", "2020-01-01", category="1"),
            report("draft", "r", "2020-01-01", cancer("LLL", 35), **staged("T2a N0 M0"), status="preliminary"),
            report("alone", None, "2020-01-01", cancer("LLL", 35), **staged("T2a N0 M0")),
        ]
    )
    site.run()
    site.edit("later", patient_id="s")
    site.edit("draft", report_status="final")
    site.edit("alone", exam_date="2021-01-01")
    site.delete("gone")
    site.run()
    patients = site.rows("SELECT patient_id, first_stage FROM registry.patients ORDER BY 1")
    assert patients == [("p", None), ("r", "IB"), ("s", "IA2")]
    assert site.rows("SELECT report_id FROM registry.overdue_follow_ups") == [("screen",), ("draft",), ("later",)]
    assert site.rows("SELECT year, stage, cancers FROM registry.stage_by_year ORDER BY 1") == [
        (2020, "I", 2),
        (2021, "I", 1),
    ]


def test_a_registrars_corrections_win_in_the_views(site, pipeline):
    site.extractor = pipeline
    site.add("r1", CANCER, patient_id="p", exam_date="2024-05-01")
    screen = "Low-dose screening CT of the chest. There is a 5 mm solid nodule in the right upper lobe."
    site.add("r2", screen, patient_id="q", exam_date="2024-01-01", indication="screening")
    site.run()
    query = """
        SELECT first_stage, n_reason, stage, (SELECT count(*) FROM registry.cancer_facts), category, due_date::text
        FROM registry.patients JOIN registry.stage_reasons USING (patient_id),
             registry.stage_by_year, registry.follow_ups
        WHERE guideline = 'lung_rads'
    """
    assert site.rows(query) == [("IIIA", "subcarinal_node", "III", 1, "2", "2025-01-01")]
    with registrar(site, "ana") as ana:
        ana.edit("r1", "nodes", None)
        ana.edit("r2", "lesions", {"long_mm": 9})
    assert site.rows(query) == [("IIA", "no_counted_node", "II", 0, "4A", "2024-04-01")]


def test_a_registry_from_before_the_views_gains_them_and_its_analysts_read_them(cohort, postgres):
    url = postgres.fresh_database("registry")
    old, new = (create_engine(parse_url(each, "test"), poolclass=NullPool) for each in (url, cohort.registry_url))
    with old.begin() as connection, new.begin() as source:
        connection.exec_driver_sql("CREATE SCHEMA registry")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(SQL / "migrations"))
        command.upgrade(config, "0002")
        _copy_rows(source, connection)
        # As it then was: a preliminary report was a case, and a nodule's last size.
        connection.exec_driver_sql("""
            INSERT INTO registry.tumor_cases
            VALUES (gen_random_uuid(), 'd1', 'd', false, 'left', 'LUL', '2021-04-01', '2021-04-01', 1, 'd1');
            UPDATE registry.nodules SET long_mm = 19, last_report_id = 'f2' WHERE patient_id = 'f';
            DROP ROLE IF EXISTS admitted; CREATE ROLE admitted LOGIN; CALL registry.admit_analyst('admitted');
        """)
    with old.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    assert counted(url.replace("ctreg@", "admitted@")) == counted(cohort.registry_url)


def _copy_rows(source, target) -> None:
    for table in (
        "runs", "source_reports", "reports", "lesion_facts", "lymph_nodes", "findings", "invasions", "metastases",
        "stage_editions", "lung_rads_facts", "fleischner", "nodules", "lesion_history", "tumor_cases", "exam_history",
    ):  # fmt: skip
        columns = target.exec_driver_sql(f"""
            SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
            WHERE attrelid = 'registry.{table}'::regclass AND attnum > 0 AND attgenerated = ''
        """).scalar()
        rows = source.exec_driver_sql(f"SELECT json_agg(x)::text FROM registry.{table} x").scalar()
        target.exec_driver_sql(
            f"""INSERT INTO registry.{table} ({columns}) OVERRIDING SYSTEM VALUE
                SELECT {columns} FROM json_populate_recordset(NULL::registry.{table}, %s)""",
            (rows,),
        )
