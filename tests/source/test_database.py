from datetime import datetime

import pytest

from extractor.errors import ConfigError, CtregError, DatabaseError
from extractor.loading.settings import load_settings
from extractor.source.database import SourceDatabase
from extractor.source.settings import SourceSettings


def test_a_config_file_maps_table_columns_and_status_words(any_site, tmp_path):
    for statement in (
        'CREATE TABLE "RIS" ("No" integer, "报告" text, "STATE" integer, "Exam Date" text)',
        """INSERT INTO "RIS" VALUES (17, '结节', 3, '01/02/2024'), (18, '结节', 9, NULL)""",
    ):
        any_site.in_source(statement.replace('"', "`") if any_site.source_url.startswith("mysql") else statement)
    config = tmp_path / "ctreg.toml"
    config.write_text(
        """
        [source]
        table = "RIS"
        date_order = "dmy"
        columns = { report_id = "no", text = "报告", report_status = "State" }
        statuses = { final = [3], cancelled = [9] }
        """,
        encoding="utf-8",
    )
    any_site.config = load_settings(config).source.model_dump(exclude={"url"})
    any_site.run()
    assert any_site.rows("SELECT report_id, status, exam_date::text FROM registry.reports ORDER BY 1") == [
        ("17", "ok", "2024-02-01"),
        ("18", "cancelled", None),
    ]


def test_a_query_may_hold_colons_percent_signs_and_comments(any_site):
    any_site.add("r1", "CT :chest 5%")
    any_site.add("r2", "MR")
    any_site.config = {"query": "SELECT report_id, text FROM ct_reports WHERE text LIKE 'CT :chest%' -- CT only"}
    any_site.run()
    assert any_site.statuses() == {"r1": "ok"}


@pytest.mark.parametrize(
    ("kind", "stored", "report_id"),
    [
        ("numeric(10, 2)", "17", "17"),
        ("char(8)", "007", "007"),
        ("uuid", "00000000-0000-0000-0000-000000000017", "00000000-0000-0000-0000-000000000017"),
    ],
)
def test_ids_of_any_type_and_times_with_a_zone(postgres_site, kind, stored, report_id):
    postgres_site.in_source(f"CREATE TABLE typed (report_id {kind}, text text, updated_at timestamptz)")
    postgres_site.in_source(f"INSERT INTO typed VALUES ('{stored}', 'Clear.', '2024-01-01 08:00+08')")
    postgres_site.in_source("ALTER DATABASE source SET timezone = 'Asia/Shanghai'")
    postgres_site.config = {"query": "SELECT report_id, text::text, updated_at FROM public.typed;"}
    postgres_site.run()
    assert postgres_site.rows("SELECT report_id, updated_at FROM registry.source_reports") == [
        (report_id, datetime(2024, 1, 1))
    ]


def test_bad_bytes_quarantine_their_report_alone(site):
    site.add("good")
    site.in_source("INSERT INTO ct_reports (report_id, text) VALUES ('bad', CAST(x'41ff42' AS text))")
    site.run()
    assert site.statuses() == {"good": "ok", "bad": "quarantined"}


def test_a_query_cannot_write(postgres_site):
    postgres_site.add("r1")
    postgres_site.in_source("CREATE SEQUENCE counter")
    postgres_site.config = {"query": "SELECT nextval('counter') AS report_id, text FROM ct_reports"}
    with pytest.raises(DatabaseError, match="ReadOnlySqlTransaction"):
        postgres_site.run()


def test_mysql_ids_that_differ_in_case_and_zero_dates(mysql_site):
    mysql_site.add("a1", "Lower.")
    mysql_site.add("A1", "Upper.")
    mysql_site.config = {"query": "SELECT report_id, text, '0000-00-00' AS exam_date FROM ct_reports"}
    mysql_site.run(batch_size=1)
    assert set(mysql_site.rows("SELECT report_id, text, exam_date, fault FROM registry.source_reports")) == {
        ("a1", "Lower.", None, None),
        ("A1", "Upper.", None, None),
    }


def test_a_failure_does_not_quote_the_report(postgres_site):
    postgres_site.add("r1", "MARKER")
    postgres_site.config = {"query": "SELECT report_id, text, text::integer AS age FROM ct_reports"}
    with pytest.raises(DatabaseError, match="The source failed") as raised:
        postgres_site.run()
    assert "MARKER" not in f"{raised.value} {postgres_site.rows('SELECT * FROM registry.runs')}"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"table": "nowhere"}, "Cannot read table nowhere"),
        ({"query": "SELECT report_id FROM ct_reports"}, "no column 'text'; it has report_id"),
        ({"columns": {"age": "years"}}, "no column 'years'"),
    ],
)
def test_a_wrong_table_or_column_is_named(any_site, config, message):
    any_site.config = config
    with pytest.raises(ConfigError, match=message):
        any_site.run()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("postgres://me:SECRET@/db?host={folder}", "Cannot connect to the source"),
        ("postgresql://me:a@SECRET@/db?host={folder}", "source"),
        ("me:SECRET", "not a URL"),
        ("nosuch://me:SECRET@/db", "does not know"),
        ("sqlite:///{folder}/missing.db", "no SQLite file"),
    ],
)
def test_a_bad_url_is_one_line_without_its_password(tmp_path, url, message):
    with pytest.raises(CtregError, match=message) as raised:
        SourceDatabase(SourceSettings(url=url.format(folder=tmp_path)))
    assert "SECRET" not in str(raised.value)
    assert "\n" not in str(raised.value)
    assert not list(tmp_path.iterdir())
