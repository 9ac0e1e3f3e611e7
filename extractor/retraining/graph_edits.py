"""The small changes to a report's graph that might explain a registrar's rows, each as the labels that make it."""

from collections.abc import Collection, Iterator, Sequence

from extractor.facts.linking.features import term_hints
from extractor.facts.linking.folder import STATUSES, Settings, codes_by_tag
from extractor.facts.terms import HEADS, MEASURES, PLACES, SITES, THINGS, VERDICTS, Term
from extractor.resources import schema
from extractor.retraining.rehearsal import Label, Window
from extractor.text.lexicon import Lexicon

Edit = list[Label]

_GROUPS = [frozenset(group) for group in schema("codes")["groups"].values()]
_OTHER_SIZE = {"S": "Old", "Old": "S", "Me": "S"}
_LINKED = frozenset({*PLACES, *VERDICTS, *MEASURES, "D", "Sh", "Big"})
# A head with one of these tags and its code makes a row.
_ROW_HEADS = (
    ("M", "lung"), ("M", "pleura"), ("Ly", "big"), ("Ef", "pleura"), ("Ef", "pericardium"), ("PA", "atel"),
    ("PA", "pneu"), ("Obs", "bronchus"), ("Ret", "pleura"), ("F", "emphysema"), ("Inv", "invades"), ("Ca", "lung"),
    *(("Met", site) for site in ("lung", *SITES)),
)  # fmt: skip


class GraphEdits:
    def __init__(self, window: Window, settings: Settings, lexicon: Lexicon) -> None:
        self._terms, self._settings, self._lexicon = window.terms, settings, lexicon
        self._numbers = {term: number for number, term in enumerate(window.terms)}

    def near(self, disputed: Sequence[Sequence[Term]], unread: Collection[Term]) -> Iterator[Edit]:
        """`disputed` has the terms behind each row that differs, and `unread` those behind rows that are missing."""
        sentences = {term.sentence for row in disputed for term in row}
        near = [
            term
            for term in self._terms
            if term.tag and any(each.sentence in sentences for each in [term, *term.targets])
        ]
        heads = [term for term in near if term.tag in HEADS and term.holds]
        for term in near:
            if term.tag in HEADS or term.targets:
                yield from ([self._status(term, status)] for status in STATUSES if status != term.status)
                yield from self._recodings(term)
            if term.tag in _OTHER_SIZE:
                yield [self._tag(term, _OTHER_SIZE[term.tag])]
            if term.tag in HEADS and term in unread:
                for tag, code in _ROW_HEADS:
                    yield [self._tag(term, tag), self._status(term, "present"), self._code(term, code, True)]
        for head in heads:
            yield from self._relinkings(head)
            yield from self._mergings(head)
        for row in disputed:
            yield from self._of_all_mentions(row)

    def _of_all_mentions(self, row: Sequence[Term]) -> Iterator[Edit]:
        """What both the findings and the impression tell changes only if every mention does."""
        by_tag = [[term for term in row if term.tag == tag] for tag in sorted({term.tag for term in row} - {""})]
        heads = [term for term in row if term.tag in HEADS]
        for terms in (each for each in [heads, *by_tag] if len(each) > 1):
            yield from ([self._status(term, status) for term in terms] for status in STATUSES)
            shared = frozenset.intersection(*(term.codes - self._settled(term) for term in terms))
            yield from ([self._code(term, code, False) for term in terms] for code in sorted(shared))

    def _recodings(self, term: Term) -> Iterator[Edit]:
        for code in sorted(codes_by_tag().get(term.tag, frozenset()) - self._settled(term)):
            if code in self._settings.codes:
                yield [own := self._code(term, code, code not in term.codes)]
                rivals = {each for group in _GROUPS if code in group for each in group & term.codes}
                if own.holds and rivals:
                    yield [own, *(self._code(term, each, False) for each in sorted(rivals))]

    def _settled(self, term: Term) -> set[str]:
        """A registrar may know that the report's "right" is a slip, but the word must not come to mean left."""
        if term.tag in HEADS:
            return set()
        hints = term_hints(term.tag, term.text, self._lexicon)[1:]
        said = term.codes & {code for hint in hints for code in self._settings.implied.get(hint, ())}
        return {code for group in _GROUPS if group & said for code in group}

    def _relinkings(self, head: Term) -> Iterator[Edit]:
        yield from ([self._link(part, head, False)] for part in head.parts)
        for term in self._terms:
            is_near = abs(term.sentence - head.sentence) <= 1 or term.tag in VERDICTS
            if term.tag in _LINKED and is_near and term is not head and term not in head.parts:
                tag = "S" if term.tag == "Me" else term.tag  # a bare measurement serves a head only as its size
                yield (shared := [self._link(term, head, True)] + [self._tag(term, tag)] * (tag != term.tag))
                taken = [self._link(term, other, False) for other in term.targets]
                ousted = [self._link(part, head, False) for part in head.parts if part.tag == tag]
                yield from ([*shared, *rest] for rest in (taken, ousted, taken + ousted) if rest)

    def _mergings(self, head: Term) -> Iterator[Edit]:
        for other in self._terms if head.tag in THINGS else ():
            if other is not head and other.holds and THINGS.get(other.tag) == THINGS[head.tag]:
                earlier, later = sorted((self._numbers[head], self._numbers[other]))
                yield [Label("same", later, earlier, head.chance_of_being(other) < 0.5)]

    def _tag(self, term: Term, tag: str) -> Label:
        return Label("tags", self._numbers[term], self._settings.tags.index(tag))

    def _status(self, term: Term, status: str) -> Label:
        return Label("statuses", self._numbers[term], STATUSES.index(status))

    def _code(self, term: Term, code: str, holds: bool) -> Label:
        return Label("codes", self._numbers[term], self._settings.codes.index(code), holds)

    def _link(self, term: Term, head: Term, holds: bool) -> Label:
        return Label("links", self._numbers[term], self._numbers[head], holds)
