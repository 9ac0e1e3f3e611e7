import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.text.fold import fold

DIRT = ["\r\n", "_x0004_", "\\U007F", "㎜", "Ⅳ", "…", "İ", "①", "\ud800", "\x00", "ﬁ", "ß"]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.one_of(st.text(max_size=5), st.sampled_from(DIRT))).map("".join))
def test_folding_keeps_every_offset(text):
    assert len(fold(text)) == len(text)


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("３．２ＣＭ，（ＩＭ２）", "3.2cm,(im2)"),
        ("LÓBULO Pequeño", "lobulo pequeno"),
        ("右肺結節", "右肺结节"),
        ("3\ufffd5mm", "3 5mm"),
        ("①5mm²", "①5mm²"),
        ("a_x0004_b", "a      \nb"),
        ("a\ud800b", "a b"),
    ],
)
def test_folding(text, folded):
    assert fold(text) == folded
