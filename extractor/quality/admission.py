"""Reports that must not be stored as normal exams, each with its reason."""

import re

from extractor.facts.terms import HEADS, Statement
from extractor.source.report import Report
from extractor.text.lexicon import Lexicon, languages

MAX_CHARACTERS = 100_000
_TITLE = 80  # characters in which a report names its exam
_CHEST_ORGANS = ("pericardium", "chest_wall", "rib", "heart")
# A few replacement characters are dirt. This many, or Latin-1 read for another encoding, is lost text.
_GARBLED = re.compile("[\ufffd\u0080-\u009f¡-©«-¯±-´¶-¸»-¾À-ÇÐØ-ßå-çð÷øþ]|锟斤拷|\\?{3}")


def refusal_before_reading(report: Report) -> str | None:
    if report.fault:
        return report.fault
    if len(report.text) > MAX_CHARACTERS:
        return f"too_long: the report has {len(report.text):,} characters, and the limit is {MAX_CHARACTERS:,}"
    if not any(character.isalpha() for character in report.text):
        return "empty: the report has no text"
    if len(_GARBLED.findall(report.text)) > max(4, len(report.text) / 12):
        return "garbled: the text was decoded with the wrong encoding before it reached ctreg"
    return None


def unsupported_language() -> str:
    return f"unsupported_language: the report is not in one of {', '.join(languages())}"


def refusal_after_reading(folded: str, statements: list[Statement], lexicon: Lexicon) -> str | None:
    """An excerpt with no title is in scope as long as it speaks of the chest."""
    opening = folded.lstrip()[:_TITLE]
    title = re.split(r"[\n。]|\. ", opening)[0]
    named = set(lexicon.codes("exam", title))
    history = statements and statements[0].sentence.section in ("history", "comparison")
    compares = statements and any(
        term.kind in ("earlier", "history", "advice", "change") for term in statements[0].terms
    )
    is_ct = lexicon.pattern("exam", "ct").search(title if not compares else folded)
    exam = lexicon.pattern("exam", "other_exam").search(title)
    only_title = not any(term.kind in HEADS for term in statements[0].terms) and len(title) < 60 if statements else True
    if (
        exam
        and not (is_ct or history or compares)
        and (
            only_title
            or (exam.start() <= (12 if lexicon.spaces else 4) and not lexicon.pattern("exam", "ct").search(folded))
        )
    ):
        return "not_chest_ct: the report is of another kind of exam"
    if (
        not lexicon.pattern("exam", "ct").search(folded)
        and len(lexicon.pattern("exam", "other_method").findall(folded)) > 1
    ):
        return "not_chest_ct: the report is of another kind of exam"
    if {"ct", "chest"} <= named:
        return None
    places = [place for statement in statements for place in statement.places]
    chest = sum(
        place.kind in ("lung", "pleura", "airway") or place.name in _CHEST_ORGANS or (place.kind == "station" and place.region != "other")
        for place in places
    ) + sum(term.kind in ("paop", "category") or bool({"pleural", "emphysema", "lung"} & set(term.codes)) for each in statements for term in each.terms)  # fmt: skip
    elsewhere = sum(place.kind == "organ" and place.name not in _CHEST_ORGANS for place in places)
    titled_elsewhere = (
        {"ct", "other_part"} <= named
        and len(title) < 60
        and not history
        and not lexicon.pattern("exam", "chest").search(folded[:300])
    )
    if titled_elsewhere and chest <= elsewhere / 2:
        return "not_chest_ct: the report is of another part of the body"
    described = any(
        term.kind in ("mass", "lymph", "effusion", "normal", "negation") and term.confidence > 0.9
        for each in statements
        for term in each.terms
    )
    if (
        not chest
        and (elsewhere or not described)
        and not (lexicon.pattern("exam", "chest").search(folded) and lexicon.pattern("exam", "ct").search(folded))
    ):
        return "not_chest_ct: the report does not describe the chest"
    return None
