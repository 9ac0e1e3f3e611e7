"""Plain text from a report that is stored as HTML, as RTF or with HL7's escapes."""

import re
from collections.abc import Callable, Collection
from typing import Literal

import hl7
import inscriptis
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.model.config import ParserConfig
from striprtf.striprtf import rtf_to_text

Markup = Literal["hl7", "rtf", "html"]

hl7.util.logger.disabled = True  # it logs the whole field for one bad escape

_HL7 = hl7.Message()
_HTML = ParserConfig(css=CSS_PROFILES["strict"])  # which adds no indents or blanks of its own
_HTML_TAG = re.compile(r"</?(?:html|body|br|p|div|span|font|b|strong|table|li)\b[^<>]*>", re.IGNORECASE)


def plain_text(text: str, markups: Collection[Markup]) -> str:
    """A site's older reports are often plain, and either converter would join their lines, so those are left alone."""
    for markup, convert in _CONVERTERS.items():
        if markup in markups:
            text = convert(text)
    return text


def _from_hl7(text: str) -> str:
    repeats = (hl7.util.unescape(_HL7, repeat, {"H": "", "N": ""}) for repeat in text.split("~"))
    return re.sub(r"\r\n?", "\n", "\n".join(repeats))


def _from_rtf(text: str) -> str:
    return str(rtf_to_text(text, errors="replace")) if text.lstrip().startswith(r"{\rtf") else text


def _from_html(text: str) -> str:
    return inscriptis.get_text(text, _HTML).strip() if _HTML_TAG.search(text) else text


# HL7 first, since it can carry either of the others.
_CONVERTERS: dict[Markup, Callable[[str], str]] = {"hl7": _from_hl7, "rtf": _from_rtf, "html": _from_html}
