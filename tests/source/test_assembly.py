"""Reports that a source keeps in several columns, in several rows, or in markup."""

import pytest

from extractor.source.assembly import assemble
from extractor.source.markup import plain_text
from extractor.source.settings import SourceSettings


def texts(site) -> dict[str, str]:
    return dict(site.rows("SELECT report_id, text FROM registry.report_texts"))


def test_findings_and_impression_are_headed_in_their_language(any_site):
    any_site.in_source("CREATE TABLE parts (report_id text, FINDINGS text, Impression text)")
    any_site.in_source("""
        INSERT INTO parts VALUES ('en', 'A nodule.', 'Benign.'), ('zh', '右肺上叶结节𠀀。', '良性。'),
            ('es', NULL, 'Nódulo benigno.'), ('none', ' ', NULL)
    """)
    any_site.config = {"table": "parts"}
    any_site.run()
    assert texts(any_site) == {
        "en": "Findings:\nA nodule.\n\nImpression:\nBenign.",
        "zh": "影像所见：\n右肺上叶结节𠀀。\n\n诊断意见：\n良性。",
        "es": "Conclusión:\nNódulo benigno.",
        "none": "",
    }


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        ({}, "Whole."),
        ({"text": "text", "impression": "impression"}, "Whole.\n\nImpression:\nPart."),
        ({"findings": "text", "impression": "impression"}, "Findings:\nWhole.\n\nImpression:\nPart."),
    ],
)
def test_an_impression_beside_the_text_is_added_only_when_mapped(site, columns, text):
    site.add("r1", "Whole.")
    site.config = {"query": "SELECT *, 'Part.' AS impression FROM ct_reports", "columns": columns}
    site.run()
    assert texts(site) == {"r1": text}


def test_lines_are_joined_in_order_and_follow_edits_and_deletions(any_site):
    any_site.config = {"query": "SELECT report_id, text, updated_at, age AS line FROM ct_reports"}
    any_site.config["columns"] = {"sequence": "line"}
    for line, text in [(10, "ten"), (2, "two"), (1, "old"), (1, "one"), (3, None)]:
        any_site.add("r1", text, age=line)
    any_site.add("recent", "alone", age=1)
    any_site.run()
    assert texts(any_site) == {"r1": "one\ntwo\n\nten", "recent": "alone"}
    assert any_site.run().unchanged == 1
    any_site.in_source("DELETE FROM ct_reports WHERE age = 2")
    any_site.run()
    assert texts(any_site)["r1"] == "one\n\nten"


@pytest.mark.parametrize(
    ("lines", "code"), [([1, 1], "duplicate_id"), ([1, None], "bad_sequence"), (["a"], "bad_sequence")]
)
def test_lines_of_unknown_order_are_a_fault(lines, code):
    rows = [{"report_id": "r1", "text": f"Line {place}.", "sequence": line} for place, line in enumerate(lines)]
    assert assemble("r1", rows, SourceSettings()).fault.startswith(code)


@pytest.mark.parametrize(
    ("markups", "stored", "text"),
    [
        (["html"], "<p>Nodule &lt;5&nbsp;mm<BR>No <b>eff</b>usion</p>", "Nodule <5 mm\nNo effusion"),
        (["rtf"], r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}N\'f3dulo\par Sin derrame}", "Nódulo\nSin derrame"),
        (["rtf"], r"{\rtf1\ansi\ansicpg936 \'bd\'e1\'bd\'da\par 5mm}", "结节\n5mm"),
        (["hl7"], r"\H\Nodule\N\ \R\5 mm\.br\A \T\ B~End", "Nodule ~5 mm\nA & B\nEnd"),
        (["rtf", "hl7"], r"{\E\rtf1 Nodule\E\par End}", "Nodule\nEnd"),
        (["html", "rtf"], "Nodule <5 mm,\nnode >1 cm {x}", "Nodule <5 mm,\nnode >1 cm {x}"),
        ([], "a<br>b~c", "a<br>b~c"),
    ],
)
def test_markup_becomes_plain_text(markups, stored, text):
    assert plain_text(stored, markups) == text


def test_a_bad_escape_is_not_logged_and_bad_markup_is_a_fault(caplog):
    settings = SourceSettings(markup=["hl7"])
    assert assemble("r1", [{"report_id": "r1", "text": r"MARKER \Zq\ end"}], settings).text == "MARKER  end"
    assert "MARKER" not in caplog.text
    broken = [{"report_id": "r1", "text": r"{\rtf1\uc}"}]
    assert assemble("r1", broken, SourceSettings(markup=["rtf"])).fault.startswith("bad_markup")


def test_evidence_points_into_the_converted_text(site, pipeline):
    site.extractor, site.config = pipeline, {"markup": ["html"]}
    site.add("r1", "<p>CT chest.</p><p>There is a <b>14 mm</b> solid nodule in the right upper lobe.</p>")
    site.run()
    quotes = " ".join(quote for (quote,) in site.rows("SELECT quote FROM registry.evidence_quotes"))
    assert "14 mm solid nodule" in quotes


def test_an_addendum_that_shares_its_report_s_id_adds_to_it():
    rows = [
        {"text": "A 9 mm nodule.", "report_status": "F", "updated_at": "2024-01-01"},
        {"text": "It is solid.", "report_status": "addendum", "updated_at": "2024-01-02"},
    ]
    report = assemble("r1", [{"report_id": "r1", **row} for row in rows], SourceSettings())
    assert (report.text, report.report_status) == ("A 9 mm nodule.\n\nAddendum:\nIt is solid.", "final")
