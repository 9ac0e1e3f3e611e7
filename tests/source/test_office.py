import io
from datetime import date

import pytest
import xlwt

from extractor.errors import InputError
from extractor.source.formats import word
from extractor.source.report import Report
from tests.source.senders import CHINESE, MASS, docx, run


def xls(*, from_1904: bool) -> bytes:
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    sheet = book.add_sheet("CT")
    sheet.write(0, 0, "Reports of March")
    for column, name in enumerate(["报告号", "报告内容", "检查日期", "患者ID"]):
        sheet.write(1, column, name)
    for column, (value, shown) in enumerate([(7, "000"), (CHINESE, "@"), (date(2024, 3, 14), "d/m/yy"), (17, "0")]):
        sheet.write(2, column, value, xlwt.easyxf(num_format_str=shown))
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(("name", "from_1904"), [("a.xls", False), ("mac.xls", True), ("renamed.xlsx", False)])
def test_an_old_workbook_is_read_as_excel_shows_it(read, name, from_1904):
    assert read(name, xls(from_1904=from_1904)) == [Report("007", CHINESE, "17", date(2024, 3, 14))]


def test_a_table_that_is_only_named_xls_is_read(read):
    assert read("a.xls", f"report_id\ttext\n1\t{MASS}\n") == [Report("1", MASS)]


def test_a_word_document_is_read_with_its_changes_accepted(read):
    changed = [
        run("A "), "<w:del><w:r><w:delText>52</w:delText></w:r></w:del>", f"<w:ins>{run('12')}</w:ins>",
        '<w:r><w:sym w:font="Symbol" w:char="F0B4"/></w:r>', run("8 mm "), run("left ", "<w:strike/>"),
        run("nodule &lt;b&gt;.", "<w:b/>"),
    ]  # fmt: skip
    cells = [f"<w:tc><w:p>{run(one)}</w:p><w:p>{run(two)}</w:p></w:tc>" for one, two in ("AB", "CD")]
    content = docx(f"<w:p>{''.join(changed)}</w:p><w:tbl><w:tr>{''.join(cells)}</w:tr></w:tbl>")
    assert read("r1.docx", content) == [Report("r1", "A 12×8 mm nodule <b>.\nA\nB\nC\nD")]


def test_words_that_are_hidden_or_crossed_out_in_word_are_left_out(read):
    styles = (
        '<w:style w:type="character" w:styleId="Hint"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Prompt"><w:basedOn w:val="Hint"/></w:style>'
        '<w:style w:type="character" w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
    )
    field = '<w:r><w:rPr>{}</w:rPr><w:fldChar w:fldCharType="{}"/></w:r>'.format
    runs = [
        run("A ", '<w:dstrike w:val="0"/>'), run("52 mm ", "<w:dstrike/>"), run("spiculated ", "<w:vanish/>"),
        run("[size] ", '<w:rStyle w:val="Prompt"/>'), field("<w:vanish/>", "begin"), field("", "end"),
        run("small ", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"),
        run("nodule.", '<w:rStyle w:val="Loop"/>'),
    ]  # fmt: skip
    prompt = '<w:pPr><w:pStyle w:val="Prompt"/></w:pPr>' + run("[mass] ") + run("Clear.", '<w:vanish w:val="false"/>')
    content = docx(f"<w:p>{''.join(runs)}</w:p><w:p>{prompt}</w:p>", styles)
    assert read("r1.docx", content) == [Report("r1", "A small nodule.\nClear.")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xls", xls(from_1904=False)[:700], "is damaged"),
        ("a.xls", "<html><table><tr><td>report_id</td></tr></table></html>", "is a web page"),
        ("a.docx", MASS, "not a Word document"),
        ("a.docx", docx(" " * (2 << 20)), "unpacks to more than 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_an_error_that_names_the_cause(read, monkeypatch, capfd, name, content, message):
    monkeypatch.setattr(word, "_MOST_MEGABYTES", 1)
    with pytest.raises(InputError, match=message):
        read(name, content)
    assert not capfd.readouterr().out
