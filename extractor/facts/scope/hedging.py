"""How far each hedge reaches."""

from collections.abc import Iterable
from itertools import pairwise, takewhile

from extractor.facts.terms import ANATOMY, HEADS, HEDGES, RELATIONS, VERDICTS, Statement, Term, has
from extractor.records.rows import Assertion
from extractor.text.lexicon import Lexicon

SURENESS: dict[Assertion, int] = {"absent": 0, "possible": 1, "probable": 2, "present": 3}
SIGNS = frozenset({"shape", "density", "enhancement", "enlargement", "solid_part"})
ASSERTABLE = HEADS | SIGNS
_HEDGING = HEDGES | VERDICTS | {"paop"}  # a hedge, or a diagnosis that may be one of several


def surest(assertions: Iterable[Assertion | None]) -> Assertion | None:
    return max(filter(None, assertions), key=SURENESS.__getitem__, default=None)


def surer(first: Assertion | None, second: Assertion) -> Assertion:
    return surest([first, second]) or second


def mark_hedges(statement: Statement, lexicon: Lexicon) -> None:
    if statement.kinds.isdisjoint(_HEDGING):
        return
    for cue in statement.terms:
        if cue.kind not in HEDGES or ("either" in cue.codes and "after" not in cue.codes):
            continue
        if _leads(statement, cue, lexicon):
            covered = until_new_subject(statement, statement.ahead(cue), strict=cue.kind == "possible")
        else:
            covered = until_new_subject(statement, said_before(statement, cue)[::-1], strict=True)
            cue.codes = (*cue.codes, "trailing")
        hedged: Assertion = "probable" if cue.kind == "probable" else "possible"
        for term in covered:
            term.assertion = hedged if term.assertion == "present" else surer(term.assertion, hedged)
    _mark_alternatives(statement)
    _mark_differential(statement, lexicon)


def said_before(statement: Statement, cue: Term) -> list[Term]:
    """The cue's clause up to the cue, or the clause before where the cue stands alone."""
    own = statement.behind(cue)
    return own if not cue.clause or has(own, *ASSERTABLE, *ANATOMY) else statement.clause(cue.clause - 1)


def until_new_subject(statement: Statement, terms: list[Term], strict: bool) -> list[Term]:
    """A strict cue covers only its nearest head, and the heads that go with that one."""
    last = None
    for number, term in enumerate(terms):
        if term.kind in HEADS:
            if last and strict and not _goes_with(statement, last, term):
                return terms[:number]
            last = term
    return terms


def _goes_with(statement: Statement, nearer: Term, farther: Term) -> bool:
    forwards = nearer.index < farther.index
    links = statement.links_between(*((nearer, farther) if forwards else (farther, nearer)))
    diagnoses = {nearer.kind, farther.kind} <= VERDICTS
    if "verb" in links:
        return False
    if not links:
        return forwards or diagnoses
    if links & {"and", "or"} and (forwards or diagnoses or nearer.kind == farther.kind):
        return True
    return forwards and "with" in links and nearer.kind in VERDICTS


def _leads(statement: Statement, cue: Term, lexicon: Lexicon) -> bool:
    """Whether the hedge stands before what it hedges."""
    ahead = statement.ahead(cue)
    heads_behind = [term for term in statement.behind(cue) if term.kind in HEADS]
    if not has(ahead, *HEADS) or (heads_behind and ahead[0].links & {"with", "and"}):
        return False
    if not heads_behind or not {"after", "question"} & set(cue.codes):
        return True
    if "question" in cue.codes:
        return lexicon.spaces and ahead[0].start == cue.end  # "?Ca"
    # 可能 stands on either side, and leads unless a verdict comes just before it.
    leans_ahead = lexicon.head_last and cue.kind == "probable" and not ahead[0].links
    return leans_ahead and heads_behind[-1].kind not in VERDICTS | RELATIONS


def _mark_alternatives(statement: Statement) -> None:
    """One of several diagnoses, with none preferred, is only possible."""
    for first, second in pairwise([term for term in statement.terms if term.kind in HEADS]):
        links = statement.links_between(first, second)
        either = "possible" in statement.kinds and any(
            term.means("possible", "either") for term in statement.between(first, second)
        )
        diagnoses = first.kind != second.kind and {first.kind, second.kind} <= VERDICTS | {"paop", "opacity"}
        if first.kind == second.kind == "malignancy":
            if either:  # it is a cancer either way
                first.assertion = second.assertion = "probable"
        elif (either or (diagnoses and "or" in links)) and "but" not in links:
            for term in (first, second):
                if term.kind in VERDICTS or term.kind == "paop":
                    term.assertion = "possible"


def _mark_differential(statement: Statement, lexicon: Lexicon) -> None:
    """The hedge before a list of diagnoses covers them all: "the differential includes granuloma and carcinoid"."""
    if lexicon.head_last or "possible" not in statement.kinds:
        return
    for cue in (term for term in statement.terms if term.kind == "possible"):
        for term in takewhile(lambda term: term.kind in ("benign", "malignancy"), statement.terms[cue.index + 1 :]):
            term.assertion = "possible" if term.assertion == "present" else term.assertion
