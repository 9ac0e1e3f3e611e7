"""The radiologist's advice, and what a report says has become of a lesion, from text through the shipped model."""

import pytest

from extractor.guidelines.topography import icd_o_3_site
from extractor.source.report import Report

NODULE = {
    "en": "CT chest. There is a 9 mm solid nodule in the right upper lobe. ",
    "es": "TC de tórax. Nódulo sólido de 9 mm en el lóbulo superior derecho. ",
    "zh": "胸部CT。右肺上叶见实性结节，直径约9mm。",
}
TITLE = {"en": "CT chest. ", "es": "TC de tórax. ", "zh": "胸部CT。"}


def read(pipeline, language: str, text: str):
    (record,) = pipeline.extract([Report("r", text, language=language)])
    assert record.status == "ok"
    return record


def in_words(*values) -> str:
    return " ".join(str(value) for value in values if value)


@pytest.mark.parametrize(
    ("language", "text", "advice"),
    [
        ("en", "Follow-up CT in 6-12 months is recommended.", ["ct 6 12 months"]),
        ("en", "Recommend repeat imaging between 3 and 6 months.", ["ct 3 6 months"]),
        ("en", "Recommend CT at 3, 12 and 24 months.", ["ct 3 3 months"]),
        ("en", "Recommend follow-up in six weeks.", ["ct 6 6 weeks"]),
        ("en", "Recommend annual CT for 5 years.", ["ct 12 12 months"]),
        ("en", "Recommend CT in a year.", ["ct 12 12 months"]),
        ("en", "Recommend PET/CT and CT-guided biopsy.", ["pet_ct", "biopsy"]),
        ("en", "Consider CT at 3 months, PET/CT or tissue sampling.", ["ct 3 3 months", "pet_ct", "biopsy"]),
        ("en", "Recommend CT in 3 months, with biopsy if it grows.", ["ct 3 3 months"]),
        ("en", "If the patient smokes, CT in 12 months is recommended.", []),
        ("en", "Biopsy is not recommended.", []),
        ("en", "Biopsy is recommended, as malignancy is not excluded.", ["biopsy"]),
        ("en", "Referral to the lung MDT is advised.", ["referral"]),
        ("en", "No further follow-up is required.", ["none"]),
        ("en", "No imaging evidence of metastasis.", []),
        ("en", "The remaining tiny nodules need no follow-up.", []),
        ("en", "Follow-up CT at 3 months shows no change.", []),
        ("en", "Follow-up is not necessary.", ["none"]),
        ("en", "Recommend a follow-up radiograph in 6 weeks.", []),
        ("en", "There is a 2 cm thyroid nodule. Biopsy is recommended.", []),
        ("en", "Ascending aortic aneurysm, for which CT in 6 months is recommended.", []),
        ("en", "Recommend CT in 6 months for the right upper lobe nodule.", ["ct RUL 6 6 months"]),
        ("en", "Recommend CT in 12 months.\nAddendum: PET/CT is recommended instead.", ["pet_ct"]),
        ("es", "Se recomienda control con TC en 3 a 6 meses.", ["ct 3 6 months"]),
        ("es", "Se aconseja nueva tomografía al año.", ["ct 12 12 months"]),
        ("es", "Se recomienda control en seis semanas.", ["ct 6 6 weeks"]),
        ("es", "Se sugiere PET-TC y biopsia guiada por TC.", ["pet_ct", "biopsy"]),
        ("es", "Se recomienda control en 3 meses y, si crece, biopsia.", ["ct 3 3 months"]),
        ("es", "No se recomienda biopsia.", []),
        ("es", "Se recomienda control semestral.", ["ct 6 6 months"]),
        ("es", "No requiere controles.", ["none"]),
        ("es", "Nódulo suprarrenal izquierdo, se recomienda control en 12 meses.", []),
        ("zh", "建议3-6个月后复查。", ["ct 3 6 months"]),
        ("zh", "建议半年复查CT。", ["ct 6 6 months"]),
        ("zh", "建议十二个月后随访。", ["ct 12 12 months"]),
        ("zh", "建议抗炎治疗2周后复查，如不吸收再穿刺。", ["ct 2 2 weeks"]),
        ("zh", "建议PET-CT或穿刺活检。", ["pet_ct", "biopsy"]),
        ("zh", "建议随访。", ["ct"]),
        ("zh", "无需复查。", ["none"]),
        ("zh", "左乳结节，建议6个月后复查。", []),
    ],
)
def test_what_is_advised_and_when(pipeline, language, text, advice):
    rows = read(pipeline, language, NODULE[language] + text).recommendations
    assert [in_words(row.action, row.lobe, row.soonest, row.latest, row.unit) for row in rows] == advice


def test_advice_has_its_words_as_evidence_in_the_text_as_it_came(pipeline):
    text = "<p>CT chest.</p><p>A 7 mm   nodule in the left lower lobe, for which CT in 6 months is recommended.</p>"
    (row,) = read(pipeline, "en", text).recommendations
    assert (row.lobe, [text[slice(*span)] for span in row.evidence]) == (
        "LLL",
        ["for which CT in 6 months is recommended"],
    )


@pytest.mark.parametrize(
    ("language", "text", "statements"),
    [
        ("en", "Known right upper lobe lung cancer, now 38 mm.", ["known RUL"]),
        ("en", "There is a 38 mm right upper lobe lung cancer.", []),
        ("en", "There is a 38 mm right upper lobe lung cancer, amenable to biopsy.", []),
        ("en", "History: rule out lung cancer. Findings: 38 mm mass in the right upper lobe.", []),
        (
            "en",
            "Status post left lower lobectomy for lung cancer. The lungs are clear.",
            ["resected LLL", "treated LLL"],
        ),
        ("en", "Status post left lower lobectomy. The lungs are clear.", ["resected LLL"]),
        ("en", "Status post cholecystectomy. The lungs are clear.", []),
        ("en", "Post-SBRT changes in the right upper lobe.", ["treated RUL"]),
        ("en", "The right lower lobe mass has resolved.", ["resolved RLL"]),
        ("en", "The mass has resolved.", ["resolved"]),
        ("en", "The pneumonia has resolved. No pulmonary embolism.", []),
        ("en", "The opacity has resolved. No new nodules.", []),
        ("en", "The consolidation has resolved. The left lung is clear.", []),
        ("en", "The consolidation has resolved. No nodules or masses.", ["resolved"]),
        ("en", "The pneumonia has resolved. The lungs are clear.", ["resolved"]),
        ("en", "The right lower lobe pneumonia has resolved.", ["resolved RLL"]),
        ("es", "Resolución de la neumonía del lóbulo inferior derecho.", ["resolved RLL"]),
        ("es", "Resolución de la consolidación.", []),
        ("zh", "原炎症已吸收。", []),
        ("zh", "原炎症已吸收。两肺未见异常。", ["resolved"]),
        ("en", "The pleural effusion has resolved. The lungs are clear.", []),
        ("en", "Partial resolution of the right lower lobe mass, now 20 mm.", []),
        ("en", "Stable 22 mm left upper lobe nodule. Biopsy was benign.", ["benign LUL"]),
        ("en", "Stable 22 mm left upper lobe nodule, likely benign.", []),
        ("en", "Stable 22 mm left upper lobe nodule. Biopsy was negative for malignancy.", []),
        ("es", "Ya no se observa la masa del lóbulo inferior derecho.", ["resolved RLL"]),
        ("es", "Nódulo estable de 22 mm en LSI. La biopsia fue benigna.", ["benign LUL"]),
        ("zh", "经抗感染治疗后，右肺下叶团块影已吸收。", ["resolved RLL"]),
        ("zh", "左肺上叶肺癌术后，未见复发。", ["resected LUL", "treated LUL"]),
    ],
)
def test_what_has_become_of_a_lesion(pipeline, language, text, statements):
    rows = read(pipeline, language, TITLE[language] + text).statements
    assert sorted(in_words(row.kind, row.lobe) for row in rows) == statements


def test_antibiotics_are_no_treatment_of_a_cancer(pipeline):
    record = read(pipeline, "zh", "胸部CT。抗炎治疗后复查，右肺下叶肿块，直径约35mm，考虑肺癌。")
    assert (record.statements, "treated" in record.stage.flags) == ([], False)


@pytest.mark.parametrize(
    ("language", "text", "site"),
    [
        ("en", "There is a 35 mm right hilar mass, consistent with lung cancer.", "C34.0"),
        ("en", "There is a 25 mm endobronchial mass in the left main bronchus.", "C34.0"),
        ("en", "There is a 65 mm mass involving the right upper and middle lobes.", "C34.8"),
        ("en", "There is a 35 mm right perihilar mass.", "C34.9"),
        ("en", "There is a 35 mm mass in the right lower lobe that extends to the hilum.", "C34.3"),
        ("en", "There are multiple nodules in the right upper and middle lobes.", "C34.9"),
        ("es", "Masa hiliar derecha de 35 mm, compatible con carcinoma broncogénico.", "C34.0"),
        ("es", "Masa de 65 mm que afecta a los lóbulos superior y medio derechos.", "C34.8"),
        ("zh", "右肺门肿块，直径约35mm，考虑中央型肺癌。", "C34.0"),
        ("zh", "右肺上叶及中叶见一肿块，直径约65mm，考虑肺癌。", "C34.8"),
    ],
)
def test_the_icd_o_3_site(pipeline, language, text, site):
    (lesion,) = read(pipeline, language, TITLE[language] + text).lesions
    assert icd_o_3_site(lesion.lobe, lesion.traits) == site
