"""The NAACCR export: a lead for a registrar on each case that is not ruled out. It is no abstract to submit."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from extractor.errors import ConfigError
from extractor.resources import schema
from extractor.standards import terms
from extractor.standards.account import Account
from extractor.standards.numbering import numbering
from extractor.standards.reading import Reading

Items = dict[str, Any]

_NAACCR = schema("exports/naaccr")
_LENGTHS = _NAACCR["lengths"]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def facility_number(given: str | None) -> str | None:
    length = _LENGTHS["reportingFacility"]
    if given and not re.fullmatch(f"[0-9]{{1,{length}}}", given):
        raise ConfigError(f"--facility takes the reporting facility's number, of up to {length} digits.")
    return given and given.zfill(length)


def write_naaccr(reading: Reading, path: Path, account: Account, facility: str | None, with_text: bool) -> None:
    digits = _LENGTHS["patientIdNumber"]
    root = " ".join(f'{name}="{value}"' for name, value in {"xmlns": _NAACCR["namespace"], **_NAACCR["root"]}.items())
    with path.open("w", encoding="utf-8", newline="\n") as file, numbering(10**digits - 1) as numbers:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<NaaccrData {root}>\n{_xml(_NAACCR["root_items"], 1)}')
        for owner, together in groupby(reading.leads(), lambda case: case.owner):
            number = numbers.new("patient", owner)  # even if nothing is written, so that no other number changes
            tumors = []
            for turn, case in enumerate(together, 1):
                if case.status == "ruled_out":
                    account.left_out["cases that are ruled out"] += 1
                    continue
                quotes = reading.quotes_of(case.stage_report_id or case.report_id) if with_text else []
                items = {"tumorRecordNumber": f"{turn:02}", "reportingFacility": facility, **_coded(case)}
                tumors.append(f"    <Tumor>\n{_xml(items | _texts(case, quotes), 3)}    </Tumor>\n")
            if tumors:
                patient = {
                    "patientIdNumber": f"{number:0{digits}}",
                    "sexAssignedAtBirth": _NAACCR["sexes"].get(case.sex, _NAACCR["sexes"]["unknown"]),
                    "dateOfBirth": _day(case.birth_date),
                }
                file.write(f"  <Patient>\n{_xml(patient, 2)}{''.join(tumors)}  </Patient>\n")
                account.written.update(patients=1, leads=len(tumors))
        file.write("</NaaccrData>\n")


def _coded(case: Any) -> Items:
    size = case.long_mm if case.tumor_id else case.latest_mm
    histology, _, behaviour = (case.morphology or "").partition("/")
    fits = case.patient_id and len(case.patient_id) <= _LENGTHS["medicalRecordNumber"]
    return {
        "medicalRecordNumber": case.patient_id if fits else None,
        "dateOf1stContact": _day(case.suspected_date),
        "dateOfDiagnosis": _day(case.diagnosis_date),
        "ageAtDiagnosis": None if case.age is None else f"{case.age:03}",
        "primarySite": case.icd_o_3_site.replace(".", "") if case.icd_o_3_site in _NAACCR["sites"] else None,
        "laterality": _NAACCR["sides"][case.side or "unknown"],
        "histologicTypeIcdO3": histology,
        "behaviorCodeIcdO3": behaviour,
        "diagnosticConfirmation": _NAACCR["imaging_only"] if case.t and case.status == "suspected" else None,
        "casefindingSource": _NAACCR["casefinding_source"],
        "tumorSizeClinical": size and f"{max(1, int(size + 0.5)):03}",
        "tnmEditionNumber": case.edition and f"{case.edition:02}",
        **dict.fromkeys(_metastases(case), "1"),
    }


def _metastases(case: Any) -> Iterator[str]:
    """Never a 0, since a chest CT shows no organ whole but the lungs."""
    sites = [spread["site"] for spread in case.spread if spread["at_staging"]]
    yield from filter(None, map(_NAACCR["metastases"].get, sites))
    yield from ["metsAtDxLung"] * (case.m_reason == "nodule_in_other_lung")
    yield from ["metsAtDxDistantLn"] * bool(case.has_far_nodes)


def _texts(case: Any, quotes: list[str]) -> Items:
    remarks = {
        "Status": f"{case.status} ({case.status_reason})", "Opened for": case.opened_for, "Patient": case.patient_id,
        "First report": case.report_id, "Accession": case.accession, "Case": case.case_id,
    }  # fmt: skip
    told = " ".join(f"{name}: {value}." for name, value in remarks.items() if value)
    texts = {
        "textPrimarySiteTitle": terms.place(case)["text"],
        "textDxProcXRayScan": " | ".join(quotes),
        "textStaging": case.t and _staging(case),
        "textRemarks": f"A lead from CT reports, by ctreg, and not an abstract. {told}",
    }
    longest = _LENGTHS["text"]
    return {name: f"{text[: longest - 3]}..." if len(text or "") > longest else text for name, text in texts.items()}


def _staging(case: Any) -> str:
    spread = [
        terms.organ_of(each) + " (probable)" * (not each["is_sure"]) for each in case.spread if each["at_staging"]
    ]
    return (
        f"Provisional, from the CT report {case.stage_report_id} alone: c{case.t} c{case.n} c{case.m}, "
        f"stage group {case.stage_group or 'unknown'}, TNM edition {case.edition}."
        + f" Metastases: {', '.join(spread)}." * bool(spread)
        + f" Flags: {', '.join(case.flags)}." * bool(case.flags)
    )


def _day(day: date | None) -> str | None:
    return day.isoformat().replace("-", "") if day else None


def _xml(items: Items, depth: int) -> str:
    """An item that is not known is left out."""
    lines = (
        f'<Item naaccrId="{name}">{escape(_NOT_IN_XML.sub(" ", text))}</Item>' for name, text in items.items() if text
    )
    return "".join(f"{'  ' * depth}{line}\n" for line in lines)
