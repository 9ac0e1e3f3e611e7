"""Reports that must not be stored as normal exams, each with its reason."""

import re

from extractor.facts.terms import HEADS, Place, Statement, Term, has
from extractor.source.report import Report
from extractor.text.lexicon import Lexicon, languages

MAX_CHARACTERS = 100_000
_TITLE = re.compile(r"(?:(?!\. )[^\n。]){0,80}")
_SHORT_TITLE = 60
_OPENING = 300  # characters in which a report says what it covers
_CHEST_ORGANS = ("pericardium", "chest_wall", "rib", "heart")
# A few of these are dirt. Many are text that was decoded with the wrong encoding, and is lost.
_GARBLED = re.compile("[\ufffd\u0080-\u009f¢-©«-¯´¶¸¹»-¾À-ÇÐØÝ-ßå-çð÷øþ]|锟斤拷|\\?{3}")


def refusal_before_reading(report: Report) -> str | None:
    if report.fault:
        return report.fault
    if len(report.text) > MAX_CHARACTERS:
        return f"too_long: the report has {len(report.text):,} characters, and the limit is {MAX_CHARACTERS:,}"
    if len(_GARBLED.findall(report.text)) > max(4, len(report.text) / 12):
        return "garbled: the text was decoded with the wrong encoding before it reached ctreg"
    if not any(character.isalpha() for character in report.text):
        return "empty: the report has no text"
    return None


def unsupported_language() -> str:
    return f"unsupported_language: the report is not in one of {', '.join(languages())}"


def refusal_after_reading(folded: str, statements: list[Statement], lexicon: Lexicon) -> str | None:
    """An excerpt with no title is in scope as long as it speaks of the chest."""
    title = next(_TITLE.finditer(folded.lstrip()))[0]
    first = statements[0].terms if statements else []
    # A first line that looks back names an earlier exam, and not this one.
    looks_back = has(first, "earlier", "history", "advice", "change") or any(term.time != "now" for term in first[:1])
    section = statements[0].sentence.section if statements else ""
    looks_back = (looks_back or section in ("history", "comparison")) and section != "technique"
    named = set() if looks_back else set(lexicon.codes("exam", title))
    if {"ct", "chest"} <= named:
        return None
    if _is_other_exam(folded, title, named, first, lexicon):
        return "not_chest_ct: the report is of another kind of exam"
    places = [place for statement in statements for place in statement.places]
    if not {"ct", "other_part"} <= named and any(map(_is_in_chest, places)):
        return None
    terms = [term for statement in statements for term in statement.terms]
    chest = sum(map(_is_in_chest, places)) + sum(map(_is_of_chest, terms))
    elsewhere = sum(place.kind == "organ" and not _is_in_chest(place) for place in places)
    covers_chest = lexicon.pattern("exam", "chest").search(folded[:_OPENING])
    if (
        {"ct", "other_part"} <= named
        and len(title) < _SHORT_TITLE
        and not covers_chest
        and chest <= max(1, elsewhere / 2)
    ):
        return "not_chest_ct: the report is of another part of the body"
    described = any(term.kind in ("mass", "lymph", "effusion", "normal") and term.confidence > 0.9 for term in terms)
    if chest or (described and not elsewhere) or (covers_chest and lexicon.pattern("exam", "ct").search(folded)):
        return None
    return "not_chest_ct: the report does not describe the chest"


def _is_other_exam(folded: str, title: str, named: set[str], first: list[Term], lexicon: Lexicon) -> bool:
    exam = lexicon.pattern("exam", "other_exam").search(title) if "other_exam" in named and "ct" not in named else None
    if exam and len(title) < _SHORT_TITLE and not has(first, *HEADS):
        return True
    opens_with_it = exam is not None and exam.start() <= (12 if lexicon.spaces else 4)
    has_its_words = len(lexicon.pattern("exam", "other_method").findall(folded)) > 1
    return (opens_with_it or has_its_words) and not lexicon.pattern("exam", "ct").search(folded)


def _is_in_chest(place: Place) -> bool:
    if place.kind == "station":
        return place.region != "other"
    return place.kind in ("lung", "pleura", "airway") or place.name in _CHEST_ORGANS


def _is_of_chest(term: Term) -> bool:
    return term.kind == "paop" or bool({"pleural", "emphysema", "lung", "lung_rads"} & set(term.codes))
