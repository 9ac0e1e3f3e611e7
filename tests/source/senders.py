"""Reports as hospital systems send them."""

import base64
import io
import json
import zipfile

MASS = "There is a 42 mm spiculated mass in the right upper lobe."
CHINESE = "右肺上叶见结节，大小约3.2×2.1cm，纵隔内未见肿大淋巴结。"
SPANISH = "Nódulo sólido de 3,2 cm en el lóbulo superior derecho; tamaño estable."


def segment(name: str, fields: dict[int, str]) -> str:
    return "|".join([name, *(fields.get(number, "") for number in range(1, max(fields) + 1))])


def header(kind="ORU^R01", charset="", sent="20240315120000") -> str:
    return f"MSH|^~\\&|RIS|H|CTREG|H|{sent}||{kind}|77|P|2.5.1||||||{charset}"


def pid(patient="p1") -> str:
    return segment("PID", {3: f"123-45^^^SSA^SS~{patient}^^^H^MR", 5: "Doe^Jo", 7: "19570602", 8: "F"})


def obr(report_id="r1", status="F", procedure="71250^CT CHEST W/O^C4", signed="", **more: str) -> str:
    fields = {2: "order9", 3: f"{report_id}^RIS", 4: procedure, 7: "202403142330-0800", 22: signed, 25: status}
    return segment("OBR", fields | {int(name[1:]): value for name, value in more.items()})


def obx(text=MASS, name="71250&GDT", kind="TX", status="F") -> str:
    return segment("OBX", {2: kind, 3: name, 5: text, 11: status})


def message(*segments: str) -> str:
    return "".join(f"{each}\r" for each in segments)


def oru(report_id="r1", text=MASS, patient="p1", charset="", sent="20240315120000", **order: str) -> str:
    return message(header(charset=charset, sent=sent), pid(patient), obr(report_id, **order), obx(text))


def encoded(content: str | bytes) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def diagnostic_report(report_id="r1", words=MASS, **more) -> dict:
    report = {
        "resourceType": "DiagnosticReport",
        "id": report_id,
        "status": "final",
        "code": {"coding": [{"system": "http://loinc.org", "code": "24627-2"}]},
        "subject": {"reference": "Patient/17"},
        "effectiveDateTime": "2024-03-14T23:30:00-08:00",
        "presentedForm": [{"contentType": "text/plain", "data": encoded(words)}],
    }
    return {key: value for key, value in (report | more).items() if value is not None}


def identifier(kind: str, value: str) -> dict:
    return {"type": {"coding": [{"code": kind}]}, "value": value}


def patient(patient_id="17", record_number="p1") -> dict:
    identifiers = [identifier("SS", "123-45"), identifier("MR", record_number)]
    return {
        "resourceType": "Patient", "id": patient_id, "identifier": identifiers, "gender": "female",
        "birthDate": "1957-06-02",
    }  # fmt: skip


def bundle(*resources: dict) -> dict:
    return {"resourceType": "Bundle", "total": 123456, "entry": [{"resource": each} for each in resources]}


def ndjson(*resources: dict) -> str:
    return "".join(json.dumps(each) + "\n" for each in resources)


def zipped(files: dict[str, str | bytes]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def docx(body: str, styles="") -> bytes:
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    parts = {"document": f"<w:body>{body}</w:body>"} | ({"styles": styles} if styles else {})
    return zipped(
        {f"word/{name}.xml": f'<w:{name} xmlns:w="{namespace}">{xml}</w:{name}>' for name, xml in parts.items()}
    )


def run(text: str, properties="") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
