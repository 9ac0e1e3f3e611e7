"""A stage needs a call of this patient's lung cancer, and a mass is never lost in silence."""

import pytest

from extractor.source.report import Report
from tests.facts.shorthand import rows


@pytest.mark.parametrize(
    "text",
    [
        "Left lower lobe nodule, 4 mm. Aortic atheroma.",
        "Memorial Cancer Center\nCT CHEST\nFINDINGS: Solid 7 mm nodule in the right upper lobe.",
        "INDICATION: Colon cancer.\nIMPRESSION: New 16 mm left upper lobe nodule, "
        "suspicious for malignancy, most likely "
        "a solitary colorectal metastasis.",
        "History of lung cancer treated with radiotherapy. Right upper lobe radiation "
        "fibrosis. No evidence of recurrence.",
        "INDICATION: Cough. Her sister has lung cancer.\nFINDINGS: A 5 mm nodule in the lingula.",
        "CT NECK. A 3 cm mass in the base of the tongue, consistent with carcinoma. The lung apices are clear.",
        "A 9 mm nodule in the lingula. The calculated risk of malignancy is 4%.",
        "省肿瘤医院影像科\n右肺中叶见实性结节，约6mm。主动脉粥样硬化。",
        "Nódulo de 5 mm en LID. Hematoma de pared torácica. Ateroma aórtico.",
    ],
)
def test_nothing_is_staged(pipeline, text):
    (record,) = pipeline.extract([Report("r", text)])
    assert record.stage is None
    assert record.status == "ok" or "NECK" in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CT chest. A 3 cm mass in the upper left lobe.", ["LUL:30"]),
        ("12 mm spiculated opacity in the right upper lobe.", ["RUL:12", "spiculation"]),
        (
            "Nodules:\n1. 4 mm solid nodule, right upper lobe.\n2. 4 mm solid nodule, right upper lobe.",
            ["RUL:4", "RUL:4"],
        ),
        ("Findings: 7 mm nodule in the lingula.\nAddendum: The nodule measures 17 mm, not 7 mm.", ["LUL:17"]),
    ],
)
def test_nothing_is_lost(pipeline, text, expected):
    (record,) = pipeline.extract([Report("r", text)])
    assert rows(record) == expected
