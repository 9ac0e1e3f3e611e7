"""How far each denial, hedge and cue of history or advice reaches. Sets every term's assertion and time."""

import re
from collections.abc import Iterator

from extractor.facts.rows import Assertion
from extractor.facts.terms import ANATOMY, HEADS, HEDGES, NOUNS, RELATIONS, VERDICTS, Statement, Term
from extractor.text.lexicon import Lexicon

SURENESS: dict[Assertion, int] = {"absent": 0, "possible": 1, "probable": 2, "present": 3}
_SIGNS = frozenset({"shape", "density", "enhancement", "enlargement", "solid_part"})
_DENIABLE = HEADS | _SIGNS
_SECTION_TIMES = {"history": "past", "technique": "question", "comparison": "question", "advice": "advice"}


def surer(first: Assertion | None, second: Assertion) -> Assertion:
    return first if first and SURENESS[first] > SURENESS[second] else second


def mark_scopes(statement: Statement, lexicon: Lexicon) -> None:
    terms = statement.terms
    if time := _SECTION_TIMES.get(statement.sentence.section):
        for term in terms:
            term.time = time
    for term, links in zip(terms, [*(each.links for each in terms[1:]), statement.closing], strict=True):
        if "minus" in links:
            for each in statement.clause(term.clause):
                each.assertion = "absent"
        if term.kind == "malignancy" and "no_diagnosis" in lexicon.codes("sentence", _phrase(statement, term, lexicon)):
            term.time = "question"
        elif "denied" in term.codes:  # "nothing to suggest", "not significant": the denial is inside the entity
            if term.kind == "probable":
                term.kind = "negation"
            else:
                term.assertion = "absent"
        elif term.kind == "negation" and _was_not_there(statement, term):
            term.kind, term.codes = "change", ("new",)
    for cue in terms:
        if cue.kind in HEDGES:
            _hedge(statement, cue, lexicon)
    _alternatives(statement, lexicon)
    for cue in terms:
        if cue.kind == "negation":
            for term in _denied(statement, cue, lexicon):
                term.assertion = "absent"
        elif cue.kind == "normal":
            for term in statement.clause(cue.clause):
                if term.kind == "lymph" and term.index < cue.index and "with" not in statement.links_between(term, cue):
                    term.assertion = "absent"
        elif cue.kind == "advice":
            _set_time(_advised(statement, cue), "advice")
        elif cue.kind == "history":
            _history(statement, cue, lexicon)
        elif cue.kind == "gone" and "partly" not in cue.codes and cue.assertion != "absent":
            _set_time(_gone(statement, cue, lexicon), "gone")
    _opening_history(statement, lexicon)


def _phrase(statement: Statement, term: Term, lexicon: Lexicon) -> str:
    """The term with the few words on each side, within its clause."""
    reach = 28 if lexicon.spaces else 6
    start, end = term.start - term.sentence, term.end - term.sentence
    before, after = statement.text[max(0, start - reach) : start], statement.text[end : end + reach // 2 + 2]
    return re.split("[,:;(]", before)[-1] + term.text + re.split("[,:;(]", after)[0]


def _was_not_there(statement: Statement, cue: Term) -> bool:
    """ "Not seen on the earlier scan" says that a thing is new."""
    near = [term for term in statement.terms[max(0, cue.index - 1) : cue.index + 2] if term.clause == cue.clause]
    return (
        any(term.kind == "earlier" for term in near)
        and not any(term.kind in _DENIABLE for term in _ahead(statement, cue))
        and any(term.kind in ("mass", "lymph") for term in statement.terms[: cue.index])
    )


def _set_time(terms: list[Term], time: str) -> None:
    for term in terms:
        if term.time in ("now", "past"):
            term.time = time


def _ahead(statement: Statement, cue: Term) -> list[Term]:
    return [term for term in statement.terms[cue.index + 1 :] if term.clause == cue.clause]


def _behind(statement: Statement, cue: Term) -> list[Term]:
    """The cue's clause up to the cue, or the clause before where the cue stands alone."""
    own = [term for term in statement.terms[: cue.index] if term.clause == cue.clause]
    if any(term.kind in _DENIABLE for term in own) or not cue.clause or any(term.kind in ANATOMY for term in own):
        return own
    return statement.clause(cue.clause - 1)


def _hedge(statement: Statement, cue: Term, lexicon: Lexicon) -> None:
    if "either" in cue.codes and "after" not in cue.codes:
        return
    ahead = _ahead(statement, cue)
    heads_ahead = [term for term in ahead if term.kind in HEADS]
    heads_behind = [term for term in statement.clause(cue.clause) if term.index < cue.index and term.kind in HEADS]
    trailing = ("after" in cue.codes or "question" in cue.codes) and heads_behind
    if trailing and lexicon.head_last and ahead and cue.kind == "probable" and not ahead[0].links and heads_ahead:
        trailing = heads_behind[-1].kind in VERDICTS | RELATIONS
    if trailing and "question" in cue.codes and lexicon.spaces and ahead and ahead[0].start == cue.end:
        trailing = False
    if heads_ahead and not trailing and not (heads_behind and ahead[0].links & {"with", "and"}):
        covered = _until_new_subject(statement, ahead, strict=cue.kind == "possible")
    else:
        covered = _until_new_subject(statement, _behind(statement, cue)[::-1], strict=True, backwards=True)
        cue.codes = (*cue.codes, "trailing")
    hedged: Assertion = "probable" if cue.kind == "probable" else "possible"
    for term in covered:
        term.assertion = hedged if term.assertion == "present" else surer(term.assertion, hedged)


def _until_new_subject(statement: Statement, terms: list[Term], strict: bool, backwards: bool = False) -> list[Term]:
    """A strict hedge covers its nearest head and those listed with it."""
    covered: list[Term] = []
    last_head = None
    for term in terms:
        if term.kind in HEADS:
            if last_head and strict:
                links = statement.links_between(*((term, last_head) if backwards else (last_head, term)))
                listed = links & {"and", "or"} and (
                    term.kind == last_head.kind or {term.kind, last_head.kind} <= VERDICTS or not backwards
                )
                carried = "with" in links and not backwards and last_head.kind in VERDICTS
                if (
                    not (
                        listed or carried or (not links and (not backwards or {term.kind, last_head.kind} <= VERDICTS))
                    )
                    or "verb" in links
                ):
                    break
            last_head = term
        covered.append(term)
    return covered


def _alternatives(statement: Statement, lexicon: Lexicon) -> None:
    """One of several diagnoses, with none preferred, is only possible."""
    heads = [term for term in statement.terms if term.kind in HEADS]
    for first, second in zip(heads, heads[1:], strict=False):
        between = statement.terms[first.index + 1 : second.index]
        links = statement.links_between(first, second)
        either = any("either" in term.codes and term.kind == "possible" for term in between)
        diagnoses = {first.kind, second.kind} <= VERDICTS | {"paop", "opacity"} and first.kind != second.kind
        if first.kind == second.kind == "malignancy":  # it is a cancer either way
            if either:
                first.assertion = second.assertion = "probable"
        elif (either or (diagnoses and "or" in links)) and "but" not in links:
            for term in (first, second):
                if term.kind in VERDICTS or term.kind == "paop":
                    term.assertion = "possible"


def _denied(statement: Statement, cue: Term, lexicon: Lexicon) -> Iterator[Term]:
    terms = statement.terms
    following = terms[cue.index + 1] if cue.index + 1 < len(terms) else None
    if following and not following.links - {"in", "the"}:
        if following.kind == "possible" and following.gap < 12 and not _has_head(_ahead(statement, cue)[:1]):
            if "either" not in following.codes and not lexicon.head_last:
                return  # "cannot" and "exclude" found apart
        if following.kind in ("change", "gone") and "new" not in following.codes:
            following.assertion = "absent"
            if not any(term.links & {"or", "and"} for term in _ahead(statement, cue)):
                return
    ahead = _ahead(statement, cue)
    targets = [term for term in ahead if term.kind in _DENIABLE]
    backwards = "after" in cue.codes and any(term.kind in _DENIABLE for term in terms[: cue.index])
    if backwards and targets and not statement.links_between(cue, targets[0]) and cue.index + 1 < len(terms):
        backwards = False
    if targets and not backwards:
        yield from _denied_ahead(statement, cue, lexicon)
    elif _looks_back(cue, ahead):
        yield from _denied_behind(statement, cue, lexicon)


def _looks_back(cue: Term, ahead: list[Term]) -> bool:
    """Whether a denial with nothing to deny ahead of it turns on what went before."""
    if "after" in cue.codes:
        return True
    if "nor" in cue.codes or (
        "without" in cue.codes and (ahead or (not cue.links & {"colon", "comma"} and cue.text.isascii()))
    ):
        return False
    return not ahead or ahead[0].kind not in ("size", "change")


def _has_head(terms: list[Term]) -> bool:
    return any(term.kind in HEADS for term in terms)


def _denied_ahead(statement: Statement, cue: Term, lexicon: Lexicon) -> Iterator[Term]:
    terms = statement.terms
    last: Term | None = None
    for term in terms[cue.index + 1 :]:
        if "but" in term.links or term.kind == "negation" or ("colon" in term.links and last):
            return
        if "verb" in term.links and (last or term.gap > 25) and not _leads_to_verdict(term):
            return
        if "close" in term.links and "open" in cue.links:
            return
        if term.clause != terms[term.index - 1].clause and not (lexicon.comma_lists and _list_goes_on(statement, term)):
            return
        if term.kind not in _DENIABLE or (
            term.kind == "density" and last and last.kind == "enhancement" and "without" in cue.codes
        ):
            continue
        if last and term.kind in HEADS:
            links = statement.links_between(last, term)
            listed = links & {"or", "comma"} or ("and" in links and ("without" not in cue.codes or last.kind in NOUNS))
            # What is denied is a sign or a relation; the lesion that it belongs to, or the next one, stands.
            if not listed and links and last.kind not in NOUNS and term.kind in NOUNS:
                return
            if "without" in cue.codes and ("with" in links or (last.kind == "enhancement" and not listed)):
                return
            if "and" in links and "or" not in links and _is_affirmed(statement, term, last):
                return
        last = term
        yield term


def _leads_to_verdict(term: Term) -> bool:
    return term.kind in HEDGES and "which" in term.links


def _is_affirmed(statement: Statement, head: Term, last: Term) -> bool:
    between = statement.terms[last.index + 1 : head.index + 1]
    return any(term.kind in ("size", "multiple") or "a" in term.links for term in between)


def _list_goes_on(statement: Statement, first: Term) -> bool:
    """Whether the clause that `first` opens is one more item of a denied list."""
    rest = statement.terms[first.index :]
    if any(
        term.kind in ("size", "multiple", "normal", "change") or "a" in term.links
        for term in statement.clause(first.clause)
    ):
        return False
    if first.links & {"with", "which", "verb"}:
        return False
    for term in rest:
        if "or" in term.links or (term.kind == "negation" and term is first):
            return True
        if term.kind == "negation":
            return "nor" in term.codes or (not term.links & {"comma", "but"} and term.clause == first.clause)
        if term.links & {"but", "verb"}:
            return False
    return not any(term.kind == "degree" or term.kind == "place" for term in statement.clause(first.clause)) or (
        statement.terms[first.index - 1].kind in ANATOMY | _SIGNS
    )


def _denied_behind(statement: Statement, cue: Term, lexicon: Lexicon) -> Iterator[Term]:
    behind = _behind(statement, cue)
    if "open" in cue.links or not behind:
        behind = behind[-1:]
    if any(term.kind == "size" for term in behind) and behind[0].clause != cue.clause:
        return
    for term in reversed(behind):
        yield term
        if term.links & {"but"} or (term.kind in VERDICTS | RELATIONS and term.links & {"verb"}):
            return
    if not (lexicon.comma_lists and behind and behind[0].clause == cue.clause):
        return
    # A list before the denial, back to the last clause with a verb of its own.
    first = behind[0]
    while first.clause and "comma" in first.links and not first.links & {"verb", "but", "and"} - {"and"}:
        earlier = statement.clause(first.clause - 1)
        if any(term.kind in ("size", "negation", "normal") or "verb" in term.links for term in earlier):
            return
        yield from earlier
        first = earlier[0]


def _advised(statement: Statement, cue: Term) -> list[Term]:
    """Advice runs to the end of its clause, and on through clauses that place nothing."""
    advised = []
    for number in range(cue.clause, statement.terms[-1].clause + 1):
        clause = [term for term in statement.clause(number) if term.index > cue.index]
        kinds = {term.kind for term in clause}
        if number > cue.clause and (kinds & ANATOMY or kinds & HEDGES) and "condition" not in cue.codes:
            break
        if {"size", "place"} <= kinds and "condition" not in cue.codes:
            break
        if (clause and clause[0].links & {"colon"}) or (
            any("verb" in term.links for term in clause[:1])
            and number == cue.clause
            and "condition" not in cue.codes
            and "place" in kinds
        ):
            break
        advised += clause
    return advised


def _history(statement: Statement, cue: Term, lexicon: Lexicon) -> None:
    clause = statement.clause(cue.clause)
    covered = _ahead(statement, cue)
    if not _has_head(covered) or (lexicon.head_last and _has_head(clause[: clause.index(cue)])):
        following = statement.clause(cue.clause + 1)
        covered = clause if _has_head(clause) else following if following and "colon" in following[0].links else []
        covered = [term for term in covered if lexicon.head_last or term.kind == "malignancy" or term.index > cue.index]
    if any(term.kind in HEDGES and not term.links for term in _ahead(statement, cue)[:1]):
        return  # "evaluated in favour of"
    if "question" in cue.codes:
        _set_time(covered, "question")
    elif "known" in cue.codes and any(term.kind in HEDGES for term in clause[: clause.index(cue)]):
        return  # "consistent with the known cancer" is today's verdict
    elif not any(
        term.kind == "size" for term in (statement.terms[cue.index :] if "known" in cue.codes else covered)
    ) or any(term.kind == "gone" for term in clause):
        for term in covered:
            if term.index > cue.index and (
                term.kind in HEDGES or ("verb" in term.links and term.index > cue.index + 1)
            ):
                break
            if term.time == "now" and not ("known" in cue.codes and term.kind != "malignancy"):
                term.time = "past"


def _gone(statement: Statement, cue: Term, lexicon: Lexicon) -> list[Term]:
    clause = statement.clause(cue.clause)
    before, after = clause[: clause.index(cue)], clause[clause.index(cue) + 1 :]
    if "resected" in cue.codes:
        if lexicon.head_last:
            # The operation follows what it took away, at most with its staging in brackets between.
            return (
                before
                if _has_head(before) or not any("close" in term.links for term in clause)
                else statement.terms[: cue.index]
            )
        before = before if _has_head(clause) or not cue.clause else statement.clause(cue.clause - 1)
        gone = [
            term
            for term in before
            if term.kind in ("mass", "malignancy") and "with" not in statement.links_between(term, cue)
        ]
        heads = [term for term in after if term.kind in HEADS]
        if heads and heads[0].kind in ("mass", "malignancy", "metastasis"):
            links = statement.links_between(cue, heads[0])
            if not links & {"with", "verb", "and"} and not any(
                term.kind == "negation" for term in after[: after.index(heads[0])]
            ):
                gone += after
        return gone
    if any(term.kind == "degree" and "some" in term.codes for term in before):
        return []
    if not _has_head(before) and _has_head(after):
        return _until_new_subject(statement, after, strict=True)
    earlier = statement.terms[: cue.index]
    if (
        not _has_head(before)
        and any(term.kind == "size" for term in earlier)
        and not any(term.kind == "earlier" for term in earlier)
    ):
        return []
    while not _has_head(before) and clause[0].clause:
        if any(term.kind == "place" for term in before):
            return []
        clause = statement.clause(clause[0].clause - 1)
        before = clause + before
    return before


def _opening_history(statement: Statement, lexicon: Lexicon) -> None:
    """ "Lung cancer after chemotherapy, reviewed:" names what is known, and not what is seen."""
    for number in range(statement.terms[-1].clause + 1 if statement.terms else 0):
        clause = statement.clause(number)
        if any(term.kind == "size" for term in clause):
            return
        closing = (
            statement.terms[clause[-1].index + 1].links
            if clause[-1].index + 1 < len(statement.terms)
            else statement.closing
        )
        treated = any(term.kind == "treatment" for term in clause) and lexicon.head_last
        if treated or "review" in closing:
            for term in clause:
                if term.time == "now" and (term.kind == "malignancy" or ("review" in closing and not number)):
                    term.time = "past"
