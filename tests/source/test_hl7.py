from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ctreg
from extractor.errors import InputError
from extractor.source.report import Report
from tests.source.senders import CHINESE, MASS, SPANISH, encoded, header, message, obr, obx, oru, pid, segment

TWO = oru() + oru("r2", "The lungs are clear.", "p2")
PDF = obx(f"RIS^AP^PDF^Base64^{encoded('%PDF-1.4')}", kind="ED")


def report_of(*segments: str) -> str:
    return message(header(), pid(), *segments)


def test_a_message_gives_every_field(read):
    assert read("a.hl7", oru(signed="2024031509", f18="A7")) == [
        Report(
            "r1", MASS, "p1", date(2024, 3, 14), datetime(2024, 3, 15, 9), accession="A7", report_status="final",
            age=66, procedure="CT CHEST W/O", birth_date=date(1957, 6, 2), sex="female",
        )
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.hl7", TWO),
        ("a.txt", TWO),
        ("a.csv", TWO),
        ("a.0001", TWO),
        ("lf.hl7", TWO.replace("\r", "\n")),
        ("crlf.hl7", TWO.replace("\r", "\r\n\r\n") + "\x1a"),
        ("cat.hl7", ("\ufeff" + TWO).replace("\rMSH", "\ufeffMSH").rstrip()),
        ("batch.hl7", f"FHS|^~\\&|RIS\rBHS|^~\\&|RIS\r{TWO}BTS|2\rFTS|1\r"),
        ("mllp.hl7", "\x0b" + TWO.replace("\rMSH", "\r\x1c\r\x0bMSH") + "\x1c\r"),
        ("log.txt", "Received 12:00\n" + TWO.replace("\rMSH", "\r\nReceived 12:01\nMSH")),
        ("notepad.txt", TWO.encode("utf-16")),
        ("delimiters.hl7", TWO.translate(str.maketrans("|^~\\&", "!@*$%"))),
        ("others.hl7", message(header("ADT^A08"), pid()) + TWO + message(header("ORM^O01"), obr(), obx())),
    ],
    ids=lambda value: value[:14] if "." in str(value)[:14] else "",
)
def test_each_framing_gives_each_patient_their_own_report(read, name, content):
    assert [(each.report_id, each.patient_id, each.text, each.fault) for each in read(name, content)] == [
        ("r1", "p1", MASS, None),
        ("r2", "p2", "The lungs are clear.", None),
    ]


def test_each_message_is_read_in_its_own_character_set(read):
    bar_inside = CHINESE + "億"  # its second byte is a bar
    sent = [
        (bar_inside, "GB 18030-2000", "gb18030"), (SPANISH, "8859/1", "latin-1"), ("右肺上葉結節", "BIG-5", "big5"),
        (CHINESE, "UNICODE UTF-8", "utf-8"), (SPANISH, "8859/1", "utf-8"),
    ]  # fmt: skip
    content = b"".join(oru(text=text, charset=name).encode(codec) for text, name, codec in sent)
    assert [report.text for report in read("a.hl7", content)] == [text for text, _, _ in sent]


@pytest.mark.parametrize(("text", "codec"), [(CHINESE * 3, "gb18030"), (SPANISH, "cp1252")])
def test_an_undeclared_character_set_is_detected(read, text, codec):
    assert [report.text for report in read("a.hl7", (oru(text=text) * 300).encode(codec))] == [text] * 300


def test_a_wrong_character_set_costs_one_message_and_can_be_overridden(read):
    content = (oru(text=SPANISH, charset="UNICODE UTF-8") + oru("r2")).encode("cp1252")
    assert [(each.fault or "")[:8] for each in read("a.hl7", content)] == ["bad_text", ""]
    assert read("a.hl7", content, encoding="cp1252")[0].text == SPANISH


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ([obx("One."), obx(""), obx("Two.")], "One.\n\nTwo."),
        ([obx("One.~Two.\\.br\\Three.~2. Four.")], "One.\nTwo.\nThree.\n2. Four."),
        ([obx("A nodule of ~5 mm, or 3~5 mm.")], "A nodule of ~5 mm, or 3~5 mm."),
        ([obx("5 cm^2 & more, w\\ \\H\\prior\\N\\ \\XE882BA\\")], "5 cm^2 & more, w\\ prior 肺"),
        ([obx("One.\nTwo.\n\nRUL")], "One.\nTwo.\n\nRUL"),
        ([obx("Nodule | 5 mm")], "Nodule | 5 mm"),
        (["OBX|1|TX|||A nodule of 1", "ADD|2 mm.||||||F"], "A nodule of 12 mm."),
        ([obx("A mass.", status="W"), obx("A nodule.")], "A nodule."),
        ([obx("Clear."), obx("Normal.", "71250&IMP")], "Clear.\n\nImpression:\nNormal."),
        ([obx("Clear."), obx("IMPRESSION: Normal.", "19005-8^^LN")], "Clear.\n\nIMPRESSION: Normal."),
        ([obx("Mass?", "H^History"), obx("Clear.", "18782-3"), obx("Left.", "&ADT")],
         "History:\nMass?\n\nFindings:\nClear.\n\nAddendum:\nLeft."),
        (["NTE|1||Rule out a mass.", obx("Clear."), "NTE|1||Left."], "Clear.\nLeft."),
        (["NTE|1||A nodule.", "NTE|2||A mass.", obx("412", "DLP", "NM")], "A nodule.\nA mass."),
        ([obx(MASS), PDF], MASS),
        ([PDF, obx(f"^TEXT^HTML^Base64^{encoded(f'<p>{CHINESE}</p>')}", kind="ED")], CHINESE),
    ],
)  # fmt: skip
def test_the_text_is_put_together(read, segments, text):
    assert [(each.text, each.fault) for each in read("a.hl7", report_of(obr(), *segments))] == [(text, None)]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("aF 结|^&~\\\n.5", min_size=1, max_size=20).filter(str.strip))
def test_any_escaped_text_comes_back(tmp_path_factory, text):
    escapes = {"|": "F", "^": "S", "&": "T", "~": "R", "\\": "E", "\n": ".br"}
    written = "".join(f"\\{escapes[each]}\\" if each in escapes else each for each in text)
    (path := tmp_path_factory.mktemp("hl7") / "a.hl7").write_bytes(oru(text=written).encode())
    assert [report.text for report in ctreg.read_reports(path)] == [text]


def test_a_message_may_hold_several_patients_and_orders(read):
    content = report_of(obr(), obx("One."), obr("r2"), obx("Two."), obr(), obx("More."), pid("p2"), obr("r3"), obx())
    assert [(each.report_id, each.patient_id, each.text) for each in read("a.hl7", content)] == [
        ("r1", "p1", "One.\nMore."),
        ("r2", "p1", "Two."),
        ("r3", "p2", MASS),
    ]


def test_exams_that_are_dictated_together_keep_the_chest_in_scope(read):
    _, whole = read("a.hl7", report_of(obr(), obr("r2", procedure="^CT ABDOMEN"), obx()))
    assert whole.procedure == "CT CHEST W/O; CT ABDOMEN"


@pytest.mark.parametrize(
    ("segments", "status"),
    [
        ([obr(status="C"), obx()], "final"),
        ([obr(status="Final"), obx()], "final"),
        ([obr(status="R"), obx()], "preliminary"),
        ([obr(status=""), obx(), obx(status="P")], "preliminary"),
        ([obr(status="X")], "cancelled"),
        ([obr(status="C"), obx(status="D")], "cancelled"),
        ([obr(status="C"), obx(name="&ADT")], "addendum"),
    ],
)
def test_statuses(read, segments, status):
    assert [(each.report_status, each.fault) for each in read("a.hl7", report_of(*segments))] == [(status, None)]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (report_of(obr(), PDF), "pdf_only"),
        (report_of(obr(), obx("See attached."), PDF), "pdf_only"),
        (report_of(obr(), obx("^IM^JPEG^Base64^AAAA", kind="ED")), "bad_attachment"),
        (report_of(obr(), obx("report-17^RIS", kind="RP")), "text_elsewhere"),
        (report_of(obr(status="I")), "no_result"),
        (report_of(obr(procedure="88305^Tissue exam", f24="SP"), obx("Lung: carcinoma.")), "not_chest_ct"),
        (report_of(obr(f7="20241314"), obx()), "bad_exam_date"),
        (report_of(segment("OBR", {4: "CT"}), obx()), "no_id"),
        (report_of(), "bad_row"),
        (report_of(obr(), obx(), "DSC|1"), "bad_row"),
        (report_of(obr(), obx(), obx()[:5], obx()[5:]), "bad_row"),
        (oru()[:-30], "bad_row"),
        ("\x0b" + oru(), "bad_row"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_message_without_a_whole_report_is_quarantined_with_the_reason(read, content, code):
    assert [(each.fault or "").partition(":")[0] for each in read("a.hl7", oru() + content)] == ["", code]


def test_a_file_that_begins_within_a_message_says_so(read):
    assert [each.fault for each in read("a.hl7", oru()[20:] + oru())] == ["bad_row: the message is cut short", None]


def test_a_field_can_be_mapped_to_a_position_in_a_folder_that_has_tables_too(tmp_path):
    (tmp_path / "a.hl7").write_text(oru())
    (tmp_path / "b.csv").write_text("report_id,text,accession\nr2,Clear.,A2\n")
    reports = ctreg.read_reports(tmp_path, columns={"accession": "OBR-2", "sex": ""})
    assert [(each.accession, each.sex) for each in reports] == [("order9", None), ("A2", None)]


def test_a_file_with_no_message_is_an_error_unless_it_is_empty(read):
    assert read("a.hl7", "") == []
    with pytest.raises(InputError, match="no HL7 v2 message"):
        read("a.hl7", MASS)


def test_the_official_sample_is_read_and_is_no_chest_ct():
    [report] = ctreg.read_reports(Path(__file__).parent / "samples" / "oru-r01-lab.hl7")
    assert (report.report_id, report.patient_id, report.procedure) == ("LAB4432", "1032702", "Grass Pollen Mix")
    assert (report.exam_date, report.birth_date, report.sex) == (date(2015, 6, 1), date(1970, 6, 1), "female")
    assert [record.reason for record in ctreg.extract([report])] == [
        "not_chest_ct: it is a laboratory or pathology result"
    ]
