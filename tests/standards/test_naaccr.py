import pytest
from lxml import etree

from tests.analysis.cohort import NODE_WORDS, REPORTS
from tests.standards.validators import naaccr_faults
from tests.standards.ward import planted


def leads(folder) -> list[dict[str, str]]:
    """Each tumour's items, with its patient's."""
    (file,) = folder.iterdir()
    return [
        {item.get("naaccrId"): item.text for item in [*tumor.getparent().findall("{*}Item"), *tumor]}
        for tumor in etree.parse(file).iter("{*}Tumor")
    ]


def lead_of(folder, name: str) -> dict[str, str]:
    (lead,) = [each for each in leads(folder) if f"First report: {planted(name)}" in each["textRemarks"]]
    return lead


def test_exports_are_valid_and_have_one_lead_a_case(demo, ward, exported):
    for site in (demo, ward):
        folder = exported(site, "naaccr", "--with-text", "--facility", "6140")
        assert naaccr_faults((folder / "leads.xml").read_bytes()) == []
        named = {(each["patientIdNumber"], each["tumorRecordNumber"]) for each in leads(folder)}
        assert [(len(named),)] == site.rows("SELECT count(*) FROM registry.cases WHERE status <> 'ruled_out'")
    assert "Left out (1): cases that are ruled out." in exported.said


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        (' recordType="A"', "", "'recordType' is required"),
        ('"laterality"', '"side"', "side is unknown"),
        (">C341<", ">C34.1<", "primarySite has the wrong length"),
        (">20200601<", ">01062020<", "is not date"),
        ('"sexAssignedAtBirth"', '"laterality"', "laterality is misplaced"),
    ],
)
def test_a_broken_export_is_not_valid(ward, exported, right, wrong, fault):
    xml = (exported(ward, "naaccr") / "leads.xml").read_bytes()
    assert fault in str(naaccr_faults(xml.replace(right.encode(), wrong.encode())))


def test_a_lead_has_codes_for_what_is_known_and_text_for_the_rest(ward, exported):
    folder = exported(ward, "naaccr")
    ana = lead_of(folder, "a2")
    assert "cT1b cN0 cM0, stage group IA2" in ana["textStaging"] and "Status: confirmed" in ana["textRemarks"]
    assert {name: value for name, value in ana.items() if not name.startswith(("text", "patientId"))} == {
        "sexAssignedAtBirth": "2", "dateOfBirth": "19500615", "tumorRecordNumber": "01",
        "medicalRecordNumber": planted("ana"), "dateOf1stContact": "20200601", "dateOfDiagnosis": "20200601",
        "ageAtDiagnosis": "069", "primarySite": "C341", "laterality": "1", "histologicTypeIcdO3": "8140",
        "behaviorCodeIcdO3": "3", "casefindingSource": "26", "tumorSizeClinical": "014", "tnmEditionNumber": "08",
    }  # fmt: skip
    assert lead_of(folder, "b1").items() >= {
        ("primarySite", "C340"), ("diagnosticConfirmation", "7"), ("ageAtDiagnosis", "061"), ("metsAtDxOther", "1"),
        ("metsAtDxDistantLn", "1"), ("tumorSizeClinical", "046"),
    }  # fmt: skip
    assert lead_of(folder, "d2").keys().isdisjoint({"dateOfDiagnosis", "diagnosticConfirmation", "textStaging"})
    unplaced = lead_of(folder, "e1")
    assert unplaced.keys().isdisjoint({"primarySite", "histologicTypeIcdO3", "medicalRecordNumber"})
    assert "<&> 肺" in unplaced["textRemarks"]


def test_report_text_comes_only_when_asked_for(site, exported):

    site.add_all(each for each in REPORTS if each["report_id"] == "b1")
    site.run()
    (plain,), (quoting,) = leads(exported(site, "naaccr")), leads(exported(site, "naaccr", "--with-text"))
    assert NODE_WORDS in quoting.pop("textDxProcXRayScan") and quoting == plain
