"""Which terms are not about this exam: history, the question asked, advice, and what is gone."""

import re
from collections.abc import Iterable
from itertools import takewhile

from extractor.facts.scope.hedging import until_new_subject
from extractor.facts.terms import ANATOMY, HEADS, HEDGES, Statement, Term, Time, has
from extractor.text.lexicon import Lexicon

_SECTIONS: dict[str, Time] = {"history": "past", "technique": "question", "comparison": "question", "advice": "advice"}
_TIMED = frozenset({"malignancy", "metastasis", "advice", "history", "change", "gone"})
_PUNCTUATION = re.compile("[,:;(]")


def mark_times(statement: Statement, lexicon: Lexicon) -> None:
    if time := _SECTIONS.get(statement.sentence.section):
        set_time(statement.terms, time)
    if not statement.kinds.isdisjoint(_TIMED):
        _mark_cued(statement, lexicon)
    if "malignancy" in statement.kinds or "review" in statement.links_after(statement.clauses[0][-1]):
        set_time(_opening_history(statement, lexicon), "past")


def _mark_cued(statement: Statement, lexicon: Lexicon) -> None:
    for term in statement.terms:
        if term.kind == "malignancy" and _is_no_diagnosis(statement, term, lexicon):
            term.time = "question"  # "lung cancer screening", "family history of cancer"
        elif term.kind == "metastasis" and _phrase_says("prosthesis", statement, term, lexicon):
            statement.recast(term, "finding")  # "breast implants"
        elif term.kind == "metastasis" and _is_about_method(statement, term, lexicon):
            term.time = "question"
    for cue in statement.terms:
        if cue.kind == "advice":
            set_time(_advised(statement, cue), "advice")
        elif cue.kind == "history":
            set_time(_history(statement, cue, lexicon), "question" if "question" in cue.codes else "past")
        elif cue.means("change", "resolved"):
            set_time(_resolved(statement, cue), "gone")
        elif cue.kind == "gone" and "partly" not in cue.codes and cue.assertion != "absent":
            set_time(
                _resected(statement, cue, lexicon) if "resected" in cue.codes else _resolved(statement, cue), "gone"
            )


def set_time(terms: Iterable[Term], time: Time) -> None:
    for term in terms:
        if term.time in ("now", "past"):
            term.time = time


def _is_no_diagnosis(statement: Statement, cancer: Term, lexicon: Lexicon) -> bool:
    """By the words beside it, or because the sentence is about screening and describes nothing."""
    if _phrase_says("no_diagnosis", statement, cancer, lexicon):
        return True
    general = lexicon.spaces and statement.kinds <= {"malignancy", "place", "negation", "advice", "change"}
    return general and bool(lexicon.pattern("exam", "screening").search(statement.text))


def _is_about_method(statement: Statement, term: Term, lexicon: Lexicon) -> bool:
    """As in "MRI is more sensitive for brain metastases"."""
    said = lexicon.pattern("sentence", "method").search(statement.text, 0, term.start - term.sentence)
    return bool(said) and not term.clause


def _phrase_says(code: str, statement: Statement, term: Term, lexicon: Lexicon) -> bool:
    """Whether the term, with the few words on each side within its clause, has this code."""
    reach = 28 if lexicon.spaces else 6
    start, end = term.start - term.sentence, term.end - term.sentence
    before, after = statement.text[max(0, start - reach) : start], statement.text[end : end + reach // 2 + 2]
    phrase = _PUNCTUATION.split(before)[-1] + term.text + _PUNCTUATION.split(after)[0]
    return bool(lexicon.pattern("sentence", code).search(phrase))


def _advised(statement: Statement, cue: Term) -> list[Term]:
    """A condition runs to the end of its sentence. Other advice stops where the report describes something again."""
    advised = []
    for clause in [statement.ahead(cue), *statement.clauses[cue.clause + 1 :]]:
        if clause and ("colon" in clause[0].links or ("condition" not in cue.codes and _describes(clause, cue))):
            break
        advised += clause
    return advised


def _describes(clause: list[Term], cue: Term) -> bool:
    if clause[0].clause > cue.clause:
        return has(clause, *ANATOMY, *HEDGES)
    return has(clause, "place") and (has(clause, "size") or "verb" in clause[0].links)


def _history(statement: Statement, cue: Term, lexicon: Lexicon) -> list[Term]:
    ahead, behind = statement.ahead(cue), statement.behind(cue)
    known = "known" in cue.codes
    if (ahead and ahead[0].kind in HEDGES and not ahead[0].links) or (known and has(behind, *HEDGES)):
        return []  # "evaluated in favour of" and "consistent with the known cancer" are today's verdicts
    covered = ahead
    if has(behind, *HEADS) and (lexicon.head_last or not has(ahead, *HEADS)):
        covered = [term for term in behind if lexicon.head_last or term.kind == "malignancy"] + ahead
    elif not has(ahead, *HEADS):
        following = statement.clause(cue.clause + 1)
        covered = following if following and "colon" in following[0].links else []
    if "question" in cue.codes:
        return covered
    if has(statement.terms[cue.index :] if known else covered, "size") and not has(behind + ahead, "gone"):
        return []  # what is measured is on this exam
    for number, term in enumerate(covered):
        if term.index > cue.index and (term.kind in HEDGES or ("verb" in term.links and term.index > cue.index + 1)):
            covered = covered[:number]
            break
    covered = [term for term in covered if not term.means("finding", "emphysema")]  # it does not go away
    return [term for term in covered if not known or term.kind == "malignancy"]


def _resected(statement: Statement, cue: Term, lexicon: Lexicon) -> list[Term]:
    behind, ahead = statement.behind(cue), statement.ahead(cue)
    if lexicon.head_last:
        # The operation follows what it took away, at most with its staging in brackets between.
        bracketed = not has(behind, *HEADS) and any("close" in term.links for term in statement.clause(cue.clause))
        return statement.terms[: cue.index] if bracketed else behind
    if cue.clause and not has(behind + ahead, *HEADS):
        behind = statement.clause(cue.clause - 1)
    tumours = [term for term in behind if term.kind in ("mass", "malignancy")]
    gone = [term for term in tumours if not _is_beside(statement, term, cue)]
    head = next((term for term in ahead if term.kind in HEADS), None)
    if head and head.kind in ("mass", "malignancy", "metastasis"):  # "lobectomy for a 7 cm carcinoma"
        apart = statement.links_between(cue, head) & {"with", "verb", "and"}
        gone += [] if apart or has(statement.between(cue, head), "negation") else ahead
    return gone


def _is_beside(statement: Statement, tumour: Term, operation: Term) -> bool:
    """As in "a mass next to the lobectomy's stump"."""
    next_to = any(term.means("relative", "adjacent", "stump") for term in statement.between(tumour, operation))
    return next_to or "with" in statement.links_between(tumour, operation)


def _resolved(statement: Statement, cue: Term) -> list[Term]:
    behind, ahead = statement.behind(cue), statement.ahead(cue)
    if any(term.means("degree", "some") for term in behind):
        return []
    has_object = has(ahead, *HEADS) and ("in" in ahead[0].links or not ahead[0].links & {"and", "with"})
    opens_phrase = cue.links & {"and", "with"} and has_object
    if has(behind, *HEADS) and not opens_phrase:  # not "a smaller mass with resolution of the effusion"
        return _since_last_change(behind)
    if has(ahead, *HEADS):
        return until_new_subject(statement, list(takewhile(lambda term: term.kind != "gone", ahead)), strict=True)
    earlier = statement.terms[: cue.index]
    if has(behind, "relative") or (has(earlier, "size") and not has(earlier, "earlier")):
        return []  # something beside it is gone, or it is measured now and only invisible in one window
    for clause in reversed(statement.clauses[: cue.clause]):
        if has(behind, *HEADS):
            break
        if has(behind, "place"):
            return []
        behind = clause + behind
    return behind


def _since_last_change(terms: list[Term]) -> list[Term]:
    """In 肿块缩小伴积液消失 the mass has a change of its own, and only the fluid is gone."""
    for number in range(len(terms) - 1, 0, -1):
        if terms[number].kind == "change" and has(terms[:number], *HEADS) and has(terms[number:], *HEADS):
            return terms[number + 1 :]
    return terms


def _opening_history(statement: Statement, lexicon: Lexicon) -> list[Term]:
    """An opener such as 肺癌化疗后复查 names what is known, and not what is seen."""
    past = []
    for number, clause in enumerate(statement.clauses):
        if has(clause, "size"):
            break
        reviewed = "review" in statement.links_after(clause[-1])
        if reviewed or (lexicon.head_last and has(clause, "treatment")):
            past += [term for term in clause if term.kind == "malignancy" or (reviewed and not number)]
    return past
