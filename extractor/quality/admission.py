"""Reports that must not be stored as normal exams, each with its reason."""

import re

from extractor.facts.linking.linker import Graph
from extractor.source.report import Report
from extractor.text.lexicon import languages

MAX_CHARACTERS = 100_000
_OTHER_EXAM = 0.8  # the chance from which a report is refused: to lose a chest CT is the worse mistake
# A few of these are dirt. Many are text that was decoded with the wrong encoding, and is lost.
_GARBLED = re.compile("[\ufffd\u0080-\u009f¢-©«-¯´¶¸¹»-¾À-ÇÐØÝ-ßå-çð÷øþ]|锟斤拷|\\?{3}")


def refusal_before_cleaning(report: Report) -> str | None:
    if report.fault:
        return report.fault
    if len(report.text) > MAX_CHARACTERS:
        return f"too_long: the report has {len(report.text):,} characters, and the limit is {MAX_CHARACTERS:,}"
    return None


def refusal_before_reading(cleaned: str) -> str | None:
    if len(_GARBLED.findall(cleaned)) > max(4, len(cleaned) / 12):
        return "garbled: the text was decoded with the wrong encoding before it reached ctreg"
    if not any(character.isalpha() for character in cleaned):
        return "empty: the report has no text"
    return None


def unsupported_language() -> str:
    return f"unsupported_language: the report is not in one of {', '.join(languages())}"


def refusal_after_reading(graph: Graph) -> str | None:
    if graph.other_exam >= _OTHER_EXAM:
        return "not_chest_ct: the report is of another kind of exam, or of another part of the body"
    return None
