"""What can be told of a text from its words alone, before any model reads it."""

import re
import unicodedata
from functools import cache
from typing import Literal

from extractor.resources import schema

Kind = Literal["handling", "description", "observation", "reference", "withdrawal", "addendum"]

_SENTENCE_END = re.compile(r"\n\s*\n|[。；;]|(?<!\bdr)(?<!\bdra)\.\s")
_HEADING = re.compile(r"^[ \t]*([^\n:：]{2,25})[:：]", re.MULTILINE)
_OPENING, _LONGEST_REMARK = 30, 300  # characters
_LINES_OF_A_SENTENCE = 3
_ACCENTS = re.compile("[\u0300-\u036f]")


def bare(text: str) -> str:
    """In lower case, without accents or full-width forms."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower()


@cache
def pattern(file: str, kind: str) -> re.Pattern[str]:
    # ASCII, so that a Chinese character beside a Latin word is a word boundary.
    return re.compile("|".join(schema(file)[kind]), re.ASCII)


def mentions(text: str, kind: Kind) -> bool:
    return pattern("exam_rows", kind).search(bare(text)) is not None


def describes_an_exam(text: str) -> bool:
    """False of a blank text, of "Report unavailable", and of "The mass was discussed with the referrer"."""
    return any(mentions(each, "description") and not mentions(each, "handling") for each in _sentences(text))


def is_remark(text: str) -> bool:
    """Whether it can only add to a report, and never take its place."""
    if mentions(text.strip()[:_OPENING], "addendum") or not describes_an_exam(text):
        return True
    first = next(each for each in _sentences(text) if mentions(each, "description") or mentions(each, "handling"))
    return len(text) < _LONGEST_REMARK and mentions(first, "handling")


def stands_alone(text: str) -> bool:
    """Whether it has the form of a report, which "The patient knows of the lung mass" lacks, whatever its words."""
    if (
        len(text.encode()) >= _LONGEST_REMARK or len(sections(text)) > 1
    ):  # as bytes, since Chinese is three times as dense
        return True
    first = next((each for each in _sentences(text) if mentions(each, "description")), "")
    return mentions(text, "observation") and not mentions(first, "reference")


def _sentences(text: str) -> list[str]:
    """A few lines may be one wrapped sentence, while a report's many lines may have no full stops."""
    lines = text.strip().splitlines()
    return _SENTENCE_END.split(bare(("\n\n" if len(lines) > _LINES_OF_A_SENTENCE else "\n").join(lines)))


def sections(text: str) -> list[str]:
    """What lies between the headings of findings and impression."""
    headings = [found for found in _HEADING.finditer(text) if pattern("exam_rows", "heading").fullmatch(bare(found[1]))]
    starts, ends = [0, *(found.end() for found in headings)], [*(found.start() for found in headings), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def likeness(one: str, other: str) -> float:
    """The share of their runs of three characters that both texts have."""
    first, second = ({plain[at : at + 3] for at in range(len(plain) - 2)} for plain in map(bare, (one, other)))
    return len(first & second) / max(1, len(first | second))
