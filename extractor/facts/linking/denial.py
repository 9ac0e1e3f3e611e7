"""Denials that stand so close to their subject that they hold whatever the linker made of them."""

from collections.abc import Sequence
from itertools import pairwise

from extractor.facts.terms import Term
from extractor.text.lexicon import Lexicon

_DENIABLE = ("Inv", "Met", "Ef", "PA", "Ca", "Sh")
_RISK_REACH = 40  # characters
_SPACE, _VERB = 1, 5  # characters between two terms


def deny(terms: Sequence[Term], folded: str, lexicon: Lexicon) -> None:
    _set_risks_aside(terms, folded, lexicon)
    _deny_what_follows(terms)
    for head, cue, following in zip(terms, terms[1:], [*terms[2:], None], strict=False):
        if cue.tag == "No" and head.tag in _DENIABLE and head.status != "unasserted":
            is_last = following is None or following.sentence != cue.sentence
            is_answer = is_last and folded[head.end : cue.start].strip(" ") == ":"  # "Prior lung cancer: no"
            is_said_after = "after" in lexicon.codes("negation", cue.text) and _are_within(head, cue, _VERB)
            if is_answer or (is_said_after and not (following and _are_within(cue, following, _SPACE))):
                head.status = "absent"


def _deny_what_follows(terms: Sequence[Term]) -> None:
    """The thing right after a denial, and the whole of a name such as "recurrent lung cancer"."""
    in_denied_name = False
    for before, term in pairwise(terms):
        is_next = _are_within(before, term, _SPACE)
        opens_name = before.tag == "Ca" and before.status == "absent"
        in_denied_name = is_next and (opens_name or (in_denied_name and before.tag in ("L", "A")))
        is_denied = (is_next and before.tag == "No" and term.tag in _DENIABLE) or (in_denied_name and term.tag == "Ca")
        if is_denied and term.status == "present":
            term.status = "absent"


def _are_within(first: Term, second: Term, characters: int) -> bool:
    return first.sentence == second.sentence and second.start - first.end <= characters


def _set_risks_aside(terms: Sequence[Term], folded: str, lexicon: Lexicon) -> None:
    """A cancer whose risk is given as a percentage is not said to be there."""
    for cancer in (term for term in terms if term.tag == "Ca" and term.holds):
        near = max(0, cancer.start - _RISK_REACH)
        is_risk = lexicon.pattern("sentence", "risk_of").search(folded[near : cancer.start])
        if is_risk and "%" in folded[near : cancer.end + _RISK_REACH]:
            cancer.status = "unasserted"
