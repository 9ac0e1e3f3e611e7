from datetime import date, timedelta

import pytest
from typer.testing import CliRunner

from extractor.analysis.charts import chart, fitting_period
from extractor.analysis.summary import write_summary
from extractor.cli import app
from extractor.errors import ConfigError
from tests.analysis.cohort import REPORTS, report
from tests.site import MARKER, lesion, screen

MARKUP = "<img src=x onerror=alert(1)></td>肺&amp;"


def figures(page) -> dict[str, str]:
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dt + dd").all_inner_texts(), strict=True))


def bars(page, section: str) -> list[str]:
    return page.locator(f"#{section} rect title").all_text_contents()


def cells(page, section: str) -> list[str]:
    return [cell for cell in page.locator(f"#{section} td").all_text_contents() if cell]


def test_the_page_shows_the_registry(analyst_url, page, tmp_path):
    done = CliRunner().invoke(app, ["summary", "--registry", analyst_url, "-o", str(tmp_path / "page.html")])
    assert f"{len(REPORTS)} reports in" in done.stdout
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert asked == [page.url]
    assert figures(page) == {
        "Exams": "18", "Patients": "10", "Cancers": "6", "Nodules": "10", "Overdue": "6", "Quarantined": "1",
    }  # fmt: skip
    assert "2 of them confirmed" in page.inner_text(".figures")
    assert bars(page, "stages") == ["2021, I: 2", "2021, III: 1", "2021, IV: 1", "2022, unknown: 1", "2025, III: 1"]
    assert {"2021-02, final: 1", "2021-02, set aside: 1", "2021-04, preliminary: 1"} <= set(bars(page, "volume"))
    assert {"6–8, ground glass: 1", "4–6, solid: 1", "30–50, unstated: 2"} <= set(bars(page, "sizes"))
    assert bars(page, "lung-rads")[2:] == ["2021, 3: 1", "2021, 4A: 2", "2021, 4B: 1"]
    assert bars(page, "quality") == ["2021-07, quarantined: 50%", "2025-02, needs review: 100%"]
    assert cells(page, "quarantine") == ["lesion_size", "1"]
    assert cells(page, "review") == ["size_conflict", "1"]
    assert cells(page, "overdue") == ["Work-up", "3", "Lung-RADS 4B", "1", "Lung-RADS 3", "1", "Lung-RADS 1", "1"]
    two, one = (page.locator("#stages rect").nth(place).bounding_box() for place in (0, 1))
    assert two["height"] == pytest.approx(2 * one["height"]) and one["height"] > 10
    assert one["y"] + one["height"] == pytest.approx(two["y"])
    assert MARKER not in page.content() and "HYPERLINK" not in page.content()
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_a_runs_page_counts_all_who_are_overdue_and_its_tables_hide_no_row(site, page, tmp_path):
    site.add_all(report(f"r{year}", f"p{year}", f"{year}-01-05", lung_rads=screen("3")) for year in range(1995, 2021))
    site.run()
    site.run()
    write_summary(site.registry_url, tmp_path / "page.html", "latest")
    page.goto((tmp_path / "page.html").as_uri())
    assert (figures(page)["Exams"], figures(page)["Overdue"], cells(page, "overdue")[-1]) == ("0", "26", "26")

    write_summary(site.registry_url, tmp_path / "page.html")
    page.reload()
    page.click("#lung-rads summary")
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        last, pane = (page.locator(f"#lung-rads {each}").last.bounding_box() for each in ("tr", ".scroll"))
        assert last["y"] + last["height"] <= pane["y"] + pane["height"] + 1


def test_a_run_shows_its_own_reports_and_stored_text_as_text(site, page, tmp_path):
    def show(run=None) -> None:
        write_summary(site.registry_url, tmp_path / "page.html", run)
        page.goto((tmp_path / "page.html").as_uri())

    site.run()
    show()
    assert set(figures(page).values()) == {"0"}
    site.add_all(REPORTS[:5])
    site.run()
    site.extractor.model_version = MARKUP
    site.add_all([report("new", "p", None, lesion("RUL", 4), needs_review=True, review_reasons=[MARKUP])])
    site.run()
    site.rows(f"UPDATE registry.runs SET status = 'failed', error = '{MARKUP}' WHERE run_id = 3")
    show(2)
    assert list(figures(page).values()) == ["5", "1", "1", "1", "0", "0"]
    show("latest")
    assert page.locator("h1").inner_text() == "Run 3"
    assert list(figures(page).values()) == ["1", "1", "0", "1", "0", "0"]
    assert bars(page, "volume") == ["undated, final: 1"]
    assert bars(page, "sizes") == ["4–6, unstated: 1"]
    assert page.locator("body").inner_text().count(MARKUP) == 4
    assert page.locator("img").count() == 0
    with pytest.raises(ConfigError, match="no run 4"):
        show(4)


@pytest.mark.parametrize(("days", "name", "columns"), [(30, "day", 30), (366, "month", 12), (3653, "quarter", 40)])
def test_time_is_cut_to_fit(days, name, columns):
    dates = [date(2020, 1, 1) + timedelta(each) for each in range(days)]
    period = fitting_period(dates)
    assert (period.name, len(period.axis(dates))) == (name, columns)


def test_a_mistyped_year_does_not_flatten_the_chart():
    dates = [date(1024, 1, 5), date(2024, 1, 5), date(2024, 3, 5), None]
    assert fitting_period(dates).axis(dates) == ["1024-01", "…", "2024-01", "2024-02", "2024-03", "undated"]


def test_a_series_that_nobody_foresaw_is_still_drawn():
    drawn = chart("year", ["2024"], ["known", "unused"], {("2024", "other"): 5, ("2024", "known"): 7})
    assert drawn.columns[0].segments == [("known", 7, 0), ("other", 5, 7)]
    assert drawn.ticks == [0, 5, 10, 15]


def test_a_backfill_does_not_hide_a_failed_night(site, tmp_path):
    site.config = {"table": "unreachable"}
    with pytest.raises(ConfigError):
        site.run()
    site.config = {}
    site.backfill()
    write_summary(site.registry_url, tmp_path / "page.html")
    assert '"alert">Run 1: failed. Cannot read' in (tmp_path / "page.html").read_text(encoding="utf-8")
