"""ctreg show, in a terminal and as a page."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from extractor.cli import app
from extractor.errors import InputError
from extractor.review.wording import visible
from tests.retraining.registrar import ctreg
from tests.review.registrar import CANCER, UNSTAGED

UNRULY = f"{CANCER} [red]x[/red] \x1b]0;title\x07\x1b[2J \x9b31m <script>alert(1)</script> 😀"


def show(*arguments, **options) -> str:
    return CliRunner().invoke(app, ["show", *map(str, arguments)], catch_exceptions=False, **options).stdout


def test_a_text_is_shown_with_its_stage_reasons_and_rows_whether_given_pasted_or_saved(tmp_path):
    shown = show("--text", CANCER)
    for words in ("Stage IIIA  T2b N2a M0", "N2a · one N2 station", "RUL, 42 mm · probable primary", "“enlarged sub"):
        assert words in shown
    (path := tmp_path / "one.txt").write_text(CANCER, encoding="utf-16")
    assert shown.splitlines()[1:] == show(input=CANCER).splitlines()[1:] == show(path).splitlines()[1:]


def test_some_of_a_files_reports_are_chosen(tmp_path):
    rows = [{"report_id": f"id{number}", "text": text} for number, text in enumerate([CANCER, UNSTAGED, ""])]
    (path := tmp_path / "reports.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert ["id1" in shown for shown in (show(path), show(path, "--limit", 1), show(path, "--id", "id1"))] == [1, 0, 1]
    assert "In quarantine: empty" in show(path, "--id", "id2")
    for arguments, message in {(path, "--id", "id9"): "no report id9", (CANCER * 3,): "no such file"}.items():
        with pytest.raises(InputError, match=message):
            show(*arguments)


@pytest.mark.parametrize("columns", ["60", "160"])
def test_a_reports_escape_codes_and_brackets_are_not_obeyed(columns):
    shown = show("--text", UNRULY, env={"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": columns})
    assert "\x1b[1;33mmass" in shown
    assert "␛[2J" in (plain := show("--text", UNRULY, env={"COLUMNS": columns})) and "[red]x[/red]" in plain
    assert not any(code in shown for code in ("\x1b]", "\x1b[2J", "\x07", "\x9b"))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(max_codepoint=0xA0) | st.sampled_from("\r\n肺😀\u202e\ud800")))
def test_visible_text_keeps_its_offsets_and_has_no_control_character(text):
    assert len(shown := visible(text)) == len(text)
    assert all(each.isprintable() or each in "\n\t\xa0" for each in shown)


def test_a_stored_report_is_shown_as_corrected(site, ana):
    site.add("r3", UNRULY, accession="a2")
    site.add("r4", "The heart is normal.", accession="a2", report_status="addendum")
    site.run()
    ana.edit("r1", "lesions", {"long_mm": 24})
    shown = " ".join(ctreg(site, "show", "r1").split())
    for words in ("T1c N2 M0", "the extractor gave Stage IIIA (T2b N2 M0)", "Corrected by ana", "mm 42 → 24"):
        assert words in shown
    assert "exam of report r4" in ctreg(site, "show", "r4")
    assert "\x1b" not in ctreg(site, "show", "r3") + ctreg(site, "correct", "r3")


def test_the_page_says_what_is_preliminary_and_what_evidence_is_out_of_view(site, page, tmp_path):
    filler = "The heart is normal.\n" * 60
    text = f"FINDINGS: A 42 mm mass in the right upper lobe.\n{filler}IMPRESSION: Right upper lobe mass, a lung cancer."
    site.add("r3", text, report_status="prelim")
    site.run()
    assert "This report is preliminary" in ctreg(site, "show", "r3")
    (file := tmp_path / "in.jsonl").write_text(json.dumps({"report_id": "r3", "text": text, "report_status": "Draft"}))
    show(file, "--html", path := tmp_path / "report.html")
    page.goto(path.as_uri())
    assert (page.inner_text("header .badge"), "Click a row" in page.inner_text(".legend")) == ("Preliminary", True)
    page.click(".line[data-part=lesions]")
    assert page.locator(".more:visible").all_inner_texts() == ["↓ More evidence below"]
    page.click(".more:visible")
    page.wait_for_selector("[data-more=above]")
    assert page.locator(".more:visible").count() == 1


def test_the_page_shows_text_as_text_and_underlines_a_rows_evidence(page, tmp_path):
    show("--text", f"😀 {UNRULY}", "--html", path := tmp_path / "report.html")
    page.goto(path.as_uri())
    assert page.text_content(".text") == visible(f"😀 {UNRULY}")
    assert page.inner_text(".text .Size >> nth=0") == "42 mm"
    page.click(".line[data-part=nodes]")
    assert "subcarinal lymph node measures 14 mm" in "".join(page.locator(".evidence").all_text_contents())
    assert "42 mm" not in page.locator(".evidence").all_text_contents()
