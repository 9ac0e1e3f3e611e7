"""CSV that was written without quotes, as `sqlcmd` and SQL*Plus write it."""

import pytest

from extractor.source.files import read_reports

TEXTS = [
    "A nodule.\nAnd a mass, 5 cm across",
    "A nodule.\nHowever, the mass has grown",
    "A nodule.\n5 mm,solid",
    "A nodule, small\nand a mass",
    "A nodule.\n\nIMPRESSION:\nCancer, likely, with nodes, and more",
    "右肺结节。\n右肺上叶肿块,考虑肺癌",
    "A nodule, small, solid",
    "A nodule." + "\nA mass, solid" * 70,
]
HEADERS = ["report_id,text", "report_id,text,patient_id", "patient_id,report_id,text", "text,report_id"]


@pytest.fixture
def read(tmp_path):
    def read(content: str):
        (tmp_path / "a.csv").write_text(content)
        return list(read_reports(tmp_path / "a.csv"))

    return read


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("split", [1, 2, 3])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_no_part_of_a_split_text_is_an_id_or_a_report(read, header, text, split):
    form = ",".join(f"{{{name}}}" for name in header.split(","))
    rows = [form.format(report_id=f"r{n}", patient_id="p1", text=text if n == split else "Clear.") for n in (1, 2, 3)]
    reports = read("\n".join([header, *rows]))
    whole = [(f"r{n}", "Clear.") for n in (1, 2, 3) if n != split]
    assert [(each.report_id, each.text) for each in reports if not each.fault] == whole
    assert all(each.report_id in ("r1", "r2", "r3") or each.report_id.startswith("a.csv:") for each in reports)
    assert {each.patient_id for each in reports} <= {"p1", None}


@pytest.mark.parametrize(
    "ids", [["case one", "case two"], ["CT001", "CT 002"], ["r1", "empty"], ["报告编号1", "报告编号2"], ["1", "2.1"]]
)
def test_unusual_ids_are_still_ids(read, ids):
    reports = read("report_id,text\n" + "".join(f"{each},Clear.\n" for each in ids))
    assert [(each.report_id, each.fault) for each in reports] == [(each, None) for each in ids]


@pytest.mark.parametrize("footer", ["(2 rows affected)", "Exported on 2024-03-14", "合计：2条", "-----"])
def test_a_footer_costs_no_report(read, footer):
    assert [bool(each.fault) for each in read(f"report_id,text\na,Clear.\nb,Clear.\n\n{footer}\n")] == [0, 0, 1]


def test_a_quoted_row_is_whole_whatever_follows(read):
    reports = read('report_id,text\n1,"Clear.\nNo mass."\nEnd of part one\nthe other,"Clear, too."\n')
    assert [each.report_id for each in reports if not each.fault] == ["1", "the other"]


@pytest.mark.parametrize("ids", [("r1", "r2"), ("1001", "1002"), ("CT-24-1", "CT-24-2")])
@pytest.mark.parametrize("line", ["T2aN0M0,likely cancer", "4R, 14 mm", "T4, lytic", "3.2cm,考虑肺癌", "42x31mm,solid"])
def test_a_line_that_only_starts_like_an_id_is_no_report(read, ids, line):
    reports = read(f"report_id,text\n{ids[0]},A mass.\n{line}\n{ids[1]},Clear.\n")
    assert [(each.report_id, bool(each.fault)) for each in reports] == [(ids[0], 1), ("a.csv:3", 1), (ids[1], 0)]


def test_a_decimal_comma_makes_no_id(read):
    reports = read("report_id,text\nr1,Masa de\n3,5 cm en el LSD.\nr2,5 mm nodule.\n")
    assert [each.report_id for each in reports if not each.fault] == ["r2"]
