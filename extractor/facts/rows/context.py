"""What a report says of the exam as a whole: known cancers, treatment, screening, and the earlier exam."""

import re
from functools import cache

from extractor.facts.mention import Mention
from extractor.facts.sizes import read_size
from extractor.facts.terms import Statement, Term, has
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import REPORTING

_EXAM_CODES = ("immunosuppressed", "nodes_unassessable", "no_primary")
_SCREENING_CODES = ("incomplete", "prior_sought")
_LONGEST_INTERVAL = 60  # months; a longer time is an age or a smoking history
_THICK_WALL_MM = 2


def read_context(
    facts: ReportFacts, folded: str, statements: list[Statement], mentions: list[Mention], lexicon: Lexicon
) -> None:
    terms = [term for statement in statements for term in statement.terms if term.time not in ("advice", "question")]
    places = [place for each in statements if each.sentence.section in REPORTING for place in each.places]
    affirmed = [each for each in mentions if each.head.holds and each.head.assertion != "possible"]
    resections = [term for term in terms if term.kind == "gone" and "resected" in term.codes]
    outside_lungs = has(terms, "effusion", "lymph") or has(places, "organ", "vessel", "pleura")
    checks = {
        "screening": lexicon.pattern("exam", "screening").search(folded)
        and any(_names_screening(statement, lexicon) for statement in statements),
        "treated": any(term.assertion != "absent" for term in terms if term.kind == "treatment"),
        "resected": any("lung" in term.codes or has(term.places, "lung") for term in resections),
        "nodes_mentioned": has(terms, "lymph"),
        "full_report": outside_lungs
        or any(place.name == "mediastinum" for place in places)
        or any(statement.sentence.section == "findings" for statement in statements),
        "infection": any(
            each.head.means("opacity", "infection") and any(place.level for place in each.places) for each in affirmed
        ),
        "distant_spread": any(each.head.means("metastasis", "distant") and not each.places for each in affirmed),
    }
    facts.context |= {code for code, holds in checks.items() if holds}
    facts.context |= {code for code in _EXAM_CODES if lexicon.pattern("exam", code).search(folded)}
    facts.context |= {code for each in mentions if each.head.kind == "malignancy" for code in _of_cancer(each)}


def read_screening_context(facts: ReportFacts, folded: str, statements: list[Statement], lexicon: Lexicon) -> None:
    """What only Lung-RADS asks."""
    facts.context |= {code for code in _SCREENING_CODES if lexicon.pattern("exam", code).search(folded)}
    facts.months_since_prior = _months(statements, lexicon)
    facts.cysts = [cyst for statement in statements if (cyst := _cyst(statement, lexicon))]


def _of_cancer(mention: Mention) -> list[str]:
    head = mention.head
    if head.assertion == "absent":
        return ["no_tumour_left"] * ("recurrence" in head.codes)
    if head.assertion == "possible" or head.time in ("question", "advice"):
        return []
    codes = ["treated"] * ("recurrence" in head.codes and head.holds)
    places = mention.places or [place for each in mention.subjects for place in each.places]
    elsewhere = has(places, "organ") or any(place.name == "mediastinum" for place in places)
    if "other" in head.codes or (elsewhere and not has(places, "lung") and "lung" not in head.codes):
        return [*codes, "other_cancer"]
    if "lung" not in head.codes and not has(places, "lung"):
        return codes + ["known_cancer"] * (head.time == "past")
    if head.time == "now":
        return [*codes, "lung_cancer_called"]
    return ["known_lung_cancer", *["resected"] * (head.time == "gone")]


def _names_screening(statement: Statement, lexicon: Lexicon) -> bool:
    """Advice to screen, a guideline's mention of it, and the screening of other organs make no screening exam."""
    found = lexicon.pattern("exam", "screening").search(statement.text)
    if (
        not found
        or statement.sentence.section == "advice"
        or any(term.time == "advice" for term in statement.terms[:1])
    ):
        return False
    before = [term for term in statement.terms if term.start - term.sentence < found.start()]
    return not has(before[-1:], "organ") and not any(term.means("advice", "condition") for term in before)


@cache
def _interval(lexicon: Lexicon) -> re.Pattern[str]:
    units = lexicon.entries("interval")
    number = "|".join([r"\d+", *(word for word, value in lexicon.numbers.items() if value != ".")])
    return re.compile(rf"(?<![\d.a-z-])({number})[ -]?(?:({units['months']})|{units['years']})")


def _months(statements: list[Statement], lexicon: Lexicon) -> float | None:
    """The time since the earlier exam: in the title, or in a comparison, and never in advice."""
    for statement in statements:
        is_title = statement is statements[0]
        if is_title or statement.sentence.section == "comparison" or has(statement.terms, "earlier", "change"):
            advice = [term.start - term.sentence for term in statement.terms if term.kind == "advice"]
            for found in _interval(lexicon).finditer(statement.text):
                months = float(lexicon.numbers.get(found[1], found[1])) * (1 if found[2] else 12)
                advised = advice and found.end() >= advice[0] - 15 and not (is_title and found.start() < advice[0] + 20)
                if months <= _LONGEST_INTERVAL and not advised:
                    return months
    return None


def _is_wall(shape: Term, lexicon: Lexicon) -> bool:
    return not {"thick_wall", "multilocular"}.isdisjoint(lexicon.codes("sentence", shape.text))


def _cyst(statement: Statement, lexicon: Lexicon) -> Lesion | None:
    nouns = [term for term in statement.terms if term.kind in ("mass", "opacity", "benign") and term.holds]
    cysts = [term for term in nouns if "cyst" in lexicon.codes("opacity", term.text)]
    if not cysts and lexicon.pattern("opacity", "cyst").search(statement.text) and not has(statement.terms, "benign"):
        cysts = [term for term in statement.terms if term.kind == "shape" and term.holds and _is_wall(term, lexicon)]
    if not cysts or has(statement.places, "organ"):
        return None
    traits = set(lexicon.codes("sentence", statement.text))
    traits |= {term.codes[0] for term in statement.terms if term.kind == "change" and term.codes and term.holds}
    walls = [
        mm
        for term in statement.terms
        if term.kind == "measure"
        for mm in read_size(term.text, lexicon).millimetres(None)
    ]
    if walls and max(walls) < _THICK_WALL_MM:
        traits.discard("thick_wall")
    return Lesion(traits=sorted(traits), evidence=[statement.evidence(*cysts)])
