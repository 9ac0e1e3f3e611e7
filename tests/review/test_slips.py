"""The review page in a real browser, under the slips of a hand: nothing is saved that the registrar did not mean."""

from extractor.registry.connection import writing
from tests.retraining.registrar import ctreg
from tests.review.registrar import CANCER, UNSTAGED, stage_of

STAGING = (
    "CT CHEST\n\nFINDINGS: A 13 mm spiculated nodule is in the left upper lobe. {}Mild emphysema. No enlarged lymph "
    "nodes.\n\nIMPRESSION: 13 mm nodule in the left upper lobe, consistent with primary lung cancer."
)


def steps(site) -> list[tuple]:
    return site.rows("SELECT report_id, action FROM registry.reviews WHERE undone_at IS NULL ORDER BY review_id")


def open_report(press, report_id: str) -> None:
    press("g", f"'{report_id}", "Enter")


def click(page, press, selector: str, **options) -> None:
    page.click(selector, **options)
    press()


def click_again(page, press) -> None:
    """The second half of a double click, which comes after the server has answered the first."""
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press()


def test_striking_out_the_tumour_leaves_no_cancer_or_says_that_one_remains(site, page, press):
    site.add("only", STAGING.format(""), indication="staging")
    site.add("two", STAGING.format("A 4 mm nodule is in the right lower lobe. "), indication="staging")
    site.add("spread", STAGING.format("There are multiple liver metastases. "), indication="staging")
    site.run()
    for report_id in ("only", "two", "spread"):
        open_report(press, report_id)
        page.wait_for_timeout(400)  # between two removals
        press("x")
        assert ("still counts as a lung cancer" in page.inner_text(".facts")) == (report_id == "spread")
    assert site.rows("SELECT report_id FROM registry.tumors ORDER BY 1") == [("r1",), ("spread",)]
    assert "because it has metastases" in page.inner_text(".notices")
    open_report(press, "two")
    press("u")
    assert stage_of(site, "two") == "T1b N0 M0 IA2"

    site.add("later", CANCER, patient_id="p1", exam_date="2024-08-01")
    site.run()
    open_report(press, "r1")
    press("x")
    assert (stage_of(site), "the patient still counts" in page.inner_text(".notices")) == (None, True)


def test_one_gesture_takes_one_step(site, page, press):
    site.add_all({"report_id": f"r{number}", "text": UNSTAGED} for number in (3, 4))
    site.run()
    click(page, press, "[data-key=a]")
    page.wait_for_timeout(400)
    click_again(page, press)
    press("Space")
    assert (steps(site), page.inner_text("h1")) == ([("r2", "accept")], "r3")

    click(page, press, "[data-key=x]")
    assert page.inner_text("#status") == "Removed lesion LLL, 25 mm. u undoes it."
    page.wait_for_timeout(400)
    click_again(page, press)
    press("Space")
    page.evaluate("performance.now = () => 1e9")  # both taps fall in one instant, however slow the machine
    press("a", "a")
    assert steps(site) == [("r2", "accept"), ("r3", "remove"), ("r3", "accept")]


def test_undo_takes_back_ones_own_acceptance_and_asks_before_a_colleagues_step(site, ana, page, press):
    site.add("r3", UNSTAGED)
    site.run()
    ana.edit("r3", "nodes", {"short_mm": 16})
    press("a")
    assert page.inner_text("h1") == "r3"
    press("u")
    assert (page.inner_text("h1"), steps(site)) == ("r2", [("r3", "change")])
    assert page.inner_text(".history s") == "accepted the report" and "undone by cy" in page.inner_text(".history")

    press("n", "u")
    assert "a step that ana took" in page.inner_text("dialog[open]") and "15 → 16" in page.inner_text("dialog[open] q")
    press("Escape")
    assert steps(site) == [("r3", "change")]
    press("u", "Enter")
    assert steps(site) == []


def test_a_node_is_added_from_its_words_and_its_station(site, page, press):
    site.add("r3", "CT chest. A 42 mm mass in the right upper lobe is a lung cancer. A 4L thing is 12 mm.")
    site.run()

    def form() -> list[str]:
        return [page.input_value(f"dialog[open] [name={name}]") for name in ("region", "side", "stations", "short_mm")]

    open_report(press, "r3")
    press("/", "'thing", "Enter", "i", "n", "Enter")
    assert form() == ["", "", "", ""]
    page.fill("dialog[open] [name=stations]", "11r")
    assert form() == ["hilar", "right", "11r", ""]
    press("Escape", "/", "'4L thing is 12 mm", "Enter", "i", "n", "Enter")
    assert form() == ["mediastinal", "left", "4L", "12"]
    press("h", "Enter")
    assert page.inner_text("dialog[open] .error") == "Station 4L is mediastinal, not hilar."
    page.select_option("dialog[open] [name=region]", "mediastinal")
    press("Enter")
    assert stage_of(site, "r3") == "T2b N3 M0 IIIB"


def test_remove_after_a_click_on_words_names_their_row(site, page, press):
    open_report(press, "r1")
    page.click(".text >> text=rib")
    page.wait_for_selector("#status:has-text('Selected')")
    click(page, press, "[data-key=x]")
    assert "No row rests on the selected words" in page.inner_text("#status")
    page.click(".text >> text=14 mm")
    page.wait_for_selector("#status:has-text('14 mm')")
    page.wait_for_timeout(400)
    click(page, press, "[data-key=x]")
    assert (page.inner_text("dialog[open] h2"), steps(site)) == ("Remove the node subcarinal, 14 mm?", [])
    click(page, press, "dialog[open] .primary")
    assert stage_of(site) == "T2b N0 M0 IIA"


def test_a_cancelled_save_and_a_held_enter_overwrite_nothing(site, ana, page, press):
    press("e", "'47mm")
    with writing(ana.registry):  # as a job does while it publishes
        page.keyboard.press("Enter")
        page.wait_for_selector("#status:has-text('Waiting')")
        with page.expect_request("**/call"):
            page.click("dialog[open] [data-close]")
        page.wait_for_timeout(300)
    press()
    assert (page.inner_text("#status"), steps(site)) == ("Cancelled. Nothing was saved.", [])

    press("e", "'47mm")
    ana.edit("r2", "lesions", {"long_mm": 60})
    for _ in range(3):
        page.keyboard.down("Enter")
        press()
    page.keyboard.up("Enter")
    assert ("LLL, 60 mm" in page.inner_text("dialog[open] .error"), site.sizes()["r2"]) == (True, 60)
    press("Enter")
    assert site.sizes()["r2"] == 47


def test_a_size_tagged_as_an_earlier_one_leaves_the_row_though_the_impression_repeats_it(site, page, press):
    site.add("r3", STAGING.format(""))
    site.run()
    open_report(press, "r3")
    for words, tag, said in (("13 mm", "Old", "long axis, mm 13 → none"), ("CHEST", "", "No row has changed")):
        press("/", f"'{words}", "Enter", "t")
        page.select_option("#tag [name=tag]", tag)
        press("Enter")
        assert said in page.inner_text("#status")
    assert site.rows("SELECT long_mm, prior_long_mm FROM registry.lesions WHERE report_id = 'r3'") == [(None, 13)]


def test_a_reload_keeps_the_report_and_an_old_link_says_what_to_do(page, press):
    open_report(press, "r1")
    page.reload()
    press()
    assert (page.inner_text("h1"), "r1" in page.url.partition("?")[2]) == ("r1", False)
    assert page.text_content(".text") == CANCER
    press("p")
    assert page.inner_text("h1") == "r2"
    press("p")
    assert "first thing that you opened" in page.inner_text("#status")
    page.goto(page.url + "-of-yesterday")
    assert page.inner_text("h1") == "This link does not open the review page"


def test_keys_work_under_a_chinese_input_method_and_a_composition_presses_none(site, page, press):
    devtools = page.context.new_cdp_session(page)

    def through_ime(code: str, key: str = "Process") -> None:
        for kind in ("rawKeyDown", "keyUp"):
            devtools.send(
                "Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": 229}
            )
        press()

    site.add("r3", "胸部CT：右肺上叶见肿块，大小约42mm×35mm，考虑肺癌。")
    site.run()
    open_report(press, "r3")
    through_ime("Slash")
    for code, composed in (("KeyF", "f"), ("KeyE", "fe"), ("KeyI", "fei"), ("KeyA", "feia"), ("KeyI", "feiai")):
        through_ime(code)
        devtools.send("Input.imeSetComposition", {"text": composed, "selectionStart": 0, "selectionEnd": 0})
    through_ime("Enter", "Enter")
    press("'肺癌")
    assert (page.input_value("dialog[open] input"), page.inner_text("dialog[open] .error")) == ("肺癌", "")
    press("Enter")
    through_ime("Comma", "，")
    assert (page.evaluate("getSelection().toString()"), steps(site)) == ("虑肺癌", [])
    through_ime("KeyA")
    assert steps(site) == [("r3", "accept")]


def test_a_check_goes_when_its_cause_is_corrected_and_the_report_stays_in_the_queue(site, page, press):
    page.click(".notices .line")
    assert "hilar lymph nodes" in "".join(page.locator(".evidence").all_text_contents())
    for field, value, checks in (("density", "solid", 1), ("suspicion", "primary", 0)):
        page.dblclick(".line[data-part=lesions]")
        page.select_option(f"dialog[open] [name={field}]", value)
        click(page, press, "dialog[open] .primary")
        assert page.locator(".notices .line").count() == checks
    assert page.inner_text("#queue [aria-current] small") == "corrected, to be accepted"
    press("u")
    assert page.locator(".notices .line").count() == 1


def test_confidence_is_shown_until_a_registrar_has_vouched_for_the_row(site, page, press):
    site.rows("UPDATE registry.lesion_facts SET confidence = 0.62")
    site.rows("UPDATE registry.lymph_nodes SET confidence = 0.998")
    open_report(press, "r1")
    assert (page.inner_text(".line .unsure"), page.inner_text("[data-part=nodes] .sure")) == ("62% sure", "99% sure")
    assert "RUL, 42 mm · probable primary  62% sure" in ctreg(site, "show", "r1")
    press("e", "'43", "Enter")
    assert [page.locator(f"{each} .sure").count() for each in (".verdict >", "[data-part=lesions]")] == [1, 0]
    press("a", "p")
    assert page.locator(".sure").count() == 0
