"""Reports that must not be stored as normal exams, each with its reason."""

import re

from extractor.facts.linking.linker import Graph
from extractor.source.procedures import is_chest_ct
from extractor.source.report import Report
from extractor.text.lexicon import languages

MAX_CHARACTERS = 100_000
# The sorter's chance of another exam from which a report is refused, by whether its opening names another exam or
# part, and whether it describes the chest. To lose a chest CT is the worse mistake.
_REFUSED_FROM = {(True, False): 0.02, (True, True): 0.5, (False, False): 0.7, (False, True): 1.1}
_OPENING, _TITLE = 3, 50  # sentences and characters
_IN_CHEST = frozenset({"lung", "upper", "middle", "lower", "hilum", "med", "s7", "atel", "emphysema"})
# A few of these are dirt. Many are text that was decoded with the wrong encoding, and is lost.
_GARBLED = re.compile("[\ufffd\u0080-\u009f¢-©«-¯´¶¸¹»-¾À-ÇÐØÝ-ßå-çð÷øþ]|锟斤拷|\\?{3}")


def refusal_before_cleaning(report: Report) -> str | None:
    if report.fault:
        return report.fault
    if is_chest_ct(report.procedure) is False:
        return "not_chest_ct: its procedure names another kind of exam, or another part of the body"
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


def refusal_after_reading(graph: Graph, report: Report) -> str | None:
    """A history, a comparison or advice may be naming an earlier exam or a later one, so none of them counts."""
    if is_chest_ct(report.procedure):
        return None
    own = [graph.sentence_text(number) for number, role in enumerate(graph.roles) if role not in "HA"][:_OPENING]
    opening = [text for text in own if not graph.lexicon.pattern("exam", "compares").search(text)]
    titles = (set(graph.lexicon.codes("exam", text[:_TITLE])) for text in opening)
    if any({"ct", "chest"} <= codes and "other_exam" not in codes for codes in titles):
        return None
    named = {code for text in opening for code in graph.lexicon.codes("exam", text)}
    names_other = bool(named & {"other_exam", "other_method"}) or ("other_part" in named and "chest" not in named)
    in_chest = any(
        term.tag in ("Pl", "Br") or (term.tag in ("L", "PA", "F") and term.codes & _IN_CHEST) for term in graph.terms
    )
    if graph.other_exam >= _REFUSED_FROM[names_other, in_chest or {"ct", "chest"} <= named]:
        return "not_chest_ct: the report is of another kind of exam, or of another part of the body"
    return None
