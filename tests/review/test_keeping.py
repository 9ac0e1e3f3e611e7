"""A registrar's work outlives its report's absence from the source, and changes of layout."""

import unicodedata

import pytest

from extractor.text.layout import layout_of, moved
from tests.review.registrar import CANCER

QUOTES = "SELECT fact, lower(regexp_replace(quote, '\\s+', ' ', 'g')) FROM registry.evidence_quotes ORDER BY 1, 2"


def test_corrections_come_back_with_their_report_and_follow_its_layout(site, ana):
    def work() -> tuple:
        stored = ana.open("r1").tagging.stored
        spans = [(each.start, each.end) for each in stored.corrections]
        for sentence, entities in stored.reviewed.items():
            spans += [span for entity in entities for span in entity.shifted(sentence.start).spans]
        words = [stored.report.text[start:end].split() for start, end in spans]
        state = site.rows("SELECT review_status, needs_review FROM registry.reports WHERE report_id = 'r1'")
        return words, site.sizes(), site.rows(QUOTES), state

    ana.mark("r1", "looks odd", None)
    ana.edit("r1", "lesions", {"long_mm": 24})
    ana.sign("r1")
    before = work()
    for text in (CANCER, f"{CANCER}\n", "\r\n  " + CANCER.replace(" ", "  ")):
        site.delete("r1")
        site.run()
        assert "r1" not in site.sizes()
        site.add("r1", text)
        site.run()
        assert work() == before
    site.edit("r1", text=CANCER)
    site.run()
    assert work() == before
    for _ in range(3):
        ana.take_back("r1")
    assert (site.sizes()["r1"], ana.open("r1").tagging.stored.corrections) == (42, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Un [nódulo] de 8 mm.", unicodedata.normalize("NFD", "\ufeffUN  [NÓDULO]\r\nDE 8 MM. ")),
        ("右肺见[结节]。", "右肺\n见 [结\n节]。"),
    ],
)
def test_a_span_keeps_its_words(old, new):
    spans = [(text.index("["), text.index("]") - 1) for text in (old, new)]
    layouts = [layout_of(text.replace("[", "").replace("]", "")) for text in (old, new)]
    assert layouts[0].words_hash == layouts[1].words_hash
    assert (moved(spans[0], *layouts), moved(spans[1], *layouts[::-1])) == (spans[1], spans[0])


def test_a_space_between_digits_is_no_mere_layout():
    assert layout_of("3 5 mm nodules").words_hash != layout_of("35 mm nodules").words_hash
