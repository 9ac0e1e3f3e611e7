"""However a system dresses a report, the same words come out, and each still points into the stored text."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.dresses import DRESSES, answers
from extractor.source.report import Report
from extractor.text.cleaning import Cleaned

REPORTS = [
    "CT CHEST\nFINDINGS: A solid nodule of 12 x 9 mm lies in the posterior segment "
    "of the right upper lobe, and there is "
    "no mediastinal or hilar lymphadenopathy. A second nodule (<4 mm) is in the "
    "lingula & is calcified. There is a small "
    "left pleural effusion.\nIMPRESSION: Right upper lobe nodule, suspicious for lung cancer.",
    "TC DE TÓRAX\nHallazgos: Masa espiculada de 4,3 cm en el lóbulo inferior "
    "izquierdo, sugestiva de neoplasia pulmonar. "
    "Adenopatía subcarinal de 15 mm de eje corto. No se observa derrame pleural ni "
    "pericárdico.\nConclusión: Masa en LII.",
    "检查所见：右肺下叶背段见一实性结节，大小约16.5mm×12.3mm，"
    "边缘见毛刺，邻近胸膜牵拉。纵隔及两肺门未见肿大淋巴结，左侧胸腔见少量积液，"
    "心包未见积液，肝内见囊肿，直径约11mm。\n诊断意见：右肺下叶结节，考虑肺癌。",
]
MARKUPS = sorted(DRESSES.keys() - {"Hard wraps", "A guideline footer"})
WORDS = ["nodule", "lóbulo", "ñ", "4,5 mm", "<3", "&", "a|b", "~", "{x}", "no", ".", "\n", "\n\n"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=20), st.sampled_from(MARKUPS), st.integers(0, 99))
def test_markup_leaves_the_same_words_and_a_way_back(words, dress, seed):
    text = " ".join(["Nódulo", *words, "MARK", "fin"])
    dressed = DRESSES[dress](text, random.Random(seed))
    cleaned = Cleaned(dressed)
    assert cleaned.folded.strip() == Cleaned(text).folded
    span = (at := cleaned.text.index("MARK")), at + 4
    assert dressed[slice(*cleaned.to_original(span))] == "MARK"
    assert cleaned.from_original(cleaned.to_original(span)) == span


@pytest.mark.parametrize("dress", DRESSES)
@pytest.mark.parametrize("text", REPORTS, ids=["en", "es", "zh"])
def test_no_dress_changes_the_record(pipeline, text, dress):
    forms = [text, *(DRESSES[dress](text, random.Random(seed)) for seed in range(12))]
    plain, *dressed = pipeline.extract(Report("r", each) for each in forms)
    assert plain.stage
    assert [answers(each) for each in dressed] == [answers(plain)] * len(dressed)


def test_evidence_indexes_the_dressed_text(pipeline):
    text = "<p>Coraz&oacute;n normal.</p><p>N&oacute;dulo de <b>9&nbsp;mm</b> en el LSD.</p>"
    (record,) = pipeline.extract([Report("r", text)])
    assert [text[start:end] for start, end in record.lesions[0].evidence] == [
        "N&oacute;dulo de <b>9&nbsp;mm</b> en el LSD"
    ]


def test_a_terminals_colours_are_no_part_of_a_size():
    assert Cleaned("\x1b[1;32m5 mm\x1b[0m").text == "5 mm"


def test_rtf_in_a_chinese_code_page_maps_each_character():
    text = r"{\rtf1\ansi\ansicpg936 " + "".join(f"\\'{byte:x}" for byte in "右肺结节".encode("gbk")) + "8mm}"
    cleaned = Cleaned(text)
    assert cleaned.text == "右肺结节8mm"
    assert text[slice(*cleaned.to_original((4, 7)))] == "8mm"


@pytest.mark.parametrize(
    "text",
    [
        "No effusion\nSmall nodule\nEmphysema",
        "a nodule <5 mm and a node >10 mm",
        "右肺结节\n左侧胸腔积液",
        "3~5 mm R&D",
    ],
)
def test_plain_text_is_left_alone(text):
    assert Cleaned(text).text == text
