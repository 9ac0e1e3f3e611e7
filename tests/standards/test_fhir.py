import base64
import json
import re
from copy import deepcopy

from extractor.resources import schema
from extractor.standards.terms import CODES, lung_rads, stage_value
from tests.review.registrar import CANCER, registrar
from tests.site import MARKER
from tests.standards.validators import fhir_faults, resources_in
from tests.standards.ward import planted


def kind(resource: dict) -> str:
    return resource["meta"]["profile"][0].rpartition("mcode-")[2] if "meta" in resource else resource["resourceType"]


def of_patient(resources: list[dict], name: str, wanted: str) -> list[dict]:
    (patient,) = [each for each in resources if each["resourceType"] == "Patient" and name in str(each["identifier"])]
    return [each for each in resources if kind(each) == wanted and patient["id"] in json.dumps(each)]


def codes(concept: dict) -> list[str]:
    return [each["code"] for each in concept.get("coding", [])]


def test_exports_conform_to_mcode_and_broken_ones_do_not(demo, ward, exported):
    exports = [exported(demo, "fhir"), exported(ward, "fhir", "--with-text"), exported(ward, "fhir", "--deidentify")]
    good = []
    for resources in map(resources_in, exports):
        ids = [f"{each['resourceType']}/{each['id']}" for each in resources]
        assert len(set(ids)) == len(ids)
        assert set(re.findall(r'"reference": "(.*?)"', json.dumps(resources))) <= set(ids)
        good += resources
    samples = {kind(each): each for each in good}
    breaks = [
        ("cancer-patient", lambda each: each.pop("gender")),
        ("primary-cancer-condition", lambda each: each.pop("category")),
        ("secondary-cancer-condition", lambda each: each.pop("code")),
        ("tnm-stage-group", lambda each: each.pop("method")),
        ("tnm-primary-tumor-category", lambda each: each.update(status="guessed")),
        ("tumor", lambda each: each.pop("location")),
        ("tumor-size", lambda each: each["code"]["coding"][0].update(code="0-0")),
        ("Observation", lambda each: each.update(size=3)),
    ]
    broken = [deepcopy(samples[name]) for name, _ in breaks]
    for resource, (_, spoil) in zip(broken, breaks, strict=True):
        spoil(resource)
    faults = fhir_faults(good + broken)
    assert {(kind(each), fault) for each, found in zip(good, faults, strict=False) for fault in found} == set()
    assert [name for (name, _), found in zip(breaks, faults[len(good) :], strict=True) if not found] == []
    staged = [each for each in resources_in(exports[0]) if kind(each) == "tnm-stage-group"]
    assert [(len(staged),)] == demo.rows("SELECT count(t) FROM registry.tumors") != [(0,)]


def test_a_confirmed_cancer_has_its_stage_before_treatment_and_its_later_spread(ward, exported):
    resources = resources_in(exported(ward, "fhir", "--patient-system", "https://hospital.example/mrn"))
    (patient,) = of_patient(resources, "ana", "cancer-patient")
    assert patient["identifier"] == [{"system": "https://hospital.example/mrn", "value": planted("ana")}]
    assert (patient["gender"], patient["birthDate"], patient["deceasedDateTime"]) == (
        "female",
        "1950-06-15",
        "2022-01-05",
    )
    (primary,) = of_patient(resources, "ana", "primary-cancer-condition")
    assert codes(primary["verificationStatus"]) == ["confirmed"] and "8140/3" in primary["code"]["text"]
    assert (codes(primary["code"]), codes(primary["bodySite"][0])) == (["93880001", "C34.11"], ["42400003"])
    (group,) = of_patient(resources, "ana", "tnm-stage-group")
    assert (group["status"], group["effectiveDateTime"], codes(group["method"])) == (
        "final",
        "2020-06-01",
        ["897275008"],
    )
    by_id = {f"Observation/{each['id']}": each for each in resources}
    values = [each["valueCodeableConcept"] for each in [group, *(by_id[to["reference"]] for to in group["hasMember"])]]
    assert [(each["text"], *codes(each)) for each in values] == [
        ("IA2", "1222726009"), ("cT1b", "1228895000"), ("cN0", "1229967007"), ("cM0", "1229901006"),
    ]  # fmt: skip
    (size,) = of_patient(resources, "ana", "tumor-size")
    assert [each["valueQuantity"]["value"] for each in size["component"]] == [14, 11]
    (bone,) = of_patient(resources, "ana", "secondary-cancer-condition")  # the liver is only possible
    assert (codes(bone["code"]), bone["recordedDate"]) == (["94222008", "C79.51"], "2021-03-01")
    *nodules, screen = of_patient(resources, "ana", "Observation")
    assert [each["component"][0]["valueQuantity"]["value"] for each in nodules] == [9, 14, 20]
    assert len({str(each["focus"]) for each in nodules}) == 1
    assert codes(screen["valueCodeableConcept"]) == ["RID50139"]


def test_a_case_goes_by_its_status(ward, exported):
    resources = resources_in(exported(ward, "fhir"))

    def statuses(name: str, wanted: str = "primary-cancer-condition") -> list[str]:
        return [codes(each["verificationStatus"])[0] for each in of_patient(resources, name, wanted)]

    assert (statuses("ben"), statuses("cy"), statuses("old"), statuses("f1")) == (
        ["provisional"], ["refuted"], [], ["provisional"],
    )  # fmt: skip
    assert statuses("ben", "secondary-cancer-condition") == ["provisional"] * 3
    assert [each["status"] for each in of_patient(resources, "ben", "tnm-stage-group")] == ["preliminary"]
    assert "Left lung, hilum or main bronchus" in str(of_patient(resources, "ben", "tumor"))
    assert of_patient(resources, "cy", "tnm-stage-group") == of_patient(resources, "cy", "cancer-patient") == []
    assert "Left out (1): cases that are neither staged nor confirmed" in exported.said
    assert of_patient(resources, "old", "Observation")[-1]["valueCodeableConcept"] == {"text": "0"}
    assert "early" not in json.dumps(resources)


def test_report_text_comes_only_when_asked_for(ward, exported):
    assert not [each for each in resources_in(exported(ward, "fhir")) if kind(each) == "DocumentReference"]
    document = of_patient(resources_in(exported(ward, "fhir", "--with-text")), "ben", "DocumentReference")[0]
    assert base64.b64decode(document["content"][0]["attachment"]["data"]).decode().endswith(f"肿大 {MARKER}")


def test_a_correction_changes_values_and_no_id(site, pipeline, exported):
    def values() -> dict[str, str]:
        resources = resources_in(exported(site, "fhir"))
        return {each["id"]: each.get("valueCodeableConcept", {}).get("text") for each in resources}

    site.extractor = pipeline
    site.add("r1", CANCER, patient_id="p1", exam_date="2024-05-01")
    site.run()
    before = values()
    with registrar(site, "ana") as desk:
        desk.edit("r1", "lesions", {"long_mm": 24})
    after = values()
    assert after.keys() == before.keys()
    assert [(before[each], after[each]) for each in after if after[each] != before[each]] == [("cT2b", "cT1c")]


def test_every_category_has_a_code_but_those_for_which_none_is_verified():
    order = schema("guidelines/tnm")["order"]
    assert [value for part in "tnm" for value in order[part] if not stage_value(part, value)["snomed"]] == []
    assert stage_value("m", "M1c2") == {"text": "cM1c2", "snomed": CODES["stage_values"]["M1c"]}
    assert {each for each in schema("guidelines/lung_rads")["order"] if not lung_rads(each)["radlex"]} == {"0"}
