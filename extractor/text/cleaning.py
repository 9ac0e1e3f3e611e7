"""A report's text without the dress that systems put on it, and a map back to the text as it came in."""

import html
import re
from collections.abc import Callable

from extractor.source.markup import hl7_escapes, is_rtf, rtf_text
from extractor.source.struck import struck_in_html, struck_in_rtf
from extractor.text.accents import Unaccented
from extractor.text.edits import Edit, edits_between
from extractor.text.fold import fold
from extractor.text.wraps import chinese_unwrapping, spaced_unwrapping

_WRITTEN_LINE_BREAK = re.compile(r"\\r\\n|(?<!\b[wW])\\n")  # but not in `w\no effusion`
_BLOCKS = "br|p|div|li|ul|ol|tr|h[1-6]|hr|table|tbody|thead|html|head|body|pre|blockquote|section|dl|dt|dd"
_INLINE = "span|font|b|i|u|a|em|strong|ins|mark|sub|sup|small|big|center|meta|img|o:p|!doctype|\\?xml"
_ATTRIBUTES = r"(?:\s[^<>]{0,1000})?/?>"
_HTML = re.compile(
    rf"(?P<hidden><(style|script|title)\b[^<>]{{0,200}}>[^<]*</\2>|<!--[^<>]*-->|</?(?:{_INLINE}){_ATTRIBUTES})"
    rf"|(?P<block></?(?:{_BLOCKS}){_ATTRIBUTES})|(?P<cell></?t[dh]{_ATTRIBUTES})|&(?:amp;)?#?\w{{2,8}};",
    re.IGNORECASE,
)
_RTF_CONTROL = re.compile(r"\{\\(?:fonttbl|colortbl|stylesheet|info|\*)(?:[^{}]|\{[^{}]*\})*\}|\\'..|\\[a-z]+-?\d*")
_MOJIBAKE = re.compile("[ÃÂ][^\\sA-Za-z]|Ã[\xa0\x85]|â[€\x80]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]+|\r(?=\n)|\x1b\\[[\\d;]*m")  # the last are colours
_SPACING = re.compile(r"[ \t]*\n\s*|[ \t]{2,}|\t")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)'(?=\d)")


class Cleaned(Unaccented):
    """`text` keeps its case and accents, and `folded` is its folded form."""

    def __init__(self, original: str) -> None:
        super().__init__(original)
        for step in (_escapes, _struck, _rtf, _html, _mojibake, _invisible):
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
    """HL7's, or else line breaks that were written out as \\n."""
    if is_rtf(text):
        return []
    return [Edit(*escape) for escape in hl7_escapes(text)] or _replacing(_WRITTEN_LINE_BREAK, text, lambda _: "\n")


def _struck(text: str) -> list[Edit]:
    return [Edit(*span, "") for span in (struck_in_rtf if is_rtf(text) else struck_in_html)(text)]


def _rtf(text: str) -> list[Edit]:
    if not is_rtf(text):
        return []
    # Control words are masked, so that their letters are not taken for the report's.
    masked = _RTF_CONTROL.sub(lambda control: "\0" * len(control[0]), text).replace("\n", "\0")
    return edits_between(masked, rtf_text(text))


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
