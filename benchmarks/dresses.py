"""How many reports give another record when a hospital's system dresses their text.

python -m benchmarks.dresses FILE…
"""

import html
import random
import re
import sys
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from extractor.records.record import Record
from extractor.runtime.pipeline import Pipeline
from extractor.source.files import read_reports

_CHINESE = re.compile("[\u4e00-\u9fff]")
_SPANISH = re.compile(r"\b(?:de|del|con|sin)\b", re.IGNORECASE)
_FOOTERS = {
    "en": [
        "Fleischner Society 2017: a solid nodule under 6 mm needs no routine follow-up; one "
        "of 6-8 mm, CT at 6-12 "
        "months; over 8 mm, consider PET/CT or biopsy. This does not apply to patients with a known primary cancer.",
        "Lung-RADS key: 1 negative, 2 benign appearance, 3 probably benign, 4A suspicious, "
        "4B very suspicious for lung cancer.",
    ],
    "es": [
        "Según la guía Fleischner de 2017, los nódulos sólidos menores de 6 mm no precisan control; "
        "entre 6 y 8 mm, TC a "
        "los 6-12 meses; mayores de 8 mm, PET-TC o biopsia. No es aplicable a pacientes con cáncer conocido."
    ],
    "zh": [
        "附：肺结节随访指南：实性结节小于6mm无需常规随访；6-8mm者6至12个月复查；大于8mm或怀疑肺癌者行PET-CT或活检。"
    ],
}

Dress = Callable[[str, random.Random], str]


def _html(text: str, draw: random.Random) -> str:
    escaped = (
        html.escape(text).encode("ascii", "xmlcharrefreplace").decode() if draw.random() < 0.5 else html.escape(text)
    )
    return "<html><body><p>" + escaped.replace("\n", draw.choice(["<br>", "<br/>"])) + "</p></body></html>"


def _hl7(text: str, draw: random.Random) -> str:
    escapes = {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "&": "\\T\\", "~": "\\R\\", "\r": ""}
    return text.translate(str.maketrans(escapes | {"\n": draw.choice(["\\.br\\", "\\X0A\\"])}))


def _rtf(text: str, _: random.Random) -> str:
    escaped = re.sub(r"[\\{}]", r"\\\g<0>", text.replace("\r", "")).replace("\n", "\\par\n")
    body = re.sub(r"[^\x00-\x7f]", lambda found: f"\\u{(ord(found[0]) + 32768) % 65536 - 32768}?", escaped)
    return r"{\rtf1\ansi\deff0{\fonttbl{\f0 Arial;}}\f0\fs20 " + body + "}"


def _wrapped(text: str, draw: random.Random) -> str:
    if _CHINESE.search(text):
        width = draw.randint(30, 45)
        return "\n".join(line[at : at + width] for line in text.splitlines() for at in range(0, len(line) or 1, width))
    width = draw.randint(60, 80)
    return "\n".join(textwrap.fill(line, width) for line in text.splitlines())


def _footer(text: str, draw: random.Random) -> str:
    language = "zh" if _CHINESE.search(text) else "es" if _SPANISH.search(text) else "en"
    return text + draw.choice(["\n", "\n\n"]) + draw.choice(_FOOTERS[language])


def _mojibake(text: str, _: random.Random) -> str:
    return text if _CHINESE.search(text) else text.encode().decode("latin-1")


DRESSES: dict[str, Dress] = {
    "HTML": _html,
    "HL7 escapes": _hl7,
    "RTF": _rtf,
    "A literal \\n": lambda text, _: text.replace("\r", "").replace("\n", "\\n"),
    "CRLF": lambda text, _: re.sub(r"\r?\n", "\r\n", text),
    "Doubled spaces": lambda text, draw: re.sub(" ", lambda _: " " * draw.randint(1, 3), text),
    "Separate accents": lambda text, _: unicodedata.normalize("NFD", text),
    "Mojibake": _mojibake,
    "Hard wraps": _wrapped,
    "A guideline footer": _footer,
}


def answers(record: Record) -> Any:
    """What is scored: a record without its evidence and its review reasons."""
    return (
        record.status,
        [(each.side, each.lobe, each.long_mm, each.density) for each in record.lesions],
        {(each.region, each.side) for each in record.nodes},
        {(each.finding, each.side, each.assertion) for each in record.findings},
        {(each.structure, each.assertion) for each in record.invasions},
        {(each.site, each.assertion) for each in record.metastases},
        record.stage and (record.stage.t, record.stage.n, record.stage.m),
        record.lung_rads and record.lung_rads.category,
    )


def main() -> None:
    pipeline, draw = Pipeline(), random.Random(0)
    reports = [report for name in sys.argv[1:] for report in read_reports(Path(name))]
    plain = list(map(answers, pipeline.extract(reports)))
    for name, dress in DRESSES.items():
        dressed = pipeline.extract(replace(report, text=dress(report.text, draw)) for report in reports)
        changed = sum(answers(record) != before for record, before in zip(dressed, plain, strict=True))
        print(f"| {name} | {changed} of {len(reports)} | {changed / len(reports):.1%} |")


if __name__ == "__main__":
    main()
