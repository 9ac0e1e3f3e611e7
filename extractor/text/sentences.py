"""The sentences of a cleaned report, as offsets into it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from extractor.text.lexicon import Lexicon

_ITEM = re.compile(
    r"(?:none)?\s*(?:(?:\d{1,2}(?:\.(?!\d)|[)、](?!\d{1,2}[a-z]?[、区组及和]))|\((?:\d{1,2}|[一二三四五六七八九十])\)|[-•*·①-⑳](?!\d))\s*)*"
)
_BRACKETS = r"(?P<brackets>\([^()\n。]{0,40}\))"
_SPACED_END = re.compile(
    r"(?=[(\n;•。.!?*])"  # passes over most characters with one test
    rf"(?:{_BRACKETS}|\n\s*|;|[•。]|(?<=[a-z]{{3}} )\*(?= )|[.!?][\"')]?(?=\s|$)|(?<=[a-z]{{3}})\.(?=[a-z]{{3}}))"
)
_UNSPACED_END = re.compile(
    rf"{_BRACKETS}|\n\s*|;|[•。!]|(?<!\d)\.(?!\d)"
    r"|(?:(?<=[^\x00-\x7f、×]|[ ,:?)])|(?<=[^\x00-\x7f]\.))(?=(?P<item>\d{1,2})(?P<mark>[.、 ])\s?[^\x00-\x7f区组])"
    r"|(?<=[^\x00-\x7f、]) (?=[^\x00-\x7f×])"
)
_LONGEST_ABBREVIATION = 6
_LONGEST_ITEM = 200  # characters
_ALPHANUMERIC = re.compile(r"[^\W_]")
_LONGEST_SENTENCE = 1000  # characters


class Sentence(NamedTuple):
    start: int
    end: int
    section: str  # the last heading before it. The line sorter decides how far that reaches.
    opens_line: bool
    continues: bool  # only a semicolon parts it from the sentence before


def split_sentences(text: str, folded: str, lexicon: Lexicon) -> list[Sentence]:
    headings = [found for found in _headings(lexicon).finditer(folded) if _is_heading(found, lexicon)]
    names = ["body", *(found.lastgroup or "" for found in headings)]
    starts = [0, *(found.end() for found in headings)]
    ends = [*(found.start() for found in headings), len(folded)]
    sentences = []
    for name, start, end in zip(names, starts, ends, strict=True):
        spans = list(_spans(text, folded, start, end, lexicon))
        for number, (first, last) in enumerate(spans):
            before = folded[spans[number - 1][1] - 1 : first] if number else "\n"
            sentences.append(Sentence(first, last, name, "\n" in before, before.strip(" ") == ";"))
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
    opens = not lexicon.spaces or not before.rstrip(" ")[-1:].isalpha()
    return opens or found.lastgroup in ("findings", "impression")


def _spans(text: str, folded: str, start: int, end: int, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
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
        elif not _ends_sentence(text, folded, found, cuts[-1], lexicon):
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


def _ends_sentence(text: str, folded: str, found: re.Match[str], opened: int, lexicon: Lexicon) -> bool:
    mark, at = found[0], found.start()
    following = text[found.end() : found.end() + 3].lstrip()[:1]
    if mark[0] == "?":
        return not following.islower()
    if mark[0] == "." and lexicon.spaces:
        word = folded[max(opened, at - 12) : at].split()[-1:]
        if folded[found.end() : found.end() + 1].isalpha():
            return following.isupper()
        if (
            following.islower()
            and text[opened:at].lstrip()[:1].isupper()
            and len((word or [""])[0]) <= _LONGEST_ABBREVIATION
        ):
            return False  # this writer opens a sentence with a capital
        goes_on = not following.isupper() or folded[opened:at].split() == word  # "Rt. S9"
        return not (word and word[0].lstrip("(") in lexicon.abbreviations and goes_on)
    if mark == " ":  # a single space parts two sentences, but may also sit inside one
        return at - opened > 6 and folded[at - 1] not in "约为及和见示径"
    return True
