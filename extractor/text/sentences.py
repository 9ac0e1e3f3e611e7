"""Sections and sentences of a folded report, as offsets into it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from extractor.text.lexicon import Lexicon

REPORTING = ("body", "findings", "impression", "addendum")  # the sections that speak of this exam

_ITEM = re.compile(
    r"(?:none)?\s*(?:(?:\d{1,2}(?:\.(?!\d)|[)、](?!\d{1,2}[a-z]?[、区组及和]))|\((?:\d{1,2}|[一二三四五六七八九十])\)|[-•*·①-⑳](?!\d))\s*)*"
)
_BRACKETS = r"(?P<brackets>\([^()\n。]{0,40}\))"
_SEMICOLON = r"(?<!&[lg]t)(?<!&amp)(?<!&nbsp);"  # not the end of an HTML entity
_TABLE_ROW = re.compile(r"(?:[^\t\n。,]{1,16}?(?:\t| {2,})\s*){3,}[^\n。]{0,20}")
_SPACED_END = re.compile(
    r"(?=[(\n;•。.!?])"  # passes over most characters with one test
    rf"(?:{_BRACKETS}|\n\s*|{_SEMICOLON}|[•。]|[.!?][\"')]?(?=\s|$)|(?<=[a-z]{{3}})\.(?=[a-z]{{3}}))"
)
_UNSPACED_END = re.compile(
    rf"{_BRACKETS}|\n\s*|{_SEMICOLON}|[•。!]|\t| {{2,}}(?![ \dx×*]|[cm]m)| {{3,}}|(?<!\d)\.(?!\d)"
    r"|(?:(?<=[^\x00-\x7f、×]|[ ,:?)])|(?<=[^\x00-\x7f]\.))(?=(?P<item>\d{1,2})(?P<mark>[.、 ])\s?[^\x00-\x7f区组])"
    r"|(?<=[^\x00-\x7f、]) (?=[^\x00-\x7f×])"
)
_UNIT = re.compile(r"[cm]m\b")
_LONGEST_ITEM = 200  # characters
_ALPHANUMERIC = re.compile(r"[^\W_]")
_LABELLED_LINE = re.compile(r"[^\n.,。]{2,40}:|[-•*]\s|\(?\d{1,2}[.)、]\s*[^\d\s]")
_ANATOMY_LABEL = re.compile(r"[^\W\d]+(?:(?: and | y |/)[^\W\d]+)?:")
_LONGEST_SENTENCE = 1000  # characters; linking compares the terms of a sentence with each other
_WRAPPED_WIDTH = {True: 45, False: 24}  # the narrowest hard wrap, with and without spaces between words


class Sentence(NamedTuple):
    start: int
    end: int
    section: str
    opens_line: bool
    continues: bool  # only a semicolon parts it from the sentence before


def split_sentences(text: str, folded: str, lexicon: Lexicon) -> list[Sentence]:
    headings = [found for found in _headings(lexicon).finditer(folded) if _is_heading(found, lexicon)]
    names = ["body", *(found.lastgroup or "" for found in headings)]
    starts = [0, *(found.end() for found in headings)]
    ends = [*(found.start() for found in headings), len(folded)]
    width = max(map(len, folded.split("\n")))
    last_findings = max((index for index, name in enumerate(names) if name == "findings"), default=-1)
    sentences = []
    resumed = "body"
    for index, (name, start, end) in enumerate(zip(names, starts, ends, strict=True)):
        spans = list(_spans(text, folded, start, end, lexicon, width))
        length = len(spans)
        if name in REPORTING:
            resumed = name
        else:
            length = _aside_length(folded, spans, name, index < last_findings and name == "history", lexicon)
        for number, (first, last) in enumerate(spans):
            before = folded[spans[number - 1][1] - 1 : first] if number else "\n"
            section = name if number < length else resumed
            sentences.append(Sentence(first, last, section, "\n" in before, before.strip(" ") == ";"))
    return sentences


@cache
def _headings(lexicon: Lexicon) -> re.Pattern[str]:
    names = "|".join(f"(?P<{name}>{words})" for name, words in lexicon.entries("headings").items())
    return re.compile(rf"(?<![^\s.;。])[【\[*#= ]{{0,8}}(?:{names})(?:[】\]*]* ?:|[】\]]| *(?=\n))")


def _is_heading(found: re.Match[str], lexicon: Lexicon) -> bool:
    """Not the last word of some longer phrase."""
    before = found.string[max(0, found.start() - 3) : found.start()]
    if not found[0].endswith((":", "】", "]")):
        return before.rstrip(" ")[-1:] in ("", "\n")
    opens = not lexicon.spaces or not before.rstrip(" ")[-1:].isalpha() or before.endswith("  ")
    return opens or found.lastgroup in ("findings", "impression")


def _aside_length(folded: str, spans: list[tuple[int, int]], name: str, closed: bool, lexicon: Lexicon) -> int:
    """How many sentences a history or the like holds: its paragraph if a heading closes it, else its line, else one."""
    for number in range(1, len(spans)):
        gap = folded[spans[number - 1][1] : spans[number][0]]
        label = None if closed else _LABELLED_LINE.match(folded, spans[number][0])
        if (label and (name != "advice" or _names_anatomy(label[0], lexicon))) or gap.count("\n") > (
            closed or name == "advice"
        ):
            return number
    on_own_lines = spans and "\n" in folded[spans[0][0] - 2 : spans[-1][1] + 2]
    return len(spans) if closed or (on_own_lines and (name == "advice" or spans[-1][1] < len(folded.rstrip()))) else 1


def _names_anatomy(label: str, lexicon: Lexicon) -> bool:
    """A line such as "THORAX:" is no part of a note above it, where "Lung-RADS 2:" may be."""
    named = lexicon.codes("place", label) or lexicon.pattern("exam", "chest").search(label)
    return bool(named) and bool(_ANATOMY_LABEL.fullmatch(label))


def _spans(text: str, folded: str, start: int, end: int, lexicon: Lexicon, width: int) -> Iterator[tuple[int, int]]:
    item = 0
    cuts = [start]
    for found in (_SPACED_END if lexicon.spaces else _UNSPACED_END).finditer(folded, start, end):
        if found["brackets"]:
            continue
        if not lexicon.spaces and found["item"]:
            # "4、" is as often a station or a rib as an item, so it must be the next in line.
            number = int(found["item"])
            if found["mark"] == "、" and number != max(item, 1) + 1 and folded[found.start() - 1] not in " :":
                continue
            if found["mark"] == " " and not (
                number == max(item, 1) + 1 and _opens_bare_item(folded, found.start(), number)
            ):
                continue
            item = number
        elif not _ends_sentence(text, folded, found, cuts[-1], lexicon, width):
            continue
        cuts.append(found.end())
    for first, last in pairwise(
        [cut for span in pairwise([*cuts, end]) for cut in _cuts_within(folded, *span)] + [end]
    ):
        opening = _ITEM.match(folded, first, last)
        first = opening.end() if opening else first
        last = first + len(folded[first:last].rstrip())
        if _ALPHANUMERIC.search(folded, first, last):
            yield first, last


def _opens_bare_item(folded: str, at: int, number: int) -> bool:
    """A number between spaces is an item only where the number before it was written so."""
    before = f" {folded[max(0, at - _LONGEST_ITEM) : at]}"
    return before[-1] in " :" and bool(re.search(rf"\D{number - 1} [^\x00-\x7f]", before))


def _cuts_within(folded: str, start: int, end: int) -> Iterator[int]:
    """An endless sentence is read in pieces, each ending at a comma or a space if it has one. Nothing is left out."""
    yield start
    while end - start > _LONGEST_SENTENCE:
        half, limit = start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE
        start = folded.rfind(",", half, limit) + 1 or folded.rfind(" ", half, limit) + 1 or limit
        yield start


def _ends_sentence(text: str, folded: str, found: re.Match[str], opened: int, lexicon: Lexicon, width: int) -> bool:
    mark, at = found[0], found.start()
    following = text[found.end() : found.end() + 3].lstrip()[:1]
    if mark[0] == "\n":
        return mark.count("\n") > 1 or not _is_wrap(text, folded, at, found.end(), lexicon, width)
    if mark[0] == "?":
        return not following.islower()
    if mark[0] == "." and lexicon.spaces:
        word = folded[max(opened, at - 12) : at].split()[-1:]
        if folded[found.end() : found.end() + 1].isalpha():
            return following.isupper()
        goes_on = not following.isupper() or folded[opened:at].split() == word  # "Rt. S9"
        return not (word and word[0].lstrip("(") in lexicon.abbreviations and goes_on)
    if mark.isspace() and len(line := _line_at(folded, at)) < 120 and _TABLE_ROW.fullmatch(line):
        return False
    if mark == " ":  # a single space parts two sentences, but may also sit inside one
        return at - opened > 6 and folded[at - 1] not in "约为及和见示径"
    return True


def _line_at(folded: str, at: int) -> str:
    return (folded[max(0, at - 200) : at].rpartition("\n")[2] + folded[at : at + 200].partition("\n")[0]).strip()


def _runs_on(text: str, following: str, resumes: int) -> bool:
    return text[resumes : resumes + 1].islower() and not _LABELLED_LINE.match(following)


def _is_wrap(text: str, folded: str, at: int, resumes: int, lexicon: Lexicon, width: int) -> bool:
    """Whether a line was broken only because it was full."""
    line = folded[max(0, at - 200) : at].rpartition("\n")[2].rstrip()
    following = folded[resumes : resumes + 60]
    if lexicon.pattern("language", "unfinished").search(line[-15:]):
        is_answer = ":" in line[-6:] or (":" in line[-16:] and _LABELLED_LINE.match(following))  # "Effusion: no"
        return not following.startswith("-") and (not is_answer or _runs_on(text, following, resumes))
    if line[-1:].isdigit() and _UNIT.match(following):
        return True
    if not line or line[-1] in ".。;:" or _LABELLED_LINE.match(following):
        return False
    if line[-1] in ",、" and len(line) > 20:
        return True
    next_word = len(following.partition(" ")[0]) if lexicon.spaces else 1
    if lexicon.spaces and text[resumes : resumes + 1].islower():
        return len(line) > 25
    capital = text[resumes : resumes + 1].isupper() and text[resumes + 1 : resumes + 2].islower()
    return not capital and len(line) >= _WRAPPED_WIDTH[lexicon.spaces] and len(line) + next_word + 8 >= min(width, 100)
