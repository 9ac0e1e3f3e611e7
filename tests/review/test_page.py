"""The review page in a real browser, and the server behind it."""

import signal
import subprocess
import urllib.request
from functools import partial

from extractor.review import report_calls
from tests.review.registrar import CANCER, TOKEN, stage_of
from tests.site import CTREG, MARKER

ODD = (
    "胸部CT𠮷😀\r\n<img src=x onerror=alert(1)></script>\x1b[2J\u202e\r\n"
    "右肺上叶见肿块𠀀，大小约42mm×35mm，考虑肺癌。𩸽第5肋异样。"
)


def test_a_registrar_works_by_keyboard_alone(site, ana, page, press):
    def stage() -> str:
        return page.inner_text(".verdict h2")

    assert (page.inner_text("h1"), stage()[:10]) == ("r2", "Fleischner")
    press("e", "'big", "Enter")
    assert "takes one number above 0, such as 47, 47 mm" in page.inner_text("dialog[open] .error")
    press("Control+a", "'3,15cm", *["Tab"] * 4, "p", "Enter")
    assert (stage(), stage_of(site, "r2")) == ("Stage IIB T2a N1 M0", "T2a N1 M0 IIB")
    press("j", "x")
    assert stage() == "Stage IB T2a N0 M0"
    press("u", "a")
    assert page.inner_text("h1") == "No report needs review"
    press("p")
    assert (stage(), page.inner_text(".status")[:14]) == ("Stage IIB T2a N1 M0", "Accepted by cy")

    press("g", "'r1", "Enter", "/", "'FIFTH RIB", "Enter", "i", "i", "Enter", "c", "Enter")
    assert stage_of(site) == "T3 N2 M0 IIIB"
    press("/", "'rib looks", "Enter", *["Shift+ArrowRight"] * 4, "s")
    quotes = site.rows("SELECT quote FROM registry.evidence_quotes WHERE fact = 'invasions' AND report_id = 'r1'")
    assert quotes == [("rib looks odd",)]
    assert "".join(page.locator(".evidence").all_inner_texts()) == "rib looks odd"
    press("/", "'looks odd", "Enter", "t")
    page.select_option("#tag [name=tag]", label="Metastasis")
    press("Enter")
    assert site.rows("SELECT site FROM registry.metastases") == [("bone",)]

    press(*["k"] * 9, *["j"] * 3, "e", "'20")
    ana.edit("r1", "lesions", {"long_mm": 60})
    press("Enter")
    assert "RUL, 60 mm" in page.inner_text("dialog[open] .error")
    assert (site.sizes()["r1"], page.input_value("dialog[open] [name=long_mm]")) == (60, "20")
    press("Enter")
    assert site.sizes()["r1"] == 20


def test_odd_text_stays_text_and_its_offsets_hold(site, page, press):
    site.add("<b>'\"?#", ODD)
    site.run()
    urls = []
    page.on("request", lambda request: urls.append(request.url.rpartition("/")[2]))
    press("g", "'<b>'\"?#", "Enter")
    shown = page.text_content(".text")
    assert (len(shown), page.locator("#case img, #case h1 b").count()) == (len(ODD), 0)
    assert "<img src=x onerror=alert(1)></script>␛[2J\ufffd" in shown

    piece = page.locator(".text .Size", has_text="42mm×35mm")
    box = piece.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, box["y"] + 5)
    page.mouse.up()
    page.wait_for_selector("#status:has-text('42mm×35mm')")
    press("s", "/", "'第5肋", "Enter", ",", "t", "Escape")
    page.wait_for_selector("dialog[open]", state="detached")
    press("j", "k")
    assert page.evaluate("getSelection().toString()") == "𩸽第5肋"
    press("S")
    quotes = site.rows("SELECT quote FROM registry.evidence_quotes WHERE fact = 'lesions' AND report_id LIKE '<%'")
    assert (sorted(quotes), set(urls)) == ([("42mm×35mm",), ("𩸽第5肋",)], {"call"})


def test_nothing_is_served_without_the_token_and_no_failure_quotes_a_report(site, app, caplog, monkeypatch):
    client = app.test_client()

    def call(token=TOKEN, host="127.0.0.1", **body):
        return client.post(
            "/call", json={"action": "open", "report_id": "r1"} | body, headers={"X-Token": token, "Host": host}
        )

    assert "subcarinal" in call().json["html"]
    assert call().headers["Cache-Control"] == "no-store"
    refused = [
        client.get("/"),
        client.get("/?token=肺"),
        call(token=""),
        call(token="the-toke"),
        call(host="ctreg.example"),
    ]
    assert [each.status_code for each in refused] == [403, 403, 403, 403, 400]
    assert [call(**body).status_code for body in ({"action": "drop"}, {"report_id": "r9"}, {"action": "row"})] == [
        400
    ] * 3

    monkeypatch.setattr(report_calls, "view_of_case", lambda case, editable: int(MARKER + CANCER))
    failed = call()
    assert (failed.status_code, "ValueError" in caplog.text, MARKER in caplog.text + failed.text) == (500, True, False)


def test_the_command_prints_a_link_on_loopback_and_stops_cleanly(site):
    command = [CTREG, "review", "r1", "--by", "ana", "--registry", site.registry_url]
    heeds_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "preexec_fn": heeds_ctrl_c}
    with subprocess.Popen(command, **options) as running:
        try:
            greeting, link = running.stdout.readline(), running.stdout.readline().strip()
            assert ("as ana" in greeting, link.startswith("http://127.0.0.1:")) == (True, True)
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link) as answer:
                assert b'"report_id": "r1"' in answer.read()
        finally:
            running.send_signal(signal.SIGINT)
        assert (running.stdout.read(), running.wait()) == ("", 0)
