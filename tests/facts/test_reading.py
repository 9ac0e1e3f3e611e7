"""Reports through the shipped model, each with the rows that it must give and no others."""

import pytest

from extractor.source.report import Report
from tests.facts.shorthand import rows


def read(pipeline, text, **fields):
    return next(pipeline.extract([Report("r", text, **fields)]))


CASES = {
    "places": [
        ("左肺舌段见一结节，约6mm。", "LUL:6"),
        ("右肺中下叶见一肿块，约5.1×6.2CM。", "right:62"),
        ("左肺上叶及右肺中叶各见一结节，分别约8mm×5mm、10mm×6mm。", "LUL:8 RML:10"),
        ("双肺散在小结节，大者位于右肺下叶，约7mm。", "RLL:7+"),
        ("Nodules of 4 and 7 mm are in the left upper and right lower lobes respectively.", "LUL:4 RLL:7"),
        ("Several nodules in both lungs. The largest is in the middle lobe and measures 6 mm.", "RML:6+"),
        ("Multiple nodules in both upper lobes, up to 5 mm.", "bilateral:5+"),
        ("Multiple nodules in the right upper and lower lobes, up to 5 mm.", "right:5+"),
        ("Nódulo de 9 mm en el segmento apical del LII y otro de 5 mm en la língula.", "LLL:9 LUL:5"),
        ("A 3 mm nodule is in the right upper lobe. A 4 mm nodule is in the lower lobe.", "RUL:3 RLL:4"),
        (
            "Neumotórax izquierdo y derrame pleural del mismo lado. Nódulo de 6 mm en el LSD.",
            "RUL:6 pleural_effusion/left",
        ),
        ("Large left pleural effusion with mediastinal shift to the right.", "pleural_effusion/left"),
        ("肺结节：\n（一）左肺下叶，实性结节，约7mm。\n（二）右肺中叶，磨玻璃结节，约4mm。", "LLL:7 RML:4"),
        ("NÓDULOS\nNº 1: LID. Sólido. 7 mm.\nNº 2: LSI. Sólido. 4 mm.", "RLL:7 LUL:4"),
        ("Nodule 1\nLocation: left lower lobe\nSize: 12 mm", "LLL:12"),
    ],
    "sizes": [
        ("右肺下叶结节，原约6mm，现约11mm。", "RLL:11"),
        ("右肺中叶见磨玻璃微小结节，约3mm。", "RML:3"),
        ("Marked uptake (SUVmax 11.4) in the 27 mm left lower lobe nodule.", "LLL:27"),
        ("The previous 4 mm nodule in the lingula is unchanged.", "LUL:4"),
        ("A 9 mm lingular nodule. A left pleural effusion extends into the fissure.", "LUL:9 pleural_effusion/left"),
        ("左肺下叶见肿块，CT值约40HU；边缘分叶；大小约3.3×4.1cm。", "LLL:41 lobulation"),
        ("The right upper lobe nodule has grown from 7 to 12 mm (4:88).", "RUL:12"),
        ("A 34 mm mass in the right lower lobe lies 25 mm from the carina.", "RLL:34"),
        ("Right upper lobe mass, 4:97 - 4.6 x 3.3 cm.", "RUL:46"),
        ("左肺上叶支气管壁增厚，其周围见软组织肿块，约31mm×22mm。", "LUL:31"),
        ("Disminución del nódulo del LSD, de 24 a 13 mm.", "RUL:13"),
    ],
    "one lesion told twice": [
        ("1.左肺上叶肺癌可能大。2.肝囊肿。左肺上叶见片状影，范围约33mm×20mm。", "LUL:33"),
        ("Primary tumour: 37 mm mass in the right lower lobe.", "RLL:37"),
        ("1 左肺上叶癌 2 左肺门淋巴结转移 3 左侧胸腔积液", "LUL:0 hilar/left pleural_effusion/left"),
        ("1.右肺癌2.肺气肿右肺中叶见一肿块，约4.4×3.1cm，边缘见毛刺。", "RML:44 emphysema spiculation"),
        ("FINDINGS: 8.6 x 7.9 mm nodule in the lingula.\nIMPRESSION: 9 mm left upper lobe nodule.", "LUL:8.6"),
        (
            "Findings: 7 mm nodule in the left lower lobe.\nAddendum: The 7 mm nodule is in the right lower lobe.",
            "RLL:7",
        ),
    ],
    "other organs": [
        ("双肺未见结节。甲状腺左叶见结节，约12mm。肝右叶见肿块，边缘分叶。", ""),
        ("The lungs are clear. The thyroid is enlarged. It holds a 14 mm nodule.", ""),
        ("There is a 28 mm focus of rounded atelectasis in the left lower lobe.", "atelectasis"),
        ("Pulmones sin alteraciones. Nódulo suprarrenal izquierdo de 15 mm.", ""),
    ],
    "negation": [
        ("左侧胸腔少量积液，右侧未见胸水。纵隔及双肺门淋巴结未见肿大。", "pleural_effusion/left"),
        ("No consolidation, pleural effusion or lung nodule.", ""),
        ("LUNGS: Clear.\nPLEURA: No\neffusion or thickening.", ""),
        ("No new, enlarging or suspicious pulmonary nodule.", ""),
        (
            "Masa de 3 cm en LSD que infiltra el mediastino, respetando la carina y la tráquea.",
            "RUL:30 invades/mediastinum",
        ),
        ("Persiste sin modificaciones un nódulo de 4 mm en el LID.", "RLL:4"),
        ("En el LSI hay un nódulo sólido no calcificado, de bordes lisos, que mide 8 mm.", "LUL:8"),
        ("Pulmones normales. Ganglios hiliares de tamaño no significativo.", ""),
        ("The main bronchi are unobstructed. No obviously enlarged lymph nodes are seen in the mediastinum.", ""),
        ("NODULO EN EL LID QUE MIDE 15 X 12\nMM. NO HAY\nDERRAME PLEURAL.", "RLL:15"),
        ("No change in the 5 mm nodule in the right upper lobe.", "RUL:5"),
        ("Enlarged nodes at paratracheal, subcarinal or hilar level were not seen.", ""),
        ("No se ven nódulos pulmonares, derrame pleural ni adenopatías, pero sí enfisema.", "emphysema"),
    ],
    "other times": [
        ("右肺上叶癌术后，残端未见复发。原左侧胸腔积液已吸收。", ""),
        ("HISTORY: Rule out lung metastases.\nFINDINGS: The left lower lobe nodule has resolved.", ""),
        ("Reduction of the left upper lobe mass to 24 mm with resolution of the pleural effusion.", "LUL:24"),
        (
            "PET/CT\nReference: liver SUV 2.4.\nTHORAX: A 16 mm right upper lobe nodule.\nIMPRESSION: As above.",
            "RUL:16",
        ),
        ("【临床信息】胸片异常。\n【所见】左肺下叶见结节，约9mm。", "LLL:9"),
        ("The lungs are clear. MRI is more sensitive for small brain metastases.", ""),
        ("The lungs are clear. MRI is recommended to exclude brain metastases.", ""),
    ],
    "nodes": [
        ("纵隔及双肺门见多发肿大淋巴结。", "hilar/bilateral mediastinal/None"),
        ("纵隔4R、7区见小淋巴结，短径约6mm。", ""),
        ("隆突下见淋巴结，约19mm×7mm。左肺门见淋巴结，短径12mm。", "hilar/left"),
        ("Adenopatías subcarinales de 18 mm y una lesión hepática de 9 mm sugestiva de quiste.", "subcarinal/None"),
        ("左肺门(短径1.2cm,SUVmax 6.1)、隆突下(短径1.5cm,SUVmax 8.0)见肿大淋巴结。", "hilar/left subcarinal/None"),
        ("左肺门淋巴结、右锁骨上淋巴结肿大。", "hilar/left supraclavicular/right"),
        ("A 4 cm right upper lobe mass. The right hilar lymph node is fused with the mass.", "RUL:40 hilar/right"),
        ("A 13 mm subcarinal node is likely reactive.", ""),
        ("Adenopatías prevasculares e hiliares izquierdas.", "hilar/left mediastinal/None"),
        ("Masa de 4 cm en LSD con adenopatías hiliares contralaterales.", "RUL:40 hilar/left"),
    ],
    "invasion": [
        (
            "左肺上叶肿块约5cm，侵犯胸壁，与主动脉分界不清，心包受侵待排。",
            "LUL:50 invades/chest_wall invades/pericardium?",
        ),
        ("A 45 mm left lower lobe mass abuts the aorta and invades the diaphragm.", "LLL:45 invades/diaphragm"),
        (
            "A 6 cm left upper lobe mass. The left hemidiaphragm is raised, suggesting phrenic nerve invasion.",
            "LUL:60 invades/nerve",
        ),
        ("Masa de 5 cm en LSI que contacta con la aorta sin infiltrarla.", "LUL:50"),
        (
            "A 20 mm nodule is in the right upper lobe. Enlarged right paratracheal nodes encase the SVC.",
            "RUL:20 mediastinal/right",
        ),
    ],
    "spread": [
        ("右肺下叶癌伴右肺门淋巴结、胸膜及肋骨多发转移。", "RLL:0 hilar/right spread/bone spread/pleura"),
        ("双肺未见异常。左肾上腺结节、肝内低密度灶，均考虑转移。", "spread/adrenal spread/liver"),
        ("The lungs are clear. A 2 cm nodule is observed in the left adrenal gland (metastasis?).", "spread/adrenal?"),
        ("Masa de 4 cm en LSI con un nódulo satélite de 7 mm en el mismo lóbulo.", "LUL:40 LUL:7"),
        (
            "Masa de 3 cm en LII que contacta con la aorta sin infiltrarla y que sugiere metástasis.",
            "LLL:30 spread/lung",
        ),
        ("The lungs are clear. Bilateral breast implants.", ""),
        ("A 12 mm nodule is next to a scar in the lingula. Nodular septal thickening in both lungs.", "LUL:12"),
        ("Masa de 3 cm en LID con metástasis hepáticas y óseas.", "RLL:30 spread/bone spread/liver"),
        ("Masa de 3 cm en LID. Lesiones líticas en varios cuerpos vertebrales.", "RLL:30"),
    ],
}


# The shipped model gets these wrong. Each keeps its right value, and leaves this list when a model reads it.
KNOWN_MISREADINGS = {"Reduction of the left upper lobe mass to 24 mm with resolution of the pleural effusion."}
MISREAD = pytest.mark.xfail(strict=True, reason="the shipped model misreads it")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(*case, id=f"{topic}-{n}", marks=[MISREAD] * (case[0] in KNOWN_MISREADINGS))
        for topic, own in CASES.items()
        for n, case in enumerate(own)
    ],
)
def test_rows(pipeline, text, expected):
    record = read(pipeline, text)
    assert record.status == "ok"
    assert rows(record) == sorted(expected.split())


def test_a_lesion_is_described_in_full(pipeline):
    text = (
        "Spiculated part-solid nodule in the posterior segment of the right upper lobe, now 19 x 14 mm, previously "
        "12 x 10 mm, with a 7 mm solid component and no calcification. It has grown and is suspicious for lung cancer."
    )
    assert read(pipeline, text).lesions[0].model_dump(exclude_defaults=True, exclude={"evidence", "confidence"}) == {
        **{"side": "right", "lobe": "RUL", "segment": "S2", "long_mm": 19, "short_mm": 14, "density": "part_solid"},
        **{"solid_mm": 7, "prior_long_mm": 12, "prior_short_mm": 10, "margin": "spiculated", "calcification": "absent"},
        **{"change": "growing", "suspicion": "primary", "suspicion_assertion": "probable"},
    }


def test_evidence_points_into_the_text_as_it_came(pipeline):
    text = "😀ＣＴ所见：\r\n心影不大。_x0004_右肺上叶见结节，约８ｍｍ。\r\n左侧胸腔积液。"
    record = read(pipeline, text)
    assert [text[start:end] for start, end in record.lesions[0].evidence] == ["右肺上叶见结节，约８ｍｍ"]
    assert [text[start:end] for start, end in record.findings[0].evidence] == ["左侧胸腔积液"]


@pytest.mark.parametrize(
    ("text", "stage", "category"),
    [
        ("低剂量CT肺癌筛查。右肺上叶实性结节，约7mm。", None, ("3", "derived")),
        ("CT LUNG CANCER SCREENING\nThe lungs are clear.", None, ("1", "derived")),
        ("Cribado de cáncer de pulmón. Nódulo sólido de 5 mm en LII. Lung-RADS v2022: 3S.", None, ("3", "stated")),
        ("Prior exam was Lung-RADS 4A. The 5 mm lingular nodule is stable. Lung-RADS 2.", None, ("2", "stated")),
        ("右肺上叶结节，约12mm，C-Lung-RADS 3级。", None, None),
        ("右肺上叶占位，约35mm。未见胸腔积液。", None, None),
        ("右肺上叶肿块，约35mm，肺癌不除外。未见胸腔积液。", None, None),
        ("右肺上叶肿块，约35mm，考虑肺癌。未见胸腔积液。", "T2a N0 M0", None),
        ("直肠癌术后。双肺多发结节，大者约15mm，考虑转移。", None, None),
        (
            "A 34 mm left lower lobe mass. No effusion. Findings are consistent with metastatic lung cancer.",
            "T2a N0 M0",
            None,
        ),
        ("Cáncer de pulmón de 25 mm en LID. Metástasis hepáticas.", "T1c N0 M1c1", None),
        (
            "CT CHEST\nReason: follow-up of Lung-RADS 3.\nThe lungs are clear.\nLung-RADS Assessment: 1",
            None,
            ("1", "stated"),
        ),
        ("Masa en LID sugestiva de neoplasia primaria, cT3N1M0.", "T3 N1 M0", None),
        (
            "After chemotherapy, the known lung cancer in the left upper lobe has shrunk, and measures 24 mm.",
            "T1c NX M0",
            None,
        ),
    ],
)
def test_what_is_staged_and_graded(pipeline, text, stage, category):
    record = read(pipeline, text)
    assert (record.stage and f"{record.stage.t} {record.stage.n} {record.stage.m}") == stage
    assert (record.lung_rads and (record.lung_rads.category, record.lung_rads.source)) == category


@pytest.mark.parametrize("title", ["CT chest.", "CT thorax with contrast.", "Chest CT\n"])
@pytest.mark.parametrize("size", [9, 28])
def test_a_measured_lesion_after_the_title_is_no_history(pipeline, title, size):
    text = f"{title} {size} mm nodule in the right lower lobe suspicious for lung cancer. Small right effusion."
    assert rows(read(pipeline, text)) == [f"RLL:{size}", "pleural_effusion/right"]
