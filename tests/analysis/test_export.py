import csv
import json
import tracemalloc
from datetime import date, datetime
from pathlib import Path
from random import Random

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from pyarrow import parquet
from typer.testing import CliRunner

from extractor.analysis import selections, workbook
from extractor.analysis.export import export
from extractor.analysis.tables import COUNTING, REPORTED
from extractor.cli import app
from extractor.errors import ConfigError, CtregError
from extractor.resources import SQL
from tests.analysis.cohort import FORMULA_ID, NODE_WORDS
from tests.site import MARKER, execute

FORMATS = ("csv", "xlsx", "parquet")
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "{=1}"]
AWKWARD = [
    "\ufeffmark", "007", "1e5", "12345678901234567890", "NA", "null", "TRUE", "2024-01-02", "右肺上叶 😀", 'a "b", c',
    "two\nlines\r\n", " padded ", "'quoted", "\\.", "\\N", "\x01", "_x000D_", "<r><t>rich</t></r>", "http://host/",
    None, *FORMULAS,
]  # fmt: skip


def read(path: Path) -> dict[str, list[dict]]:
    """Each table's rows, as another program finds them."""
    if path.is_dir():
        return {name: rows for file in path.iterdir() for name, rows in read(file).items()}
    if path.suffix == ".parquet":
        return {path.stem: parquet.read_table(path).to_pylist()}
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        return {path.stem: [dict(zip(header, row or [""], strict=True)) for row in rows]}
    tables = {}
    for sheet in openpyxl.load_workbook(path):
        assert not [cell for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
        header, *rows = ([unescape(each) if isinstance(each, str) else each for each in row] for row in sheet.values)
        tables[sheet.title] = [dict(zip(header, row, strict=True)) for row in rows]
    return tables


@pytest.fixture
def answer(cohort, tmp_path):
    def exported(query: str, form: str) -> dict[str, list[dict]]:
        (tmp_path / "answer.sql").write_text(query, encoding="utf-8")
        export(cohort.registry_url, tmp_path / f"answer.{form}", query=tmp_path / "answer.sql")
        return read(tmp_path / f"answer.{form}")

    return exported


@pytest.mark.parametrize("form", FORMATS)
def test_an_export_has_every_row_with_site_codes_and_no_report_text(cohort, tmp_path, form):
    done = export(cohort.registry_url, tmp_path / "out", form)
    tables = read(tmp_path / "out")
    counts = " UNION ALL ".join(f"SELECT '{name}', count(*) FROM registry.{name}" for name in (*COUNTING, *REPORTED))
    dictionary = tables.pop("dictionary")
    assert {name: len(rows) for name, rows in tables.items()} == dict(cohort.rows(counts))
    assert done == (len(tables), sum(map(len, tables.values())))
    everything = json.dumps(tables, ensure_ascii=False, default=str)
    assert MARKER not in everything and NODE_WORDS not in everything
    assert {row["patient_id"]: row["icd_o_3_site"] for row in tables["tumors"]} == {
        "007": "C34.1", "b": "C34.3", "c": "C34.2", "e": "C34.3", "h": "C34.1", "i": "C34.9",
    }  # fmt: skip
    assert tables["reports"][0]["report_id"] == "0001"
    assert ("'" * (form == "csv") + FORMULA_ID) in [row["patient_id"] for row in tables["patients"]]
    described = {(row["table"], row["column"]) for row in dictionary if row["meaning"]}
    assert described >= {(name, column) for name, rows in tables.items() for row in rows for column in row}


def test_report_text_comes_only_when_asked_for(cohort, analyst_url, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(ConfigError, match="Give --with-text"):
        export(cohort.registry_url, out, tables=["evidence_quotes"])
    with pytest.raises(ConfigError, match="only the registry's owner reads report text"):
        export(analyst_url, out, with_text=True)
    export(cohort.registry_url, out, tables=["lymph_nodes"], with_text=True)
    assert NODE_WORDS in [row["quote"] for row in read(out)["evidence_quotes"]]
    assert MARKER in read(out)["report_texts"][0]["text"]
    assert (out / "report_texts.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with pytest.raises(ConfigError, match="holds report text from an earlier export"):
        export(cohort.registry_url, out)


@pytest.mark.parametrize("form", FORMATS)
def test_any_text_comes_back_as_it_is_stored(answer, form, monkeypatch):
    monkeypatch.setattr(selections, "BLOCK_BYTES", 50)
    random = Random(0)
    texts = AWKWARD + ["".join(random.choices("=\"',;\n\r\t \\<>&0肺😀", k=random.randint(1, 9))) for _ in range(300)]
    rows = answer(f"SELECT json_array_elements_text($j${json.dumps(texts)}$j$) AS cell", form)["answer"]
    cells = [row["cell"] for row in rows]
    if form == "csv":
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]
        cells = [cell.removeprefix("'") or None for cell in cells]
    assert cells == texts


TYPED = """
    SELECT -2.5::float AS mm, 3 AS whole, 9007199254740993 AS big, 1.5 AS share, true AS yes, date '2024-02-29' AS day,
           date '1899-12-31' AS early, timestamptz '2024-01-02 11:04:05+08' AS time, ARRAY['a', '肺'] AS flags,
           NULL::float AS nothing; -- 100% :typed
"""


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ("csv", ["-2.5", "3", "9007199254740993", "1.5", "true", "2024-02-29", "1899-12-31", "2024-01-02 03:04:05+00",
                 '["a","肺"]', ""]),
        ("xlsx", [-2.5, 3, "9007199254740993", 1.5, True, datetime(2024, 2, 29), "1899-12-31",
                  datetime(2024, 1, 2, 3, 4, 5), '["a","肺"]', None]),
        ("parquet", [-2.5, 3, 9007199254740993, 1.5, True, date(2024, 2, 29), date(1899, 12, 31),
                     datetime.fromisoformat("2024-01-02 03:04:05Z"), '["a","肺"]', None]),
    ],
)  # fmt: skip
def test_values_keep_their_types(answer, form, values):
    assert [list(row.values()) for row in answer(TYPED, form)["answer"]] == [values]


def test_rows_beyond_a_sheet_go_on_in_the_next(answer, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    sheets = answer("SELECT generate_series(1, 9) AS n", "xlsx")
    assert {name: [row["n"] for row in rows] for name, rows in sheets.items()} == {
        "answer": [1, 2, 3],
        "answer (2)": [4, 5, 6],
        "answer (3)": [7, 8, 9],
    }


def test_text_beyond_a_cell_goes_on_in_the_next(answer):
    (row,) = answer("SELECT repeat('😀', 20000) || repeat('=肺', 40000) AS text, 'end' AS after", "xlsx")["answer"]
    assert row.pop("after") == "end"
    assert list(row)[:2] == ["text", "text (2)"]
    assert "".join(row.values()) == "😀" * 20000 + "=肺" * 40000
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in row.values()) <= 32767


def test_text_that_outgrows_its_columns_overwrites_no_other(answer):
    growing = "set_config('test.n', concat(current_setting('test.n', true), 'x'), true)"  # longer at each reading
    with pytest.raises(CtregError, match="other rows when run again"):
        answer(f"SELECT repeat({growing}, 16000) AS text, 1 AS after", "xlsx")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_query_is_read_as_an_editor_saves_it(cohort, tmp_path, encoding):
    (query := tmp_path / "a.sql").write_bytes(
        "-- 肺癌的病例数\r\nSELECT count(*) AS 病例 FROM tumors;\r\n".encode(encoding)
    )
    export(cohort.registry_url, tmp_path / "a.csv", query=query)
    assert read(tmp_path / "a.csv") == {"a": [{"病例": "6"}]}


@pytest.mark.parametrize("form", FORMATS)
def test_rows_are_not_gathered_in_memory(cohort, tmp_path, form, monkeypatch):
    monkeypatch.setattr(selections, "BLOCK_BYTES", 50_000)
    (query := tmp_path / "wide.sql").write_text("SELECT repeat('x', 5000) || n FROM generate_series(1, 1000) n")
    export(cohort.registry_url, tmp_path / f"warm.{form}", tables=["runs"])
    tracemalloc.start()
    try:
        assert export(cohort.registry_url, tmp_path / f"wide.{form}", query=query).rows == 1000
        assert tracemalloc.get_traced_memory()[1] < 2_500_000  # half of the rows
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT nothing FROM tumors", 'must hold one SELECT query: column "nothing" does not exist'),
        ("DELETE FROM reports", "must hold one SELECT query"),
        ("SELECT 1; SELECT 2;", "must hold one SELECT query"),
        ("SELECT 1 AS a, 2 AS a", "two columns the name a"),
        ("SELECT nextval('batch_ids')", "ReadOnlySqlTransaction"),
        ("SELECT text::integer FROM report_texts", "^Reading the registry failed with InvalidTextRepresentation.$"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_the_earlier_file(answer, tmp_path, query, message):
    (tmp_path / "answer.csv").write_text("earlier")
    with pytest.raises(CtregError, match=message):
        answer(query, "csv")
    assert (tmp_path / "answer.csv").read_text() == "earlier"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["answer.csv", "answer.sql"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("all.csv", {}, "holds one table.*--table tumors"),
        ("all.xls", {}, "neither a .csv, .xlsx or .parquet file"),
        ("all.xlsx", {"form": "csv"}, "not a name for --format csv"),
        ("out", {"tables": ["source_reports"]}, "no table 'source_reports'.*tumors"),
        ("out", {"tables": ["tumors"], "query": Path("a.sql")}, "neither --table"),
    ],
)
def test_a_mistaken_request_is_explained(cohort, tmp_path, name, options, message):
    with pytest.raises(ConfigError, match=message):
        export(cohort.registry_url, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_database_with_no_registry_is_left_without_one(site, tmp_path):
    with pytest.raises(ConfigError, match="has no registry"):
        export(site.registry_url, tmp_path / "out")
    assert execute(site.registry_url, "SELECT to_regnamespace('registry')") == [(None,)]


def test_an_analyst_exports_from_the_command_line(analyst_url, tmp_path):
    def run(*arguments) -> str:
        done = CliRunner().invoke(app, ["export", "--registry", analyst_url, *map(str, arguments)])
        assert done.exit_code == 0, done.exception
        return done.stdout

    assert "1 table, 6 rows in" in run("--table", "tumors", "-o", tmp_path / "癌症.CSV")
    assert "2 tables, 8 rows in" in run("--table", "Tumors,registry.runs", "-o", tmp_path / "new" / "two.xlsx")
    run("--query", SQL / "examples" / "metastatic_sites.sql", "-o", tmp_path / "sites.parquet")
    assert read(tmp_path / "sites.parquet") == {"sites": [{"site": "adrenal", "cancers": 1}]}
