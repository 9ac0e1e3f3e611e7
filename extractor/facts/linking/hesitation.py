"""How near each of the linker's decisions came to going the other way."""

from collections.abc import Sequence

import numpy as np

from extractor.facts.linking.choosing import Flags, Scores
from extractor.facts.terms import Hesitation, Term

_RIVALS = frozenset({"L", "S", "Met", "Ca", "Ben", "Big"})  # one more of these would change a head's row


def chance(scores: Scores) -> Scores:
    chances: Scores = 1 / (1 + np.exp(-scores.clip(-30, 30)))
    return chances


def shares(scores: Scores) -> Scores:
    """Each row's chances, which add up to 1."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Scores = odds / odds.sum(axis=1, keepdims=True)
    return chances


def note_hesitation(terms: Sequence[Term], tags: Scores, statuses: Scores, links: Scores, chosen: Flags) -> None:
    """`tags` and `statuses` are chances, and `links` are the scores of links to heads that hold."""
    holds, possible, linked = statuses[:, :3].sum(axis=1), statuses[:, 2], chance(links)
    best = linked.max(axis=1)
    is_rival = np.array([term.tag in _RIVALS for term in terms])
    columns = (
        1 - tags.max(axis=1),
        np.minimum(holds, 1 - holds),
        np.minimum(possible, 1 - possible),
        np.where(chosen.any(axis=1), 1 - best, best),
        (linked * ~chosen)[is_rival].max(axis=0, initial=0),
    )
    for term, values in zip(terms, np.stack(columns, axis=1).clip(0).tolist(), strict=True):
        term.hesitation = Hesitation(*values)
