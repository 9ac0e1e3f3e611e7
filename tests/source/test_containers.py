import gzip
import io
import sys

import pytest

from extractor.errors import InputError
from extractor.source import containers
from extractor.source.files import read_reports
from extractor.source.report import Report
from tests.source.senders import CHINESE, MASS, docx, oru, run, zipped

TABLE = f"report_id,text\n1,{CHINESE}\n"


def test_gzip_is_read_as_what_it_holds(read):
    assert read("a.csv.gz", gzip.compress(TABLE.encode("gb18030"))) == [Report("1", CHINESE)]
    assert read("a.txt.GZ", gzip.compress(MASS.encode())) == [Report("a", MASS)]
    assert read("a.docx.gz", gzip.compress(docx(f"<w:p>{run(MASS)}</w:p>"))) == [Report("a", MASS)]
    assert [report.report_id for report in read("a.gz", gzip.compress(oru().encode()))] == ["r1"]


def test_a_zip_is_read_as_a_folder(read, tmp_path, caplog):
    files = {
        "b/c.txt": MASS, "a.csv.gz": gzip.compress(TABLE.encode()), "d.zip": zipped({"e.txt": MASS}),
        "scan.pdf": "%PDF", "__MACOSX/b/._c.txt": "\0", "f.docx": "damaged",
    }  # fmt: skip
    reports = read("day.zip", zipped(files))
    assert [(each.report_id, bool(each.fault)) for each in reports] == [
        ("1", False), ("b/c", False), ("d/e", False), ("f", True),
    ]  # fmt: skip
    assert "Skipping 1 file(s) in day.zip (.pdf)" in caplog.text
    assert [each.report_id for each in read_reports(tmp_path)] == ["1", "day/b/c", "day/d/e", "day/f"]


def test_names_that_chinese_windows_wrote_are_kept(read):
    name = "胸部平扫检查报告单一".encode("gbk")
    content = zipped({"x" * len(name) + ".txt": MASS}).replace(b"x" * len(name), name)
    assert read("a.zip", content) == [Report("胸部平扫检查报告单一", MASS)]


def test_standard_input_may_be_packed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TABLE.encode()))))
    assert list(read_reports("-")) == [Report("1", CHINESE)]


def with_password() -> bytes:
    content = bytearray(zipped({"a.txt": MASS}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


def in_layers(count: int) -> bytes:
    return gzip.compress(in_layers(count - 1)) if count else MASS.encode()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-12], "cut short"),
        ("a.zip", zipped({"a.txt": MASS})[:-12], "cut short"),
        ("a.zip", zipped({"a.txt": MASS}).replace(b"a.txt", b"", 1), "damaged"),
        ("a.zip", with_password(), "has a password"),
        ("a.zip", zipped({"a.pdf": "%PDF"}), "has no .hl7"),
        ("a.tar.gz", gzip.compress(b"x"), "Cannot read .tar"),
        ("a.gz", in_layers(5), "more than 4 deep"),
        ("a.txt.gz", gzip.compress(b"a" * 2000), "unpacks to more than"),
        ("a.zip", zipped({"a.txt": "a" * 600, "b.txt.gz": gzip.compress(b"a" * 600)}), "unpacks to more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_cannot_be_read_is_an_error_that_names_the_cause(read, monkeypatch, name, content, message):
    monkeypatch.setattr(containers, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        read(name, content)
