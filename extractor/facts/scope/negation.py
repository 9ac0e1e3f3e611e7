"""How far each denial reaches."""

from collections.abc import Iterator

from extractor.facts.scope.hedging import ASSERTABLE, SIGNS, said_before
from extractor.facts.terms import ANATOMY, HEADS, HEDGES, NOUNS, RELATIONS, VERDICTS, Statement, Term, has
from extractor.text.lexicon import Lexicon

_FAR = 25  # characters, after which a verb opens a statement of its own


def settle_denials(statement: Statement) -> None:
    """Denials that are inside an entity, and look-alikes that deny nothing. This comes before any scope."""
    has_minus = "(-)" in statement.text
    for term in statement.terms:
        if has_minus and "minus" in statement.links_after(term):  # "effusion (-)"
            for each in statement.clause(term.clause):
                each.assertion = "absent"
        if term.kind == "enlargement" and "not" in term.links:  # the tagger left the "not" out of it
            term.assertion = "absent"
        elif term.kind == "earlier" and "unseen" in term.links and has(statement.terms[: term.index], "mass", "lymph"):
            statement.recast(term, "change")
            term.codes = ("new",)
        elif "denied" in term.codes:
            if term.kind == "probable":  # "nothing to suggest"
                statement.recast(term, "negation")
            else:  # "not significant"
                term.assertion = "absent"
        elif term.kind == "negation" and "earlier" in statement.kinds and _was_not_there(statement, term):
            statement.recast(term, "change")
            term.codes = ("new",)


def mark_denials(statement: Statement, lexicon: Lexicon) -> None:
    for cue in statement.terms:
        if cue.kind == "negation":
            for term in _denied(statement, cue, lexicon):
                term.assertion = "absent"
        elif cue.kind == "normal" and "lymph" in statement.kinds:
            for term in statement.behind(cue):
                if term.kind == "lymph" and "with" not in statement.links_between(term, cue):
                    term.assertion = "absent"


def _was_not_there(statement: Statement, cue: Term) -> bool:
    """A thing that was "not seen on the earlier scan" is new."""
    beside = [term for term in (statement.previous(cue), statement.next(cue)) if term.clause == cue.clause]
    has_subject = has(statement.terms[: cue.index], "mass", "lymph")
    return has(beside, "earlier") and has_subject and not has(statement.ahead(cue), *ASSERTABLE)


def _denied(statement: Statement, cue: Term, lexicon: Lexicon) -> Iterator[Term]:
    ahead, following = statement.ahead(cue), statement.next(cue)
    if following.links <= {"in", "the"}:
        if following.kind == "possible" and "either" not in following.codes and not lexicon.head_last:
            return  # "cannot" and "exclude", found apart
        if following.kind in ("change", "gone") and "new" not in following.codes:
            yield following
            if not any(term.links & {"or", "and"} for term in ahead):
                return
    target = next((term for term in ahead if term.kind in ASSERTABLE), None)
    if lexicon.comma_lists and not has(ahead, *HEADS) and (noun := _after_adjectives(statement, cue)):
        yield from [*statement.between(cue, noun), noun]
        yield from _denied_ahead(statement, cue, lexicon, noun)
        return
    trails = "after" in cue.codes and has(statement.terms[: cue.index], *ASSERTABLE)
    if target and not (trails and statement.links_between(cue, target)):
        yield from _denied_ahead(statement, cue, lexicon)
    elif _looks_back(cue, ahead, lexicon):
        yield from _denied_behind(statement, cue, lexicon)


def _after_adjectives(statement: Statement, cue: Term) -> Term | None:
    """The noun of "no new, growing or suspicious nodule", whose commas end no clause."""
    links: set[str] = set()
    for term in statement.terms[cue.index + 1 :]:
        links |= term.links
        if term.kind in NOUNS:
            return term if "or" in links and links <= {"comma", "or"} and statement.ahead(cue) else None
        if term.kind in ("size", "negation", "normal"):
            break
    return None


def _looks_back(cue: Term, ahead: list[Term], lexicon: Lexicon) -> bool:
    """Whether a denial with nothing to deny ahead of it turns on what went before."""
    if "after" in cue.codes:
        return True
    if ("but" in cue.links and lexicon.spaces) or (has(ahead[:1], *ANATOMY) and cue.links & {"but", "comma"}):
        return False  # "but I cannot be sure" and ", not the carina" take nothing back
    stands_alone = not ahead and (lexicon.head_last or cue.links & {"colon", "comma"})
    if "nor" in cue.codes or ("without" in cue.codes and not stands_alone):
        return False
    return not has(ahead[:1], "size", "change")


def _denied_ahead(statement: Statement, cue: Term, lexicon: Lexicon, last: Term | None = None) -> Iterator[Term]:
    """`last` is a term that is denied already, to go on from."""
    for term in statement.terms[(last or cue).index + 1 :]:
        if _opens_statement(term, cue, anything_denied=last is not None):
            return
        if term.clause != statement.previous(term).clause and not (lexicon.comma_lists and _is_listed(statement, term)):
            return
        describes_survivor = term.kind == "density" and last and last.kind == "enhancement" and "without" in cue.codes
        if term.kind not in ASSERTABLE or describes_survivor:
            continue
        if last and term.kind in HEADS and _survives(statement, cue, last, term):
            return
        last = term
        yield term


def _opens_statement(term: Term, cue: Term, anything_denied: bool) -> bool:
    if term.kind == "negation" or "but" in term.links or ("close" in term.links and "open" in cue.links):
        return True
    if anything_denied and {"and", "which"} <= term.links:
        return True
    if "verb" in term.links and not (term.kind in HEDGES and "which" in term.links):
        return anything_denied or term.gap > _FAR
    return "colon" in term.links and anything_denied


def _survives(statement: Statement, cue: Term, last: Term, head: Term) -> bool:
    """Whether a head that follows the last denied term is affirmed."""
    links = statement.links_between(last, head)
    without = "without" in cue.codes
    listed = links & {"or", "comma"} or ("and" in links and (not without or last.kind in NOUNS))
    if not listed and links and last.kind not in NOUNS and head.kind in NOUNS:
        return True  # a sign or a relation is denied, and not the lesion that it belongs to
    if without and ("with" in links or (last.kind == "enhancement" and not listed)):
        return True
    return "and" in links and "or" not in links and _affirms([*statement.between(last, head), head])


def _affirms(terms: list[Term]) -> bool:
    """Nobody counts or measures what is not there."""
    return has(terms, "size", "multiple") or any("a" in term.links for term in terms)


def _is_listed(statement: Statement, first: Term) -> bool:
    """Whether the clause that `first` opens is one more item of a denied list."""
    clause = statement.clause(first.clause)
    if _affirms(clause) or has(clause, "normal", "change") or first.links & {"with", "which", "verb"}:
        return False
    for term in statement.terms[first.index :]:
        if "or" in term.links:
            return True
        if term.kind == "negation":
            return "nor" in term.codes or term.clause == first.clause
        if term.links & {"but", "verb"}:
            return False
    return not has(clause, "degree", "place") or statement.previous(first).kind in ANATOMY | SIGNS


def _denied_behind(statement: Statement, cue: Term, lexicon: Lexicon) -> Iterator[Term]:
    behind = said_before(statement, cue)[-1 if "open" in cue.links else 0 :]
    own_clause = bool(behind) and behind[0].clause == cue.clause
    if has(behind, "size") and not own_clause:
        return
    for term in reversed(behind):
        yield term
        if "but" in term.links or (term.kind in VERDICTS | RELATIONS and "verb" in term.links):
            return
    if not (lexicon.comma_lists and own_clause):
        return
    # A list before the denial, back to the last clause with a verb of its own.
    first = behind[0]
    while first.clause and "comma" in first.links and not first.links & {"verb", "but"}:
        earlier = statement.clause(first.clause - 1)
        if has(earlier, "size", "negation", "normal") or any("verb" in term.links for term in earlier):
            return
        yield from earlier
        first = earlier[0]
