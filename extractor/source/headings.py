"""Headings for the parts of a report that a source keeps apart, in the report's own language."""

import re
from collections.abc import Mapping
from typing import Literal

Part = Literal["findings", "impression", "addendum"]

SECTIONS: tuple[Part, ...] = ("findings", "impression")

# Each after what marks its language. Spanish reports use the Latin word for an addendum too.
_HEADINGS: dict[str, dict[Part, str]] = {
    "[\u4e00-\u9fff]{4}": {"findings": "影像所见：", "impression": "诊断意见：", "addendum": "补充报告："},
    r"(?i)ón\b|[lnt]ó[bdr]|\b(?:del|sin)\b": {
        "findings": "Hallazgos:",
        "impression": "Conclusión:",
        "addendum": "Addendum:",
    },
    "": {"findings": "Findings:", "impression": "Impression:", "addendum": "Addendum:"},
}


def heading(part: Part, text: str) -> str:
    return next(headings[part] for marks, headings in _HEADINGS.items() if re.search(marks, text))


def joined(parts: Mapping[str, str]) -> str:
    """`text`, and then `findings` and `impression` under their headings. Any of them may be missing or blank."""
    whole = "".join(parts.values())
    sections = [f"{heading(name, whole)}\n{parts[name]}" for name in SECTIONS if parts.get(name, "").strip()]
    return "\n\n".join(filter(None, [parts.get("text"), *sections]))
