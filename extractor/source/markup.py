"""Plain text from a report that is stored as HTML, as RTF or with HL7's escapes."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Literal

from extractor.source.struck import Span, struck_in_html, struck_in_rtf

Markup = Literal["hl7", "rtf", "html"]

_HL7_DELIMITERS = "|^~\\&#"
_HL7_SIGNS = "FSRETP"  # the escape of each delimiter
_HL7_ESCAPE = (
    r"¦(?:(?P<line>\.(?:br|sp ?\d*|ce))|(?P<gap>\.sk ?\+?\d*)|(?P<sign>[FSRETP])|[HN]"
    r"|X(?P<hex>(?:[0-9A-Fa-f]{2})+(?:¦¦X(?:[0-9A-Fa-f]{2})+)*)"  # one character's bytes may be escaped one by one
    r"|\.(?:fi|nf|(?:in|ti) ?[+-]?\d*)|C[0-9A-F]{4}|M(?:[0-9A-F]{2}){2,3}|Z[0-9A-Za-z]{1,16})¦"
)  # ¦ stands for the message's escape character
# A tilde that the sender did not escape, in "measures ~5 mm" or "3~5 mm", and not before the next item of a list.
_HL7_LINE_END = re.compile(r"\r\n?|(?<![\d (])~|~(?!\d)|~(?=\d+(?:[.)]\D|、))")
_HTML_TAG = re.compile(r"</?(?:html|body|br|p|div|span|font|b|strong|table|li|del|ins)\b[^<>]*>", re.IGNORECASE)


def plain_text(text: str, markups: Collection[Markup]) -> str:
    """A site's older reports are often plain, and either converter would join their lines, so those are left alone."""
    for markup, convert in _CONVERTERS.items():
        if markup in markups:
            text = convert(text)
    return text


def hl7_text(text: str, delimiters: str = _HL7_DELIMITERS, encoding: str | None = None) -> str:
    """A field's repeats are its lines."""
    lines = _HL7_LINE_END.sub("\n", text) if delimiters[2] == "~" else text.replace(delimiters[2], "\n")
    return _replaced(lines, hl7_escapes(lines, delimiters, encoding)) if delimiters[3] in lines else lines


def hl7_escapes(
    text: str, delimiters: str = _HL7_DELIMITERS, encoding: str | None = None
) -> Iterator[tuple[int, int, str]]:
    """Where each escape is, and what it stands for. Any other backslash is the writer's own, as in `w\\ prior`."""
    escapes = list(_hl7_escape(delimiters[3]).finditer(text))
    runs = [bytes.fromhex(each["hex"].replace(delimiters[3] * 2 + "X", "")) for each in escapes if each["hex"]]
    decoded = iter(_decoded(runs, encoding))
    for each in escapes:
        if each["hex"]:
            yield *each.span(), re.sub(r"\r\n?", "\n", next(decoded))
        elif each["sign"]:
            yield *each.span(), delimiters[_HL7_SIGNS.index(each["sign"])]
        else:
            yield *each.span(), "\n" if each["line"] else " " if each["gap"] else ""


@cache
def _hl7_escape(character: str) -> re.Pattern[str]:
    return re.compile(_HL7_ESCAPE.replace("¦", re.escape(character)))


def is_rtf(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith(r"{\rtf")


def rtf_text(rtf: str) -> str:
    """Struck words are still in it."""
    from striprtf.striprtf import rtf_to_text

    return whole_characters(rtf_to_text(rtf, errors="replace"))


def whole_characters(text: str) -> str:
    """RTF and workbooks escape a rare Chinese character as the two halves that it has in UTF-16."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _decoded(runs: list[bytes], declared: str | None) -> list[str]:
    """A stored report has lost the header that declared its encoding. One encoding must fit all its runs."""
    for encoding in (declared or "utf-8", "utf-8", "gb18030"):
        with suppress(UnicodeDecodeError):
            return [run.decode(encoding) for run in runs]
    return [run.decode("cp1252", "replace") for run in runs]


def _replaced(text: str, replacements: Iterator[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, new in replacements:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _without(text: str, spans: Iterator[Span]) -> str:
    return _replaced(text, ((*span, "") for span in spans))


def _from_rtf(text: str) -> str:
    return rtf_text(_without(text, struck_in_rtf(text))) if is_rtf(text) else text


def _from_html(text: str) -> str:
    if not _HTML_TAG.search(text):
        return text
    import inscriptis
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig

    config = ParserConfig(css=CSS_PROFILES["strict"])  # which adds no indents or blanks of its own
    return str(inscriptis.get_text(_without(text, struck_in_html(text)), config).strip())


# HL7 first, since it can carry either of the others.
_CONVERTERS: dict[Markup, Callable[[str], str]] = {"hl7": hl7_text, "rtf": _from_rtf, "html": _from_html}
