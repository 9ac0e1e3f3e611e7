"""What may be amiss under a row. Each sign is a number from 0, and `confidence.py` knows what it is worth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from extractor.facts.linking.features import term_hints
from extractor.facts.linking.linker import Graph
from extractor.facts.terms import HEADS, PLACES, VERDICTS, Term
from extractor.records.rows import Fact, Lesion, Node

Signs = dict[str, float]

_ROLES = {**dict.fromkeys(PLACES, "place"), "S": "size", "Old": "size", **dict.fromkeys(VERDICTS, "verdict")}
_MINOR = frozenset({"many", "one", "tiny", "diffuse", "passive", "obstr", "recur", "infection", "distant"})
_NAMED_BY = ("region", "finding", "structure", "site")
_SUREST_ENTITY = 0.99


def doubts(term: Term, graph: Graph) -> Iterator[tuple[str, float]]:
    """The networks are overconfident, so small chances are raised to their square roots."""
    own = term.hesitation
    yield "words", max(0.0, _SUREST_ENTITY - term.confidence, own.tag) ** 0.5
    if term.tag in HEADS:
        yield "status", own.holds**0.5
    if term.tag not in HEADS or term.tag in VERDICTS:
        yield "link", own.link**0.5
    if term.holds and (term.tag in HEADS or _is_coded(term)):
        unsure = [min(odds, 1 - odds) for code, odds in term.odds.items() if code not in _MINOR]
        yield "code", max(unsure, default=0) ** 0.5
    if term.tag in ("L", "M", "Ly", "Ca", "Met", "Inv"):
        yield "unknown", float(len(term_hints(term.tag, term.text, graph.lexicon)) == 1)


def _is_coded(part: Term) -> bool:
    """Elsewhere, an organ's codes were never taught and are never read."""
    return any(part.tag in ("L", "S") or "invades" in head.codes for head in part.targets)


def row_signs(row: Fact, lesions: Sequence[Lesion], graph: Graph) -> Signs:
    """The row's evidence is still in the graph's own offsets."""
    terms = [
        term
        for start, end in row.evidence
        for term in graph.terms[graph.terms_before(start) : graph.terms_before(end)]
        if term.tag in HEADS or term.targets
    ]
    heads = [term for term in terms if term.tag in HEADS] or terms
    signs: Signs = defaultdict(float)
    for term in terms:
        if (role := _ROLES.get(term.tag)) and (role != "size" or isinstance(row, Lesion | Node)):
            for name, value in doubts(term, graph):
                signs[f"{role}_{name}"] = max(signs[f"{role}_{name}"], value)
    # One sure mention is enough for the row to be there.
    surest = min((dict(doubts(head, graph)) for head in heads), key=lambda each: sum(each.values()), default={})
    signs |= {f"head_{name}": value for name, value in surest.items()}
    kind = type(row).__name__.lower()
    signs[f"{kind}_rival"] = max((head.hesitation.rival for head in heads), default=0) ** 0.5
    return signs | {f"{kind}_{name}": float(value) for name, value in _of_kind(row, lesions, heads).items()}


def _of_kind(row: Fact, lesions: Sequence[Lesion], heads: list[Term]) -> dict[str, bool]:
    if isinstance(row, Lesion):
        unmeasured = row.long_mm is None
        return {
            "no_side": row.side is None,
            "no_size": unmeasured,
            "no_place": not any(head.said("L") for head in heads),
            "only_old": unmeasured and row.prior_long_mm is not None,
            "vague_beside": unmeasured and any(each is not row and row.side in (None, each.side) for each in lesions),
        }
    return {getattr(row, field): True for field in _NAMED_BY if hasattr(row, field)}
