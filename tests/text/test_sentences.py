from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.text.cleaning import Cleaned
from extractor.text.fold import fold
from extractor.text.language import detect_language
from extractor.text.lexicon import lexicon
from extractor.text.sentences import split_sentences


def split(text, language):
    cleaned = Cleaned(text)
    sentences = split_sentences(cleaned.text, cleaned.folded, lexicon(language))
    spans = (cleaned.to_original((each.start, each.end)) for each in sentences)
    return [each._replace(start=start, end=end) for each, (start, end) in zip(sentences, spans, strict=True)]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh", "1.肺气肿2.肝囊肿3.脾大", ["肺气肿", "肝囊肿", "脾大"]),
        ("zh", "纵隔2、4区及7、8区淋巴结。心影不大", ["纵隔2、4区及7、8区淋巴结。", "心影不大"]),
        ("zh", "结节约27 × 16 mm边界清     胸腔无积液", ["结节约27 × 16 mm边界清", "胸腔无积液"]),
        ("zh", "结节直径&lt;4MM;肝正常", ["结节直径&lt;4MM;", "肝正常"]),
        ("en", "A 4.5 mm nodule, approx. 2 cm deep. No mass.", ["A 4.5 mm nodule, approx. 2 cm deep.", "No mass."]),
        (
            "es",
            "Nódulo en lob. sup. dcho. de 9 mm. Sin derrame.",
            ["Nódulo en lob. sup. dcho. de 9 mm.", "Sin derrame."],
        ),
        ("en", "THERE IS NO\nEFFUSION.", ["THERE IS NO\nEFFUSION."]),
        ("en", "No effusion\r\nSmall nodule", ["No effusion", "Small nodule"]),
        (
            "es",
            "Masa de 3,2 cm (serie 2; imagen 4). Sin derrame.",
            ["Masa de 3,2 cm (serie 2; imagen 4).", "Sin derrame."],
        ),
    ],
)
def test_sentences(language, text, expected):
    assert [text[each.start : each.end] for each in split(text, language)] == expected


@pytest.mark.parametrize(
    ("language", "text", "sections"),
    [
        ("en", "HISTORY: Cough. Smoker.\nFINDINGS: Clear.\nIMPRESSION: Normal.", "history history findings impression"),
        ("en", "History: cough. There is a nodule.", "history history"),
        (
            "zh",
            "临床诊断：肺癌\n检查所见：结节。\n诊断意见：结节。\n补充报告：更正。",
            "history findings impression addendum",
        ),
        ("es", "Hallazgos: nódulo.\nConclusión: nódulo.\nRecomendación: control.", "findings impression advice"),
    ],
)
def test_each_sentence_knows_the_heading_before_it(language, text, sections):
    assert [each.section for each in split(text, language)] == sections.split()


PIECES = [
    "nodule",
    "结节",
    "derrame",
    "7",
    "3.5",
    ".",
    ". ",
    "。",
    ";",
    ",",
    "\n",
    "\t",
    "  ",
    "(",
    ")",
    "?",
    "x" * 700,
]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["zh", "en", "es"]))
def test_sentences_are_in_order_and_lose_no_letter(text, language):
    sentences = split(text, language)
    assert all(first.end <= second.start for first, second in pairwise(sentences))
    kept = "".join(text[each.start : each.end] for each in sentences)
    assert [*filter(str.isalpha, kept)] == [*filter(str.isalpha, text)]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("右肺结节 Lung-RADS 4A", "zh"),
        ("RML: 7mm solid nod, se 3 im 154", "en"),
        ("・A mass in the left lung.\n・No effusion.\n・No nodes.\n・Liver normal.", "en"),
        ("NODULO EN LSD DE 7 MM", "es"),
        ("Rundherd im rechten Oberlappen mit Spiculae, keine Ergüsse und keine Lymphknoten.", None),
        ("Nodule du lobe supérieur droit, pas d'épanchement dans les plèvres.", None),
        ("Nódulo no lobo superior do pulmão direito, sem derrame pleural.", None),
        ("右肺上葉に結節を認めます。胸水はありません。", None),
        ("В правом легком определяется узел.", None),
    ],
)
def test_language(text, language):
    assert detect_language(fold(text)) == language
