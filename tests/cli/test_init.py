"""From an unknown database to a config file that loads it."""

import tomllib

import pytest
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import ConfigError
from extractor.loading.proposal import proposed_config
from extractor.loading.settings import load_settings
from extractor.source.settings import SourceSettings
from extractor.source.survey import survey

MASS = "CT chest. There is a 42 mm mass in the right upper lobe, consistent with lung cancer."


def init(*arguments):
    return CliRunner().invoke(app, ["init", *map(str, arguments)], catch_exceptions=False)


def test_the_proposal_loads_a_table_with_a_hospital_s_own_names(any_site, tmp_path):
    site = any_site
    site.in_source("DROP TABLE ct_reports")
    site.in_source("CREATE TABLE people (id integer, mrn text, dob text, gender text, address text)")
    site.in_source("""
        CREATE TABLE rad (rk integer, accession_no text, mrn text, performed text, exam_desc text, state text,
                          sexo text, dictation text, ward text)
    """)
    rows = [
        {"id": day, "day": f"{day:02}/02/2024", "exam": "CT CHEST" if day > 3 else "XR CHEST", "text": f"{MASS}\x1b[2J"}
        | {"state": "SIGNED" if day < 15 else "HOLD", "sex": "HM"[day % 2]}
        for day in range(1, 16)
    ]
    site.in_source("INSERT INTO rad VALUES (:id, :id, :id, :day, :exam, :state, :sex, :text, 'B')", rows)
    done = init("--source", site.source_url, "--registry", site.registry_url)
    assert tomllib.loads(done.stdout)["source"]["columns"] == {
        "report_id": "rk", "text": "dictation", "patient_id": "mrn", "exam_date": "performed", "sex": "sexo",
        "accession": "accession_no", "report_status": "state", "procedure": "exam_desc",
    }  # fmt: skip
    assert '# "hold": 1 row(s)' in done.stdout and "Not read: ward." in done.stdout and "mass" not in done.stdout
    assert done.stderr.count(MASS) == done.stderr.count("=> 1 lesion(s)") == 10
    assert "exam_date 2024-02-04" in done.stderr and "\x1b" not in done.stderr
    assert site.rows("SELECT to_regnamespace('registry')") == [(None,)]

    (config := tmp_path / "ctreg.toml").write_text(done.stdout, encoding="utf-8")
    site.config = load_settings(config).source.model_dump()
    assert site.run().quarantined == 1
    assert site.rows("SELECT sex FROM registry.patients WHERE patient_id = '5'") == [("female",)]
    assert init("--config", config).stdout == done.stdout
    with pytest.raises(ConfigError, match="exists"):
        init("--source", site.source_url, "-o", config)


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        (
            "报告编号, 检查号, 检查所见, 诊断意见",
            "(1, 7, '右肺上叶见结节，直径约8mm。', '右肺结节。')",
            {"report_id": "报告编号", "accession": "检查号", "findings": "检查所见", "impression": "诊断意见"},
        ),
        (
            "note_id, line, note_text",
            "(1, 1, 'CT chest.'), (1, 2, 'The lungs are clear.')",
            {"report_id": "note_id", "sequence": "line", "text": "note_text"},
        ),
    ],
)
def test_sections_and_lines_are_recognised(site, columns, rows, expected):
    site.in_source(f"CREATE TABLE other ({columns})")
    site.in_source(f"INSERT INTO other VALUES {rows}")
    assert survey(site.settings.source).settings.columns == expected


def test_no_password_is_written(site):
    found = survey(site.settings.source)
    proposal = proposed_config(found, "postgresql://me:SECRET@db/registry?sslpassword=SECRET", hold_batches=True)
    assert "SECRET" not in proposal
    assert tomllib.loads(proposal)["registry"] == {"url": "postgresql://me@db/registry"}


@pytest.mark.parametrize(("table", "message"), [(None, "Found no table"), ("nowhere", "Cannot read nowhere")])
def test_a_source_without_reports_is_named(site, table, message):
    site.in_source("DROP TABLE ct_reports")
    with pytest.raises(ConfigError, match=message):
        survey(SourceSettings(url=site.source_url, table=table))
