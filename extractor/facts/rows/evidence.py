"""The words that a row rests on."""

from collections.abc import Iterable

from extractor.facts.linking.linker import Graph
from extractor.facts.terms import HEADS, VERDICTS, Term
from extractor.records.rows import Span, merged_spans

_BRIDGED = 40  # characters of other words between two of a row's terms
_CUES = ("Prob", "Poss")


def described(head: Term) -> list[Term]:
    """A head and its own parts. Other heads that are linked to it have words of their own."""
    return [head, *(part for part in head.parts if part.tag not in HEADS)]


def with_verdicts(head: Term) -> list[Term]:
    return [*described(head), *head.said(*VERDICTS)]


def evidence(graph: Graph, terms: Iterable[Term]) -> list[Span]:
    """The terms and their hedges, with the words between them unless those speak of something else."""
    terms = set(terms)
    cues = [each for term in terms if term.status != "present" for each in graph.beside(term, 2) if each.tag in _CUES]
    own = set(map(graph.index, [*terms, *cues]))
    spans: list[Span] = []
    last = None
    for number in sorted(own):
        term = graph.terms[number]
        joins = (
            last is not None and graph.terms[last].sentence == term.sentence and term.start - spans[-1][1] <= _BRIDGED
        )
        joins = joins and not any(each.tag in HEADS for each in graph.terms[(last or 0) + 1 : number])
        spans.append((spans[-1][0] if joins else term.start, term.end))
        last = number
    return merged_spans(spans)
