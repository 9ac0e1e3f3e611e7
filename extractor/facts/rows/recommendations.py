"""The radiologist's own advice on the lungs. The graph tells which sentences advise, and the lexicon what."""

from collections.abc import Iterator
from typing import Any

from extractor.facts.anatomy.worded import Where, worded_place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.intervals import Interval, read_interval
from extractor.facts.rows.passages import Passage, Places
from extractor.facts.terms import HEADS
from extractor.records.course import Recommendation
from extractor.records.rows import Span

_REACH = 6  # passages in which the subject of a piece of advice is looked for
_BESIDE = ("Ly", "Ef")  # in the chest, and not in the lung


def recommendation_rows(graph: Graph, places: Places) -> list[Recommendation]:
    """One for each step, place and interval. An addendum's take the place of the report's."""
    found: dict[bool, dict[tuple[Any, Where, Interval], list[Span]]] = {True: {}, False: {}}
    is_addendum, cued = False, {term.sentence for term in graph.terms if term.tag == "Adv"}
    for number, role in enumerate(graph.roles):
        is_addendum |= role == "D" or graph.sentences[number].section == "addendum"
        sentence = Passage.of_sentence(graph, number)
        if role == "A" or (role in "FID" and (number in cued or _advises(sentence))):
            parts = sentence.split()
            before = Passage.of_sentence(graph, number - 1).split() if graph.sentences[number].continues else []
            for at, action, interval in _steps(parts, is_advice=role == "A"):
                where = _subject([*before, *parts[: at + 1]][-_REACH:], action, places)
                is_bare = where == Where() and not sentence.has("advising", "in_lung")
                if where and not (is_bare and _follows_another_organ(graph, number, action, places)):
                    found[is_addendum].setdefault((action, where, interval), []).append(parts[at].span)
    return [
        Recommendation(action=action, **where._asdict(), **interval._asdict(), evidence=list(dict.fromkeys(spans)))
        for (action, where, interval), spans in (found[True] or found[False]).items()
    ]


def _advises(passage: Passage) -> bool:
    return passage.has("advising", "cue") or passage.has("advised", "none")


def _steps(parts: list[Passage], *, is_advice: bool) -> Iterator[tuple[int, str, Interval]]:
    """Each with its part of the sentence, from the first cue up to any condition: "biopsy if it grows" asks none."""
    for at, part in enumerate(parts):
        lexicon = part.graph.lexicon
        is_advice = is_advice or _advises(part) or any(term.tag == "Adv" for term in part.terms)
        for clause in part.split(lexicon.pattern("advising", "clause")):
            if clause.has("advising", "condition"):
                return
            codes = dict.fromkeys(code for code, _ in lexicon.scan("advised", clause.text) if code != "past")
            # That the other nodules need no follow-up says nothing of the one that matters.
            if not is_advice or clause.has("advising", "remainder" if "none" in codes else "refusal"):
                continue
            # A bare "follow-up" is by CT, unless it is by something else.
            actions = ["ct"] if list(codes) == ["again"] else [code for code in codes if code not in ("again", "other")]
            for action in actions:
                is_timed = action == "ct" or (action != "none" and "ct" not in actions)
                # "CT at 3 and 12 months" runs on over the clause's end.
                rest = part.graph.folded[clause.start : part.end if action == "ct" else clause.end]
                yield at, action, read_interval(rest, lexicon) if is_timed else Interval()


def _follows_another_organ(graph: Graph, number: int, action: str, places: Places) -> bool:
    """As in "Thyroid nodule. Biopsy is advised." A CT after a list is for the lungs, whatever comes last."""
    if number == 0 or action in ("ct", "pet_ct"):
        return False
    before = Passage.of_sentence(graph, number - 1)
    heads = [term for term in before.terms if term.tag in HEADS and term.holds]
    is_explained = any(term.tag in ("Ben", "Met", "F", *_BESIDE) for term in heads)
    return bool(heads) and (action == "none" or not is_explained) and _subject([before], "ct", places) is None


def _subject(passages: list[Passage], action: str, places: Places) -> Where | None:
    """The nearest thing named in or before the last of these. None if it is outside the lungs."""
    for passage in reversed(passages):
        terms = passage.terms
        lesions = {where for term in terms for where in places.get(term, ())}
        named = [term for term in terms if term.tag == "L" and not any(each.tag in _BESIDE for each in term.targets)]
        where = next(iter(lesions)) if len(lesions) == 1 else worded_place(named, passage.graph.lexicon)
        if lesions or where.lobe or passage.has("advising", "in_lung"):
            return where
        is_sampled = action == "biopsy" and passage is passages[-1] and any(term.tag in _BESIDE for term in terms)
        if is_sampled or passage.has("advising", "elsewhere"):
            return None
    return Where()
