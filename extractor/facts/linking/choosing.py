"""From the linker's score for each pair of terms to the links that stand. A score above 0 means likelier than not."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractor.facts.terms import HEADS, ORGANS, Term
from extractor.resources import schema

Scores = NDArray[np.float32]
Flags = NDArray[np.bool_]

_SECOND, _SURE, _WANTED = -0.3, 4.0, -2.0
_NUMBERS = {tag: number for number, tag in enumerate(["", *schema("labels")["tags"]])}
_IS_HEAD, _IS_SIZE, _IS_MEASURED = (
    np.array([tag in own for tag in _NUMBERS]) for own in (HEADS, ("S", "Old"), ("M", "Op", "Ly", "F", "Ben"))
)
_WHERE = frozenset({"R", "L", "B", "upper", "middle", "lower"})


def chosen_links(terms: Sequence[Term], scores: Scores, heads: Flags) -> Flags:
    """A term's best head, unless none is likelier than all of them together, and any other that is plainly one."""
    np.fill_diagonal(scores, -np.inf)
    kinds = np.array([_NUMBERS[term.tag] for term in terms])
    best = (scores == scores.max(axis=1, keepdims=True)) & heads
    best &= np.exp(scores.clip(-30, 30)).sum(axis=1, keepdims=True) > 1
    # A head that has a place or a shape of its own does not share another's. No head shares a size.
    is_served = ((kinds[:, None] == kinds).astype(np.float32) @ best > 0) & ~_IS_HEAD[kinds, None]
    chosen = best | (heads & (scores > np.where(is_served, _SURE, _SECOND)) & ~_IS_SIZE[kinds, None])
    # What has a head in its own sentence seldom has one in another, and a size never does.
    sentences = np.array([term.sentence for term in terms])
    same = sentences[:, None] == sentences
    is_homed = (chosen & same).any(axis=1) | (_IS_SIZE[kinds] & (same & _IS_MEASURED[kinds]).any(axis=1))
    kept: Flags = chosen & (same | (scores > _SURE) | ~is_homed[:, None]) & (kinds > 0)[:, None]
    _complete_rows(terms, same, kept)
    _place_heads(terms, scores, kept)
    return kept


def _complete_rows(terms: Sequence[Term], same_sentence: Flags, links: Flags) -> None:
    """A line with a lobe, a size and no noun is a row of a list or table, all of it about one head."""
    with_noun = {term.sentence for term in terms if term.tag in HEADS}
    rows = {term.sentence for term in terms if term.tag == "S"} - with_noun
    lesions = np.array([term.holds and term.means("M", "lung") for term in terms])
    for number, term in enumerate(terms):
        if term.sentence in rows and term.means("L", "upper", "middle", "lower") and lesions[:number].any():
            row = same_sentence[number] & [each.tag in ("L", "S", "Old", "D") for each in terms]
            told = links[row].any(axis=0) & lesions
            links[row & ~links.any(axis=1), np.flatnonzero(told if told.any() else lesions[:number])[-1]] = True


def _place_heads(terms: Sequence[Term], scores: Scores, links: Flags) -> None:
    """A lesion's first mention nearly always has a place, so a weaker link will do. So has whatever a verdict is on."""
    in_lung = np.array([term.tag == "L" and not term.codes.isdisjoint(_WHERE) for term in terms])
    organs, judges = (np.array([term.tag in tags for term in terms]) for tags in (ORGANS, ("Met",)))
    for number, head in enumerate(terms):
        is_new = head.holds and head.means("M", "lung") and max(head.same.values(), default=0) < 0.5
        is_bare_spread = head.tag == "Met" and head.holds and not (links[number].any() or links[:, number].any())
        if is_new or is_bare_spread or (head.tag == "F" and (links[:, number] & judges).any()):
            places = in_lung if is_new else organs
            own = np.where(places, scores[:, number], -np.inf)
            links[own.argmax(), number] |= own.max() > _WANTED and not (links[:, number] & places).any()
