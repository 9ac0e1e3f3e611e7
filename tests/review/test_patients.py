"""The search, the patient page and the worklists, in a real browser."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from extractor.registry import worklists
from extractor.registry.connection import writing
from extractor.registry.decisions import rule_out_case
from extractor.review.growth import growth_lines

SCREEN = "Low-dose CT chest for lung cancer screening. There is a {} mm solid nodule in the left upper lobe."
GROWER = "<i>患者'2"


@pytest.fixture
def site(site):
    """p1 has a suspected cancer. The grower's nodule is category 2 by its size alone, and then 4A by its growth."""
    for report_id, day, mm in (("s3", "2022-01-10", 7), ("s1", "2020-01-10", 4), ("s2", "2021-01-10", 4)):
        site.add(report_id, SCREEN.format(mm), patient_id=GROWER, exam_date=day, indication="screening")
    site.run()
    return site


def texts(page, selector: str) -> list[str]:
    return [" ".join(each.split()) for each in page.locator(selector).all_text_contents()]


def case_of_p1(site) -> tuple:
    return site.rows("SELECT status, decided_by, tumor_id IS NOT NULL FROM registry.cases WHERE patient_id = 'p1'")[0]


def test_a_search_leads_to_a_patients_exams_growth_and_categories(site, page, press):
    urls = set()
    page.on("request", lambda request: urls.add(request.url.rpartition("/")[2]))
    press("g", "'nobody%", "Enter")
    assert "No patient or report" in page.inner_text("main")
    press("g", "'S", "Enter")
    assert texts(page, ".line b") == ["s1", "s2", "s3"]
    press("j", "Enter")
    assert page.inner_text("h1") == "s2"
    press("o")
    assert (page.inner_text("h1"), urls) == (f"Patient {GROWER}", {"call"})
    assert texts(page, "#exams td:nth-child(2)") == ["s1", "s2", "s3"]
    assert texts(page, "#exams td:nth-child(5)") == ["2", "2", "4A 3 by this report alone"]
    assert texts(page, "circle") == ["2020-01-10: 4 mm", "2021-01-10: 4 mm", "2022-01-10: 7 mm"]
    floor = page.locator(".axis").bounding_box()["y"]
    heights = [floor - (box := dot.bounding_box())["y"] - box["height"] / 2 for dot in page.locator("circle").all()]
    assert heights[2] / heights[0] == pytest.approx(7 / 4, 0.05)

    page.reload()
    press()
    page.click("#exams >> text=s3")
    press()
    assert page.inner_text("h1") == "s3"
    page.click("#search input")
    press("'p1", "Enter")
    assert page.inner_text("h1") == "Patient p1"
    page.set_viewport_size({"width": 420, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 420


def test_one_step_confirms_a_case_or_rules_it_out_and_never_over_an_unseen_decision(site, ana, page, press):
    press("2", "Enter", "c")
    assert (case_of_p1(site), texts(page, ".case .badge")) == (("confirmed", "cy", True), ["Confirmed"])
    press("u")
    assert (case_of_p1(site), texts(page, ".history s")) == (("suspected", None, True), ["confirmed the RUL case"])
    page.dblclick("text=Not a lung cancer >> visible=true")
    press()
    assert case_of_p1(site) == ("ruled_out", "cy", False)
    press("u")

    with writing(ana.registry):
        rule_out_case(ana.registry, site.rows("SELECT case_id FROM registry.cases")[0][0], "ana", "<b>hamartoma")
    page.click(".case >> text=Confirm")
    press()
    assert ("has changed" in page.inner_text("#status"), case_of_p1(site)) == (True, ("ruled_out", "ana", False))
    press("u")
    assert "ana took" in page.inner_text("dialog[open] h2") and "“<b>hamartoma”" in page.inner_text("dialog[open] q")
    press("Enter")
    assert case_of_p1(site) == ("suspected", None, True)


def test_a_decision_is_on_the_chosen_case_of_two(site, page, press):
    site.add("r3", "CT chest. There is a 45 mm mass in the left lower lobe.", patient_id="p1", exam_date="2024-05-02")
    site.run()
    press("g", "'p1", "Enter", "r")
    assert texts(page, ".case .badge") == ["Ruled out", "Suspected"]
    page.click(".case:not(.current) >> text=Confirm")
    press()
    assert site.rows("SELECT lobe, status FROM registry.cases ORDER BY 1") == [
        ("LLL", "ruled_out"),
        ("RUL", "confirmed"),
    ]


def test_a_navigator_closes_a_case_and_a_follow_up_with_a_reason(site, page, press, monkeypatch):
    def overdue() -> set[str]:
        return {patient for (patient,) in site.rows("SELECT patient_id FROM registry.overdue_follow_ups")}

    press("3")
    assert texts(page, ".line td:nth-child(-n+2)") == ["p1", "Work-up", GROWER, "CT"]
    page.click(".line >> nth=1 >> text=Close")
    press("Enter")
    assert overdue() == {"p1", GROWER}
    press("'Followed elsewhere", "Enter")
    assert (overdue(), texts(page, ".line b")) == ({"p1"}, ["p1"])
    press("u")

    monkeypatch.setattr(worklists, "PAGE", 1)
    press("3", "l", "x", "'Moved away", "Enter")
    assert (texts(page, ".line b"), page.locator(".paging").count()) == (["p1"], 0)

    press("2", "x", "c", "Tab", "'Biopsy of 3 June")
    page.fill("dialog[open] [name=on]", str(date.today() + timedelta(2)))
    press("Enter")
    assert "in the future" in page.inner_text("dialog[open] .error")
    page.fill("dialog[open] [name=on]", "2024-06-03")
    press("Enter")
    assert "No case is waiting" in page.inner_text("main")
    assert site.rows("SELECT days_to_diagnosis FROM registry.cases") == [(33,)]
    assert site.rows("SELECT kind, reason, made_by FROM registry.decisions WHERE undone_at IS NULL ORDER BY 1") == [
        ("close_ct", "Moved away", "cy"),
        ("confirm", "Biopsy of 3 June", "cy"),
    ]
    press("3")
    assert "Nobody is overdue" in page.inner_text("main")


def test_a_plot_labels_only_what_has_room():
    def seen(days: int, long_mm: float | None, solid_mm: float | None = None) -> SimpleNamespace:
        return SimpleNamespace(exam_date=date(2020, 1, 1) + timedelta(days), long_mm=long_mm, solid_mm=solid_mm)

    lines = growth_lines([seen(0, 8), seen(5, 8), seen(30, None), seen(50, 9, 3), seen(95, 12), seen(100, 12, 6)])
    assert [point.x for point in lines["long_mm"] if point.is_labelled] == [0, 50, 100]
    assert [point.mm for point in lines["solid_mm"]] == [3, 6]
    assert growth_lines([seen(0, 8), seen(0, 9), seen(9, None)]) == {}
