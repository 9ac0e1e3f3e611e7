"""Times each input format's reader, without extraction: `python -m benchmarks.formats 1000 100000`."""

import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import xlwt

from tests.source import senders

_ROWS_A_SHEET = 50_000
# A process of its own for each figure. Linux keeps VmHWM apart from the parent's, as it does not ru_maxrss.
_READING = """
import re, sys, time
from extractor.source.files import read_reports

began = time.process_time()
count = sum(not report.fault and bool(report.text) for report in read_reports(sys.argv[1]))
print(count, time.process_time() - began, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def text(number: int) -> str:
    return (
        f"CT chest, exam {number}. There is a {number % 40 + 3} mm solid nodule in the right upper lobe. No enlarged "
        "mediastinal or hilar lymph nodes. No pleural effusion. The bones are intact. Impression: pulmonary nodule."
    )


def hl7(count: int) -> str:
    return "".join(senders.oru(f"r{each}", text(each), f"p{each}") for each in range(count))


def reports(count: int) -> list[dict]:
    return [
        senders.diagnostic_report(f"r{each}", text(each), subject={"reference": f"Patient/{each}"})
        for each in range(count)
    ]


def patients(count: int) -> list[dict]:
    return [senders.patient(str(each), f"p{each}") for each in range(count)]


def xls(folder: Path, count: int) -> None:
    book = xlwt.Workbook()
    for start in range(0, count, _ROWS_A_SHEET):
        sheet = book.add_sheet(str(start))
        rows = [
            ("report_id", "text"),
            *((each, text(each)) for each in range(start, min(count, start + _ROWS_A_SHEET))),
        ]
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                sheet.write(number, column, value)
    book.save(folder / "a.xls")


def files(folder: Path, contents: dict[str, str | bytes]) -> None:
    for name, content in contents.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


CONTENTS: dict[str, Callable[[int], dict[str, str | bytes]]] = {
    "HL7, one file": lambda count: {"a.hl7": hl7(count)},
    "HL7 in gzip": lambda count: {"a.hl7.gz": gzip.compress(hl7(count).encode())},
    "HL7 in a zip": lambda count: {"a.zip": senders.zipped({"a.hl7": hl7(count)})},
    "HL7, a file each": lambda count: {f"{each}.hl7": senders.oru(f"r{each}", text(each)) for each in range(count)},
    "FHIR, one Bundle": lambda count: {"a.json": json.dumps(senders.bundle(*reports(count), *patients(count)))},
    "FHIR, Bulk Data": lambda count: {
        "DiagnosticReport.ndjson": senders.ndjson(*reports(count)),
        "Patient.ndjson": senders.ndjson(*patients(count)),
    },
    "`.docx`, a file each": lambda count: {
        f"{each}.docx": senders.docx(f"<w:p>{senders.run(text(each))}</w:p>") for each in range(count)
    },
}


def measured(name: str, count: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        if name in CONTENTS:
            files(Path(folder), CONTENTS[name](count))
        else:
            xls(Path(folder), count)
        read, seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _READING, folder]).split()
    assert int(read) == count
    return f"{float(seconds):.2f} s, {int(kilobytes) / 1024:.0f} MB"


if __name__ == "__main__":
    for each in (*CONTENTS, "`.xls`"):
        print(f"| {each} | {' | '.join(measured(each, int(count)) for count in sys.argv[1:])} |", flush=True)
