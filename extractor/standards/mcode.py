"""The registry's rows as FHIR R4 resources, by the profiles of mCODE 4 where it has one."""

import base64
from collections.abc import Iterator
from typing import Any

from extractor.history.exam import stable_id
from extractor.standards import terms
from extractor.standards.terms import CODES, TERMS, Term

Resource = dict[str, Any]

_MCODE = "http://hl7.org/fhir/us/mcode/StructureDefinition/mcode-"
_CORE = "http://hl7.org/fhir/StructureDefinition/"
_HL7_CODES = "http://terminology.hl7.org/CodeSystem/"
_OURS = "urn:ctreg:"
_FROM_CT = "Derived by ctreg from a CT report alone."


def _coded(system: str, code: str) -> Resource:
    return {"coding": [{"system": system, "code": code}]}


_IMAGING = _coded(f"{_HL7_CODES}observation-category", "imaging")
# Not a problem-list-item, which needs a clinical status: no report tells whether a cancer is active today.
_CONCERN = _coded("http://hl7.org/fhir/us/core/CodeSystem/condition-category", "health-concern")
_NO_NAME = {"extension": [{"url": f"{_CORE}data-absent-reason", "valueCode": "unknown"}]}
_TUMOR_ID = {"use": "usual", "type": _coded("http://hl7.org/fhir/resource-types", "BodyStructure")}


class Resources:
    def __init__(self, patient_system: str) -> None:
        self._patient_system = patient_system

    def patient(self, row: Any) -> Resource:
        own = {"system": self._patient_system, "value": row.patient_id}
        return self._resource(
            "Patient", _owner(row), "cancer-patient" if row.has_cancer else None,
            identifier=[own if row.patient_id else _identifier("report", row.report_id)],
            name=[_NO_NAME], gender=row.sex or "unknown", birthDate=row.birth_date, deceasedDateTime=row.death_date,
        )  # fmt: skip

    def of_case(self, case: Any) -> Iterator[Resource]:
        """One that is ruled out has its refuted condition alone."""
        stage = list(self._stage(case)) if case.t else []
        condition = self._primary(case, stage[-1] if stage else None)
        yield from (condition, *stage)
        if case.tumor_id:
            yield from self._tumor(case, _to(condition))
            yield from (self._secondary(case, spread, _to(condition)) for spread in case.spread)

    def nodule(self, row: Any) -> Resource:
        sizes = [_size(term, size) for name, term in CODES["measures"].items() if (size := getattr(row, name))]
        density = [{"code": _concept(TERMS["density"]), "valueString": row.density}] * bool(row.density)
        group = [{"code": _concept(TERMS["multiple"]), "valueBoolean": True}] * bool(row.multiple)
        return self._of_exam(
            row, (row.nodule_id, row.report_id), terms.lesion(row), bodySite=_concept(terms.place(row)),
            focus=[{"identifier": _identifier("nodule", row.nodule_id)}], component=[*sizes, *density, *group],
        )  # fmt: skip

    def lung_rads(self, row: Any) -> Resource:
        source = {"code": _concept(TERMS["lung_rads_source"]), "valueString": row.source}
        modifier = {"code": _concept(TERMS["lung_rads_modifier"]), **_value(terms.lung_rads("S"))}
        return self._of_exam(
            row, ("lung_rads", row.report_id), TERMS["lung_rads"], **_value(terms.lung_rads(row.category)),
            component=[source, *[modifier] * bool(row.s_modifier)],
        )  # fmt: skip

    def document(self, row: Any) -> Resource:
        data = base64.b64encode(row.text.encode()).decode()
        attachment = _filled(contentType="text/plain; charset=utf-8", language=row.language, data=data)
        return self._resource(
            "DocumentReference", (row.report_id,), None, identifier=[_identifier("report", row.report_id)],
            status="current", type=_concept(TERMS["report"]), subject=self._subject(row),
            content=[{"attachment": attachment}],
        )  # fmt: skip

    def _primary(self, case: Any, group: Resource | None) -> Resource:
        asserted = _extension(f"{_CORE}condition-assertedDate", valueDateTime=case.confirmed_date)
        side = case.side and [_extension(f"{_MCODE}laterality-qualifier", **_value(CODES["sides"][case.side]))]
        stage = group and [_filled(summary=group.get("valueCodeableConcept"), assessment=[_to(group)])]
        return self._condition(
            case, (case.case_id,), "primary-cancer-condition", terms.primary(case), case.report_id,
            {"suspected": "provisional", "confirmed": "confirmed", "ruled_out": "refuted"}[case.status],
            extension=[asserted] * bool(case.confirmed_date),
            identifier=[_identifier("case", case.case_id)], recordedDate=case.suspected_date, stage=stage,
            bodySite=[_filled(extension=side, **_concept(terms.place(case)))],
        )  # fmt: skip

    def _secondary(self, case: Any, spread: dict[str, Any], primary: Resource) -> Resource:
        term = terms.metastasis(spread)
        site = {"text": terms.organ_of(spread), "snomed": term.get("body_site")}
        return self._condition(
            case, (case.case_id, spread["site"], spread["organ"]), "secondary-cancer-condition", term,
            spread["report_id"], "confirmed" if case.status == "confirmed" and spread["is_sure"] else "provisional",
            extension=[_extension(f"{_CORE}condition-related", valueReference=primary)], recordedDate=spread["day"],
            bodySite=[_concept(site)] * (site["text"] != "other"),
        )  # fmt: skip

    def _stage(self, case: Any) -> Iterator[Resource]:
        """T, N and M, and last their group."""
        members: list[Resource] = []
        for part, term in CODES["stage_parts"].items():
            value, is_group = getattr(case, part), part == "stage_group"
            unknown = {"dataAbsentReason": _coded(f"{_HL7_CODES}data-absent-reason", "unknown")}
            flags = f" Flags: {', '.join(case.flags)}." * bool(is_group and case.flags)
            observation = self._of_staging(
                case, part, term["profile"], term, focus=[self._reference("Condition", (case.case_id,))],
                **(_value(terms.stage_value(part, value)) if value else unknown), note=[{"text": _FROM_CT + flags}],
                method=_concept(CODES["editions"][str(case.edition)]), hasMember=members * is_group,
            )  # fmt: skip
            members.append(_to(observation))
            yield observation

    def _tumor(self, case: Any, primary: Resource) -> Iterator[Resource]:
        tumor = self._resource(
            "BodyStructure", (case.case_id,), "tumor",
            extension=[_extension(f"{_MCODE}related-condition", valueReference=primary)],
            identifier=[_TUMOR_ID | _identifier("tumor", case.tumor_id)], location=_concept(terms.place(case)),
            patient=self._subject(case),
        )  # fmt: skip
        yield tumor
        if case.long_mm:
            sizes = {"longest": case.long_mm, "other_dimension": case.short_mm}
            yield self._of_staging(
                case, "size", "tumor-size", TERMS["tumor_size"], focus=[_to(tumor)], method=_concept(TERMS["ct"]),
                component=[_size(TERMS[name] | {"unit": "mm"}, size) for name, size in sizes.items() if size],
            )  # fmt: skip

    def _condition(
        self, case: Any, names: tuple[object, ...], profile: str, term: Term, report_id: str, status: str, **rest: Any
    ) -> Resource:
        return self._resource(
            "Condition", names, profile, verificationStatus=_coded(f"{_HL7_CODES}condition-ver-status", status),
            category=[_CONCERN], code=_concept(term), subject=self._subject(case), **rest,
            evidence=[{"code": [_concept(TERMS["imaging"])], "detail": [_report(report_id)]}],
        )  # fmt: skip

    def _of_staging(self, case: Any, part: str, profile: str, term: Term, **rest: Any) -> Resource:
        status = "final" if case.status == "confirmed" else "preliminary"
        return self._resource(
            "Observation", (case.case_id, part), profile, status=status,
            category=[_IMAGING], code=_concept(term), subject=self._subject(case), effectiveDateTime=case.stage_date,
            **rest, derivedFrom=[_report(case.stage_report_id)],
        )  # fmt: skip

    def _of_exam(self, row: Any, names: tuple[object, ...], term: Term, **rest: Any) -> Resource:
        return self._resource(
            "Observation", names, None, status="preliminary", category=[_IMAGING], code=_concept(term),
            subject=self._subject(row), effectiveDateTime=row.exam_date, **rest, derivedFrom=[_report(row.report_id)],
        )  # fmt: skip

    def _resource(self, kind: str, names: tuple[object, ...], profile: str | None, **fields: Any) -> Resource:
        meta = profile and {"profile": [_MCODE + profile]}
        return _filled(resourceType=kind, id=self._id(kind, names), meta=meta, **fields)

    def _subject(self, row: Any) -> Resource:
        return self._reference("Patient", _owner(row))

    def _reference(self, kind: str, names: tuple[object, ...]) -> Resource:
        return {"reference": f"{kind}/{self._id(kind, names)}"}

    def _id(self, kind: str, names: tuple[object, ...]) -> str:
        # With the system, so that two hospitals that number their patients alike can share a server.
        return str(stable_id(self._patient_system, kind, *map(str, names)))


def _owner(row: Any) -> tuple[str, str]:
    return ("patient", row.patient_id) if row.patient_id else ("report", row.report_id)


def _filled(**fields: Any) -> Resource:
    """FHIR allows no null and no empty list."""
    return {name: value for name, value in fields.items() if value}


def _concept(term: Term) -> Resource:
    codings = [{"system": each["url"], "code": term[name]} for name, each in CODES["systems"].items() if term.get(name)]
    return _filled(coding=codings, text=term["text"])


def _value(term: Term) -> Resource:
    return {"valueCodeableConcept": _concept(term)}


def _size(term: Term, size: float) -> Resource:
    quantity = {"value": size, "unit": term["unit"], "system": "http://unitsofmeasure.org", "code": term["unit"]}
    return {"code": _concept(term), "valueQuantity": quantity}


def _extension(url: str, **value: Any) -> Resource:
    return {"url": url, **value}


def _identifier(kind: str, value: object) -> Resource:
    return {"system": _OURS + kind, "value": str(value)}


def _report(report_id: str) -> Resource:
    """By its identifier, since the document itself is exported only with the text."""
    return {"type": "DocumentReference", "identifier": _identifier("report", report_id)}


def _to(resource: Resource) -> Resource:
    return {"reference": f"{resource['resourceType']}/{resource['id']}"}
