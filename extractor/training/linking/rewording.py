"""The same report in other words: terms are swapped for others that play the same part, so every link holds."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from extractor.facts.terms import MEASURES, ORGANS, SITES, Term
from extractor.labelled.glossary import Wording
from extractor.labelled.linked import LinkedReport
from extractor.resources import schema
from extractor.text.edits import Edit, Edited

_KEPT = (*MEASURES, "Cat")  # their values bear on other terms' labels
_CUES = ("No", "Prob", "Poss")  # the glossary has those that come before their subject
_RATES = (0.15, 0.3, 0.5)
_FROM_GLOSSARY, _OF_OTHER_MEANING = 0.45, 0.6
_STATIONS, _STRUCTURES = (frozenset(schema("codes")["groups"][name]) for name in ("station", "structure"))
_LEVELS = frozenset({"upper", "middle", "lower"})


def _parts(report: LinkedReport) -> Iterator[tuple[Term, Hashable, bool]]:
    """Each term that may be swapped, with its part, and whether it closes its sentence as "is not seen" does."""
    for term, following in zip(report.terms, [*report.terms[1:], None], strict=False):
        closes = following is None or following.sentence != term.sentence
        heads = tuple((each.tag, each.codes) for each in term.targets[:1]) if term.tag != "L" else bool(term.targets)
        if term.tag not in _KEPT and not any(map(str.isdigit, term.text)):
            # "Nodes" may stand for "adenopathy" only where other words call them enlarged.
            described = bool(term.said("Big", "Met", "En") if term.tag == "Ly" else term.parts)
            yield term, (report.language, term.tag, term.codes, heads, closes and not term.codes, described), closes


def _family(tag: str, codes: frozenset[str]) -> str | None:
    """Within a family, one meaning may take another's place, and only that term's own codes change."""
    if tag != "L":
        return "structure" if codes & _STRUCTURES else "sign" if codes and tag in ("Sh", "D") else None
    return "station" if codes & _STATIONS else "lobe" if len(codes & _LEVELS) == len(codes & {"R", "L"}) == 1 else None


def _is_free(term: Term, family: str | None) -> bool:
    """Whether its heads keep their codes whatever it means."""
    heads = {"station": ("Ly",), "structure": ("Inv",), "lobe": ("M", "Op", "Ca", "PA"), "sign": ("M",)}
    return bool(family and term.targets) and all(each.tag in heads[family or ""] for each in term.targets)


def _organ(term: Term) -> str | None:
    """None where the labels do not tell which organs could stand here."""
    if term.tag not in ORGANS or term.codes & _STRUCTURES:
        return ""
    if any(each.tag in ("Inv", "Obs", "Ret") for each in term.targets):
        return None
    organs = {code for each in term.targets for code in each.codes & {*SITES, "lung", "node"}}
    return organs.pop() if len(organs) == 1 else None if organs else "other"


class Rewording:
    def __init__(self, reports: Sequence[LinkedReport], glossary: Sequence[Wording] = ()) -> None:
        pools = defaultdict(list)
        for term, part, _ in (each for report in reports for each in _parts(report)):
            pools[part].append(term.text)
        # Half of the draws are even among the wordings, so that rare ones come up.
        self._pools = {part: (texts, sorted(set(texts))) for part, texts in pools.items()}
        self._listed: dict[Hashable, list[Wording]] = defaultdict(list)
        for each in glossary:
            self._listed[each.language, each.tag, each.codes, each.organ].append(each)
            self._listed[each.language, each.tag, _family(each.tag, each.codes)].append(each)

    def reworded(self, report: LinkedReport) -> LinkedReport:
        """Its terms are still linked to the first report's."""
        rate, uses = random.choice(_RATES), Counter((term.tag, term.codes) for term in report.terms)
        swaps = {
            term: self._drawn(report.language, term, part, closes, uses[term.tag, term.codes] == 1)
            for term, part, closes in _parts(report)
            if random.random() < rate
        }
        edited = Edited([Edit(term.start, term.end, text) for term, (text, _) in swaps.items()])
        folded = edited.of(report.folded)
        spans = [edited.after(term.span) for term in report.terms]
        terms = [
            replace(term, start=start, end=end, text=folded[start:end], codes=swaps.get(term, ("", term.codes))[1])
            for term, (start, end) in zip(report.terms, spans, strict=True)
        ]
        edges = [edited.after((each.start, each.end)) for each in report.sentences]
        sentences = [
            each._replace(start=start, end=end) for each, (start, end) in zip(report.sentences, edges, strict=True)
        ]
        return report._replace(folded=folded, sentences=sentences, terms=terms)

    def _drawn(
        self, language: str, term: Term, part: Hashable, closes: bool, is_told_once: bool
    ) -> tuple[str, frozenset[str]]:
        if random.random() < _FROM_GLOSSARY and not (closes and term.tag in _CUES):
            family = _family(term.tag, term.codes)
            is_open = is_told_once and _is_free(term, family) and random.random() < _OF_OTHER_MEANING
            key = (language, term.tag, family) if is_open else (language, term.tag, term.codes, _organ(term))
            if listed := self._listed.get(key):
                wording = random.choice(listed)
                return wording.text, wording.codes
        return random.choice(random.choice(self._pools[part])) if part in self._pools else term.text, term.codes
