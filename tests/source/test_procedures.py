import pytest

from extractor.source.procedures import is_chest_ct
from extractor.source.report import Report

NAMES = {
    True: """CT CHEST W/O CONTRAST; CT_CHEST_ABD_PELVIS; CTCHWO; CTA Pulmonary; CTPA; CT C/A/P; CT CH/ABD/PEL; HRCT;
        LDCT lung screening; PET/CT skull base to mid-thigh; CT chest and thoracic spine; CT neck, thorax; 71250;
        TC de tórax; TAC toracoabdominal; AngioTC pulmonar; TCAR; 胸部CT平扫; 胸腹部CT增强; 肺动脉CTA; 胸部ＣＴ""",
    False: """XR CHEST 2 VIEWS; CXR; Chest PA; Portable chest; MRI chest; US thyroid; CT HEAD; CT ABDOMEN PELVIS W;
        CTABDPEL; CT thoracic spine; PET/CT brain; 71046; 74177; Rx de tórax; Radiografía de tórax; TC de abdomen;
        TC columna torácica; 胸部正位片; 胸部DR; 头颅CT; 胸椎CT; 上腹部CT增强""",
    None: "CT; Chest; IMG2041; Abdomen; CT guided lung biopsy; CT neck to pelvis; CT coronary angiogram; 平扫; PET/CT",
}


@pytest.mark.parametrize("scope", NAMES)
def test_what_a_name_tells(scope):
    names = [name.strip() for name in NAMES[scope].split(";")]
    assert [name for name in names if is_chest_ct(name) is not scope] == []


def test_the_procedure_overrules_the_text(pipeline):
    mass = "There is a 42 mm mass in the right upper lobe, consistent with lung cancer."
    knee = "MRI of the knee. The menisci are intact."
    cases = [(mass, "XR CHEST"), (mass, "IMG2041"), (knee, "IMG2041"), (knee, "CT CHEST")]
    records = pipeline.extract(Report("r", text, procedure=name) for text, name in cases)
    assert [(record.reason or "ok").partition(":")[0] for record in records] == ["not_chest_ct", "ok"] * 2
