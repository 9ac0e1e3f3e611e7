"""Line breaks that are there only because a line was full."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from extractor.text.edits import Edit
from extractor.text.lexicon import languages, lexicon

_WIDE = re.compile("[\u2e80-\u9fff\uff00-\uffef]")
_ITEM = re.compile(r"[-•*·①-⑳]\s?\D|\(?\d{1,2}(?:[)、]|\.(?!\d))\s*[^\d\s]|[【\[]")
_LABEL = re.compile(r"[^\n.,;。( ]{2,20}(?: [^\n.,;。( ]{1,14}){0,3}:(?!\d)")
_UNIT = re.compile(r"[cm]m\b|[x×*] ?\d|[厘毫]米")
_NARROWEST = {False: 28, True: 24}  # characters to a full line, without and with Chinese
_WIDEST = 140
_SLACK = 3  # a wrapper may count what was since cleaned away


def _is_chinese(text: str) -> bool:
    return len(_WIDE.findall(text, 0, 400)) > min(len(text), 400) / 5


def chinese_unwrapping(text: str, folded: str) -> list[Edit]:
    """Comes before spaces are tidied, since they count toward a full line."""
    if "\n" not in text or not _is_chinese(text):
        return []
    return [Edit(at, at + 1, "") for at in _chinese_wraps(text, folded)]


def spaced_unwrapping(text: str, folded: str) -> list[Edit]:
    if "\n" not in text or _is_chinese(text):
        return []
    breaks = _spaced_wraps(text, folded.split("\n"))
    return [
        Edit(at, at + 1, "" if folded[at - 1] == "-" and folded[at - 2 : at - 1].isalnum() else " ") for at in breaks
    ]


def _breaks(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    at = -1
    for line, following in pairwise(lines):
        at += len(line) + 1
        if line and following:
            yield at, line, following


@cache
def _unfinished() -> re.Pattern[str]:
    words = (lexicon(name).entries("language").get("unfinished") for name in languages())
    return re.compile("|".join(filter(None, words)))


def _spaced_wraps(text: str, lines: list[str]) -> Iterator[int]:
    width = max(map(len, lines))
    breaks = list(_breaks(lines))

    def is_full(line: str, following: str) -> bool:
        return _NARROWEST[False] <= width <= _WIDEST and len(line) + len(following.split(" ")[0]) >= width - _SLACK

    def runs_on(at: int, line: str, following: str) -> bool:
        if line[-1].isdigit() and _UNIT.match(following):
            return True
        if _unfinished().search(line[-15:]):
            is_answer = ":" in line[-8:] and not text[at + 1].islower()  # "Effusion: no"
            return not (is_answer or _ITEM.match(following) or (_LABEL.match(following) and ":" in line[-16:]))
        goes_on = text[at + 1].islower() or line[-1] in ",("
        return (
            goes_on and not _ITEM.match(following) and (is_full(line, following) or len(line) > _NARROWEST[False] + 12)
        )

    sure = {at for at, line, following in breaks if runs_on(at, line, following)}
    # In a text that is wrapped at all, any full line is, unless something new plainly starts after it.
    wrapped = any(at in sure and is_full(line, following) for at, line, following in breaks)
    for at, line, following in breaks:
        first = text[at + 1 : at + 3]
        opens = _ITEM.match(following) or (_LABEL.match(following) and first[0].isupper())
        opens = opens or (first.istitle() and first.isalpha() and not (wrapped and _ends_its_lines(lines)))
        unsure = (wrapped or not first[0].isalpha() or text[at - 1].isupper()) and is_full(line, following)
        if at in sure or (unsure and not opens):
            yield at


def _ends_its_lines(lines: list[str]) -> bool:
    """Whether its writer puts a stop at a paragraph's end, so that a line with none must go on."""
    width = max(map(len, lines))
    short = [line for line in lines if width / 4 < len(line) < width - 20]
    return sum(line[-1] in ".:" for line in short) >= 0.7 * len(short)


def _chinese_wraps(text: str, folded: str) -> Iterator[int]:
    """Such text is cut anywhere, at so many characters or so many columns."""
    lines = text.split("\n")
    breaks = [(at, folded[at - len(line) : at], folded[at + 1 : at + 12]) for at, line, _ in _breaks(lines)]
    columns = {at: len(line) + len(_WIDE.findall(text, at - len(line), at)) for at, line, _ in breaks}
    longest, widest = max(map(len, lines)), max(columns.values(), default=0)
    by_count = {at for at, line, _ in breaks if len(line) == longest}
    by_width = {at for at, _, _ in breaks if columns[at] >= widest - 1}
    full = max(by_count, by_width, key=len) if _NARROWEST[True] <= longest <= _WIDEST else set()
    for at, line, following in breaks:
        in_number = line[-1].isdigit() and _UNIT.match(following)
        opens = (_ITEM.match(following) or _LABEL.match(following[:9])) and (len(full) < 3 or line[-1] in "。;")
        opens = opens or (line[-1] not in ",、" and len(line.split()) > 4 and following[0].isdigit())  # a table's row
        if in_number or (at in full and not opens) or (line[-1] in ",、" and not opens):
            yield at
