import csv
import io
import json
import sys
import tracemalloc
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.errors import ConfigError, InputError
from extractor.source.files import read_reports
from extractor.source.formats import json_values
from extractor.source.report import Report

CHINESE = '右肺上叶见结节,大小约3.2×2.1cm;\r\n纵隔内未见"肿大"淋巴结。'
SPANISH = "Nódulo sólido de 3,2 cm en el lóbulo superior; tamaño estable.\r\nSin adenopatías mediastínicas."


def rows(text=CHINESE) -> list[dict]:
    return [{"report_id": report_id, "text": text, "exam_date": "2024-03-14"} for report_id in ("007", "008")]


def reports(text=CHINESE) -> list[Report]:
    return [Report(report_id, text, exam_date=date(2024, 3, 14)) for report_id in ("007", "008")]


def table(text=CHINESE, delimiter=",") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([["Report ID", "TEXT", "exam_date"], *map(dict.values, rows(text))])
    return out.getvalue()


def lines() -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\r\n\r\n" for row in rows())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines()),
        ("lines.json", lines()),
        ("array.JSON", json.dumps(rows(), indent=2)),
        ("wrapped.json", json.dumps({"count": 2, "reports": rows()})),
        ("jq.jsonl", "\n".join(json.dumps(row, indent=2) for row in rows())),
        ("commas.jsonl", "".join(json.dumps(row) + ",\n" for row in rows())),
        ("typed.json", '{"count": 2,\n"reports": [\n' + ",\n".join(map(json.dumps, rows())) + '\n], "errors": []}'),
        ("columns.json", pd.DataFrame(rows()).astype({"exam_date": "datetime64[ms]"}).to_json(date_format="iso")),
        ("index.json", pd.DataFrame(rows()).to_json(orient="index")),
        ("lists.json", json.dumps(pd.DataFrame(rows()).to_dict("list"))),
        ("pandas.csv", pd.DataFrame(rows()).assign(**{"Unnamed: 0": 1}).to_csv()),
        ("spaced.csv", table(delimiter="|").replace("|", ", ")),
        ("zeros.csv", table().replace("007", '="007"')),
        ("serial.csv", table().replace("2024-03-14", "45365.75")),
        ("epoch.jsonl", lines().replace('"2024-03-14"', "1710374400000")),
        ("a.csv", table()),
        ("titled.csv", "Export of 2024;;\r\n\r\n" + table(delimiter=";") + ";;\r\n"),
        ("a.tsv", table(delimiter="\t")),
        ("excel.txt", table(delimiter="\t")),
    ],
    ids=lambda value: value[:12],
)
def test_every_format_gives_the_same_reports_from_a_file_or_a_pipe(read, monkeypatch, name, content):
    assert read(name, content) == reports()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert list(read_reports(Path("-"))) == reports()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(CHINESE, "utf-8-sig"), (CHINESE, "utf-16"), (CHINESE, "gb18030"), (SPANISH, "cp1252"), (SPANISH, "utf-8")],
)
def test_usual_encodings_are_detected(read, text, encoding):
    assert read("a.csv", table(text).encode(encoding)) == reports(text)


def test_valid_utf_8_is_read_as_that_however_odd_it_looks(read):
    for text in ("Nodule, 6×5 mm.", "2.1 × 1.8 cm", "≥6 mm", "It’s 40 HU ± 5.", "masa右肺Í", "ÍÍ", "lesio\u0301nÍ"):
        assert read("a.txt", text) == [Report("a", text)]


def test_an_encoding_can_be_given(read):
    assert read("a.txt", "結節".encode("big5"), encoding="big5") == [Report("a", "結節")]


def test_a_workbook_is_read_as_excel_shows_it(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    for number in (7, 8):
        sheet = book.create_sheet()
        for row in (
            ["Title"],
            [],
            ["REPORT_ID", "Text", "Exam date"],
            [number, CHINESE.replace("\r", "_x000D_"), datetime(2024, 3, 14)],
        ):
            sheet.append(row)
        sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert list(read_reports(tmp_path / "a.xlsx")) == reports()
    assert "Skipping the sheet Sheet of a.xlsx" in caplog.text


def test_a_workbook_that_counts_days_from_1904_or_has_cut_a_text(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = datetime(1904, 1, 1)
    for row in (["report_id", "text", "exam_date"], [1, "x", 45365 - 1462], [2, "x" * 40_000]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    dated, cut = read_reports(tmp_path / "a.xlsx")
    assert dated.exam_date == date(2024, 3, 14) and "Excel has cut the text" in cut.fault


def test_parquet_from_a_file_or_a_pipe(read, monkeypatch):
    frame = pd.DataFrame(rows()).astype({"exam_date": "datetime64[ns]", "text": "category"}).assign(age=float("nan"))
    content = frame.set_index("report_id").to_parquet()
    assert read("a.parquet", content) == reports()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_reports("-")) == reports()


@pytest.mark.parametrize(
    "header",
    [
        "报告号,报告内容,检查日期",
        "检查号,检查所见,检查时间（年月日）",
        "Nº de informe,HALLAZGOS,Fecha",
        "ID,Report,StudyDate",
    ],
)
def test_usual_names_of_columns(read, caplog, header):
    assert read("a.csv", table().replace("Report ID,TEXT,exam_date", header)) == reports()
    assert f"Reading {header.split(',')[0]} as report_id" in caplog.text


def test_the_likeliest_column_wins_and_the_others_are_named(read, caplog):
    assert read("a.csv", "序号,报告号,所见,临床诊断\n1,r1,结节,咳嗽\n") == [Report("r1", "结节")]
    assert "ignoring 序号, 临床诊断" in caplog.text


def test_beside_report_id_and_text_vague_columns_and_parts_are_not_read(read, caplog):
    assert read("a.csv", "report_id,text,date,impression\n1,x,soon,y\n") == [Report("1", "x")]
    assert "add --column impression=impression" in caplog.text


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("报告号,检查所见,诊断意见\n1,右肺结节,考虑肺癌", "影像所见：\n右肺结节\n\n诊断意见：\n考虑肺癌"),
        ("id,Impresión,Hallazgos\n1,Neoplasia,Nódulo", "Hallazgos:\nNódulo\n\nConclusión:\nNeoplasia"),
        ("id,findings,impression\n1,,Cancer", "Impression:\nCancer"),
        ("id,report,impression\n1,A mass.,Cancer", "A mass.\n\nImpression:\nCancer"),
        ("id,report,impression\n1,A mass. Cancer,Cancer", "A mass. Cancer"),
    ],
)
def test_findings_and_impression_in_columns_of_their_own(read, content, text):
    assert read("a.csv", content) == [Report("1", text)]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx", ".parquet"])
def test_a_mapping_wins_and_a_files_dates_tell_their_order(tmp_path, suffix):
    dates = ["13/01/2024", "01/02/2024", "03/04/2024"]
    frame = pd.DataFrame({"KEY": ["a", "b", "c"], "Body 2": "x", "text": "y", "exam_date": dates, "age": "old"})
    path = tmp_path / f"a{suffix}"
    {
        ".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet,
        ".jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
    }[suffix](path)  # fmt: skip
    assert list(read_reports(path, columns={"report_id": "key", "text": "Body 2", "age": ""})) == [
        Report(key, "x", exam_date=date(2024, *day)) for key, day in zip("abc", [(1, 13), (2, 1), (4, 3)], strict=True)
    ]
    with pytest.raises(InputError, match=r"no column 'MRN' to read as patient_id. It has .*KEY, Body 2"):
        list(read_reports(path, columns={"report_id": "KEY", "patient_id": "MRN"}))
    with pytest.raises(ConfigError, match="no field 'body'"):
        read_reports(path, columns={"body": "text"})


@pytest.mark.parametrize("others", [[], ["13/01/2024", "01/13/2024"]])
def test_dates_that_do_not_tell_their_order_stay_ambiguous(read, others):
    content = "report_id,text,exam_date\n" + "".join(f"1,x,{day}\n" for day in ["01/02/2024", *others])
    first, *rest = read("a.csv", content)
    assert first.fault.startswith("ambiguous_date") and [report.fault for report in rest] == [None] * len(others)


@pytest.mark.parametrize(
    "text", ["检查号：\t123\t检查所见：\t结节", "ID:, Findings:\r\nNone.", "检查号\t123\n检查所见\n结节"]
)
def test_a_report_with_headings_is_no_table(read, text):
    assert read("a.txt", text) == [Report("a", text)]


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.text('a结 ,;"\\[]{}\r\n\t', max_size=12), max_size=4), st.integers(1, 40))
def test_any_text_survives_csv_and_a_json_array_read_in_blocks(tmp_path_factory, texts, block):
    expected = [Report(str(number), text) for number, text in enumerate(texts)]
    frame = pd.DataFrame({"report_id": range(len(texts)), "text": texts})
    folder = tmp_path_factory.mktemp("texts")
    frame.to_csv(folder / "a.csv", index=False, lineterminator="\r\n")
    frame.to_json(folder / "b.json", orient="records", indent=block % 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "_BLOCK", block)
        assert list(read_reports(folder, "utf-8")) == expected * 2


def test_an_array_is_read_whole_despite_nan_and_raw_tabs(read):
    content = '[{"report_id": 1, "text": "a\tb", "age": NaN}, {"report_id": 2, "text": "c"}]'
    assert read("a.json", content) == [Report("1", "a\tb"), Report("2", "c")]


def test_a_folder_is_read_in_order_and_what_is_skipped_is_told(tmp_path, caplog):
    (tmp_path / "2024").mkdir()
    for name in ("b.txt", "2024/b.txt", "scan.pdf", ".hidden.txt"):
        (tmp_path / name).write_bytes(CHINESE.encode())
    assert list(read_reports(tmp_path)) == [Report("2024/b", CHINESE), Report("b", CHINESE)]
    assert "Skipping 1 file" in caplog.text and "(.pdf)" in caplog.text


def test_a_linked_folder_is_read_once_and_a_broken_link_is_a_fault(tmp_path):
    for name in ("in", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere" / "a.txt").write_text("A nodule.")
    for link, target in (("2024", "elsewhere"), ("loop", "in"), ("gone.txt", "nothing")):
        (tmp_path / "in" / link).symlink_to(tmp_path / target)
    linked, gone = read_reports(tmp_path / "in")
    assert (linked, gone.report_id, gone.fault[:7]) == (Report("2024/a", "A nodule."), "gone", "bad_row")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", '{"report_id": 1, "text": "cut\n{"report_id": 2, "text": "x"}\n3\n{"text": "x"}',
         [("a.jsonl:1", "bad_row"), ("2", ""), ("a.jsonl:3", "bad_row"), ("a.jsonl:4", "no_id")]),
        ("a.csv", "report_id,text\n1,a nodule, 5 mm\n2,fine\n,no id\n",
         [("1", "bad_row"), ("2", ""), ("a.csv:4", "no_id")]),
        ("a.csv", "report_id,text\n1,a nodule\nand a mass\n2,fine\n(2 rows)\n",
         [("1", "bad_row"), ("a.csv:3", "bad_row"), ("2", ""), ("a.csv:5", "bad_row")]),
        ("a.csv", "report_id,text,age\n1,a nodule\nand a mass,60\n2,fine\n3,fine\n",
         [("1", "bad_row"), ("a.csv:3", "bad_row"), ("2", ""), ("3", "")]),
        ("a.csv", "report_id,text\n2.02403E+15,x\n12E45,x\n", [("2.02403E+15", "bad_report_id"), ("12E45", "")]),
        ("a.jsonl", '{"id": 1, "text": "x", "TEXT": "y"}\n{"id": 2, "findings": [], "impression": "x"}\n',
         [("a.jsonl:1", "bad_row"), ("2", "bad_text")]),
    ],
)  # fmt: skip
def test_a_bad_row_is_a_fault_and_the_rest_is_read(read, name, content, expected):
    assert [(report.report_id, (report.fault or "").partition(":")[0]) for report in read(name, content)] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "1,a nodule\n", "no header with the columns report_id and text"),
        ("a.csv", "", "no header"),
        ("a.csv", "Title\nreport_id;RESULT_TXT\n1;x\n", "It has report_id, RESULT_TXT. Name it with --column text="),
        ("a.txt", "report_id\tRESULT_TXT\n1\tx\n", "no column for text"),
        ("a.csv", "report_id,text,Text\n1,x,y\n", "two columns named text"),
        ("a.csv", 'report_id,text\n1,"never closed\n2,x\n', "line 2: a quoted cell"),
        ("a.jsonl", '{"report_id": 1, "words": "x"}\n', "no column for text"),
        ("a.json", '[{"report_id": 1, "text": "x"},\n', r"ends too soon \(line 2"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "has a password"),
        ("a.parquet", "PAR1 cut", "not a Parquet file"),
        ("a.json", '[{"report_id": 1, ', "not valid JSON"),
        ("a.xlsx", "plain text", "not an Excel workbook"),
        ("a.pdf", "%PDF", "Cannot read .pdf"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unreadable_file_is_an_error_that_names_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv"])
def test_memory_does_not_grow_with_the_file(tmp_path, suffix):
    path, row = tmp_path / f"big{suffix}", {"report_id": 1, "text": "A nodule. " * 1000}
    if suffix == ".csv":
        path.write_text("report_id,text\n" + f"1,{row['text']}\n" * 3000)
    else:
        path.write_text(json.dumps([row] * 3000) if suffix == ".json" else (json.dumps(row) + "\n") * 3000)
    tracemalloc.start()
    count = sum(1 for _ in read_reports(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 3


def test_every_escape_of_a_workbook_is_read(tmp_path):
    book = openpyxl.Workbook()
    for row in (["report_id", "text"], [1, "3_x000B_5 mm_x000d__x000A__x7ED3__xD840__xDC00_ a_x_b"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(read_reports(tmp_path / "a.xlsx")) == [Report("1", "3\v5 mm\r\n结𠀀 a_x_b")]
