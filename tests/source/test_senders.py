"""Reports in the parts and the order that radiology systems send."""

import pytest

from tests.source.senders import MASS, SPANISH, diagnostic_report, encoded, header, message, ndjson, obr, obx, pid

LATER = "It is in the left lung."


def form(words: str, media_type="text/plain", **more: str) -> dict:
    return {"contentType": media_type, "data": encoded(words), **more}


@pytest.mark.parametrize(
    ("forms", "expected"),
    [
        ([form(MASS), form(LATER, title="Addendum")], f"{MASS}\n\nAddendum:\n{LATER}"),
        ([form(MASS), form(f"{MASS} {LATER}"), form(LATER)], f"{MASS} {LATER}"),
        ([form(f"<p>{LATER}</p>", "text/html"), form(""), form(MASS, title="Report")], MASS),
        ([form(MASS, language="en"), form(SPANISH, language="es")], MASS),
    ],
)
def test_attachments_of_one_format_and_language_are_parts_of_one_report(read, forms, expected):
    assert read("a.ndjson", ndjson(diagnostic_report(presentedForm=forms)))[0].text == expected


def test_a_record_number_may_be_typed_in_words_alone(read):
    numbers = [{"type": {"text": "SSN"}, "value": "1"}, {"type": {"text": "MRN"}, "value": "p1"}]
    patient = {"resourceType": "Patient", "id": "17", "identifier": numbers}
    assert read("a.ndjson", ndjson(diagnostic_report(), patient))[0].patient_id == "p1"


def test_an_addendum_that_is_sent_first_goes_after_its_report(read):
    sent = message(header(), pid(), obr(), obx(LATER, "&ADT"), obx())
    assert read("a.hl7", sent)[0].text == f"{MASS}\n\nAddendum:\n{LATER}"
