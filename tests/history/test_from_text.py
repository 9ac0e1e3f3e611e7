"""One patient's five years, from report text through the shipped model, in each language."""

from random import Random

import pytest

DATES = ["2019-03-01", "2020-02-29", "2020-06-01", "2020-10-01", "2023-10-01"]
INDICATIONS = ["screening", "screening", "staging", "staging", "staging"]
TEXTS = {
    "en": [
        "Low-dose screening CT of the chest. There is a 5 mm solid nodule in the right upper lobe.",
        "Low-dose screening CT of the chest. There is a 7 mm solid nodule in the right upper lobe.",
        "CT chest. A 14 mm solid nodule in the right upper lobe is consistent with primary lung cancer. No adenopathy.",
        "CT chest. Status post radiotherapy. The lung cancer in the right upper lobe now measures 9 mm.",
        "CT chest. There is a new 35 mm mass in the left lower lobe, consistent with primary lung cancer.",
    ],
    "es": [
        "TC de tórax de baja dosis. Nódulo sólido de 5 mm en el lóbulo superior derecho.",
        "TC de tórax de baja dosis. Nódulo sólido de 7 mm en el lóbulo superior derecho.",
        "TC de tórax. Nódulo sólido de 14 mm en el lóbulo superior derecho, compatible con carcinoma pulmonar.",
        "TC de tórax. Tras radioterapia, la neoplasia pulmonar del lóbulo superior derecho mide 9 mm.",
        "TC de tórax. Masa de nueva aparición de 35 mm en el lóbulo inferior izquierdo, sugestiva de cáncer de pulmón.",
    ],
    "zh": [
        "胸部低剂量CT。右肺上叶见实性结节，直径约5mm。",
        "胸部低剂量CT。右肺上叶见实性结节，直径约7mm。",
        "胸部CT增强。右肺上叶见实性结节，直径约14mm，考虑周围型肺癌。纵隔未见肿大淋巴结。",
        "胸部CT增强。肺癌放疗后复查，右肺上叶结节较前缩小，直径约9mm。",
        "胸部CT增强。左肺下叶新发肿块，直径约35mm，考虑原发性肺癌。",
    ],
}


@pytest.mark.parametrize("language", TEXTS)
def test_a_screened_nodule_becomes_a_cancer_and_a_second_one_follows(site, pipeline, language):
    site.extractor = pipeline
    for turn in Random(language).sample(range(len(DATES)), len(DATES)):
        site.add(f"r{turn}", TEXTS[language][turn], patient_id="p", exam_date=DATES[turn], indication=INDICATIONS[turn])
        site.run()
    assert site.rows("SELECT report_id, lobe, exam_count, long_mm FROM registry.nodules ORDER BY 1") == [
        ("r0", "RUL", 4, 9),
        ("r4", "LLL", 1, 35),
    ]
    assert site.rows("SELECT report_id, exam_count, t8 FROM registry.tumors ORDER BY 1") == [
        ("r2", 2, "T1b"),
        ("r4", 1, "T2a"),
    ]
    assert site.rows("SELECT category, category_with_history FROM registry.screening ORDER BY report_id") == [
        ("2", "2"),
        ("3", "4A"),
    ]
    assert site.snapshot() == site.snapshot_of_a_clean_load()


@pytest.mark.parametrize(
    ("language", "addendum"),
    [
        ("en", "The nodule in the right upper lobe measures 8 mm."),
        ("es", "El nódulo del lóbulo superior derecho mide 8 mm."),
        ("zh", "右肺上叶结节直径约8mm。"),
    ],
)
def test_an_addendum_in_a_row_of_its_own_overrides_its_report(site, pipeline, language, addendum):
    site.extractor = pipeline
    site.add("body", TEXTS[language][0], accession="A", report_status="final")
    site.add("later", addendum, accession="A", report_status="addendum")
    site.run()
    assert site.rows("SELECT report_id, long_mm FROM registry.lesions") == [("body", 8)]
