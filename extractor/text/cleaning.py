"""A report's text without the dress that systems put on it, and a map back to the text as it came in."""

import html
import re
from collections.abc import Callable

from extractor.text.accents import Unaccented
from extractor.text.edits import Edit, edits_between
from extractor.text.fold import fold
from extractor.text.wraps import chinese_unwrapping, spaced_unwrapping

_HL7 = {"F": "|", "S": "^", "T": "&", "R": "~", "E": "\\", "H": "", "N": ""}
_ESCAPE = re.compile(
    r"\\(?:(?P<line>\.(?:br|sp ?\d*|ce)\\|X(?:0D0A|0D\\\\X0A|0A|0D)\\|r\\n|n)|X(?P<hex>(?:[0-9A-F]{2})+)\\"
    r"|(?P<sign>[FSTREHN])\\|\.(?:fi|nf|(?:in|ti|sk) ?[+-]?\d*)\\)"
)
_BLOCKS = "br|p|div|li|ul|ol|tr|h[1-6]|hr|table|tbody|thead|html|head|body|pre|blockquote|section|dl|dt|dd"
_INLINE = "span|font|b|i|u|a|em|strong|sub|sup|small|big|center|meta|img|o:p|!doctype|\\?xml"
_ATTRIBUTES = r"(?:\s[^<>]{0,1000})?/?>"
_HTML = re.compile(
    rf"(?P<hidden><(style|script|title)\b[^<>]{{0,200}}>[^<]*</\2>|<!--[^<>]*-->|</?(?:{_INLINE}){_ATTRIBUTES})"
    rf"|(?P<block></?(?:{_BLOCKS}){_ATTRIBUTES})|(?P<cell></?t[dh]{_ATTRIBUTES})|&(?:amp;)?#?\w{{2,8}};",
    re.IGNORECASE,
)
_RTF_CONTROL = re.compile(r"\{\\(?:fonttbl|colortbl|stylesheet|info|\*)(?:[^{}]|\{[^{}]*\})*\}|\\'..|\\[a-z]+-?\d*")
_MOJIBAKE = re.compile("[ÃÂ][^\\sA-Za-z]|Ã[\xa0\x85]|â[€\x80]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]+|\r(?=\n)")
_SPACING = re.compile(r"[ \t]*\n\s*|[ \t]{2,}|\t")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)'(?=\d)")


class Cleaned(Unaccented):
    """`text` keeps its case and accents, and `folded` is its folded form."""

    def __init__(self, original: str) -> None:
        super().__init__(original)
        for step in (_escapes, _rtf, _html, _mojibake, _invisible):
            self.apply(step(self.text))
        self.decoded = self.text  # lost characters fold to spaces, so they are counted before spaces are merged
        self.folded = fold(self.text)
        for on_folded in (chinese_unwrapping, _spacing, spaced_unwrapping):
            if done := self.apply(on_folded(self.text, self.folded)):
                self.folded = done.of(self.folded)
        self.folded = _BETWEEN_DIGITS.sub(".", self.folded)  # Spanish typists write 3'5 cm


def _replacing(pattern: re.Pattern[str], text: str, by: Callable[[re.Match[str]], str]) -> list[Edit]:
    return [Edit(*found.span(), new) for found in pattern.finditer(text) if (new := by(found)) != found[0]]


def _escapes(text: str) -> list[Edit]:
    """HL7's, and a line break that was written out as \\n."""

    def meaning(found: re.Match[str]) -> str:
        if found["hex"]:
            return bytes.fromhex(found["hex"]).decode(errors="replace")
        return "\n" if found["line"] else _HL7.get(found["sign"], "")

    return [] if _is_rtf(text) else _replacing(_ESCAPE, text, meaning)


def _is_rtf(text: str) -> bool:
    return text.lstrip("\ufeff \r\n").startswith(r"{\rtf")


def _rtf(text: str) -> list[Edit]:
    if not _is_rtf(text):
        return []
    from striprtf.striprtf import rtf_to_text

    # Control words are masked, so that their letters are not taken for the report's.
    masked = _RTF_CONTROL.sub(lambda control: "\0" * len(control[0]), text).replace("\n", "\0")
    return edits_between(masked, str(rtf_to_text(text, errors="replace")))


def _html(text: str) -> list[Edit]:
    """Line breaks in the source are kept, since a plain report with one bold word is commoner than a reflowed page."""

    def meaning(found: re.Match[str]) -> str:
        if found[0].startswith("&"):
            return html.unescape(html.unescape(found[0]))
        return "\n" if found["block"] else " " if found["cell"] else ""

    return _replacing(_HTML, text, meaning) if "<" in text or "&" in text else []


def _mojibake(text: str) -> list[Edit]:
    if not _MOJIBAKE.search(text):
        return []
    import ftfy

    return edits_between(text, ftfy.fix_encoding(text))


def _invisible(text: str) -> list[Edit]:
    return _replacing(_INVISIBLE, text, lambda _: "")


def _spacing(_: str, folded: str) -> list[Edit]:
    return _replacing(_SPACING, folded, lambda found: "\n" * min(2, found[0].count("\n")) or " ")
