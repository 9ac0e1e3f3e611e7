import csv
import io
import json
import sys
import tracemalloc
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pytest

from extractor.errors import InputError
from extractor.source.files import read_reports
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


@pytest.fixture
def read(tmp_path):
    def read(name: str, content: str | bytes, **options) -> list[Report]:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_reports(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines()),
        ("lines.json", lines()),
        ("array.JSON", json.dumps(rows(), indent=2)),
        ("wrapped.json", json.dumps({"count": 2, "reports": rows()})),
        ("jq.jsonl", "\n".join(json.dumps(row, indent=2) for row in rows())),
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


def test_an_encoding_can_be_given(read):
    assert read("a.txt", "結節".encode("big5"), encoding="big5") == [Report("a", "結節")]


def test_a_workbook_is_read_as_excel_shows_it(tmp_path):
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


def test_a_folder_is_read_in_order_and_what_is_skipped_is_told(tmp_path, capsys):
    (tmp_path / "2024").mkdir()
    for name in ("b.txt", "2024/b.txt", "scan.pdf", ".hidden.txt"):
        (tmp_path / name).write_bytes(CHINESE.encode())
    assert list(read_reports(tmp_path)) == [Report("2024/b", CHINESE), Report("b", CHINESE)]
    assert "Skipping 1 file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.jsonl", '{"report_id": 1, "text": "cut\n{"report_id": 2, "text": "x"}\n3\n{"text": "x"}',
         [("a.jsonl:1", "bad_row"), ("2", ""), ("a.jsonl:3", "bad_row"), ("a.jsonl:4", "no_id")]),
        ("a.csv", "report_id,text\n1,a nodule, 5 mm\n2,fine\n,no id\n",
         [("1", "bad_row"), ("2", ""), ("a.csv:4", "no_id")]),
    ],
)  # fmt: skip
def test_a_bad_row_is_a_fault_and_the_rest_is_read(read, name, content, expected):
    assert [(report.report_id, (report.fault or "").partition(":")[0]) for report in read(name, content)] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,x\n", "no header row with the columns report_id and text"),
        ("a.csv", "report_id,text,Text\n1,x,y\n", "two columns named text"),
        ("a.csv", 'report_id,text\n1,"never closed\n2,x\n', "line 2: a quoted cell"),
        ("a.jsonl", '{"report_id": 1, "body": "x"}\n', "no field 'text'"),
        ("a.json", '[{"report_id": 1, ', "not valid JSON"),
        ("a.xlsx", "plain text", "not an Excel workbook"),
        ("a.pdf", "%PDF", "Cannot read .pdf"),
    ],
)
def test_an_unreadable_file_is_an_error_that_names_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "big.jsonl"
    path.write_text((json.dumps({"report_id": 1, "text": "A nodule. " * 1000}) + "\n") * 3000)
    tracemalloc.start()
    count = sum(1 for _ in read_reports(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < path.stat().st_size / 3
