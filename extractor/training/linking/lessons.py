"""A labelled report as the networks' inputs and the right answers."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractor.facts.linking.features import ROLES, Ids, Inputs, read_inputs, term_hints
from extractor.facts.linking.folder import EXAMS, STATUSES, codes_by_tag
from extractor.facts.terms import HEADS, ORGANS, SITES, THINGS, Term, terms_of
from extractor.labelled.linked import LinkedReport
from extractor.resources import schema
from extractor.tagging.opening import AnyTagger
from extractor.text.lexicon import lexicon

UNKNOWN = -1  # an answer that the labels do not give
TAGS = ["", *schema("labels")["tags"]]
CODES = sorted({code for codes in codes_by_tag().values() for code in codes})
_STRUCTURES = frozenset(schema("codes")["groups"]["structure"])
_IMPLIES = 0.85

Answers = NDArray[np.int8]


class LinkerLesson(NamedTuple):
    inputs: Inputs
    tags: Answers
    statuses: Answers
    codes: Answers
    links: Answers
    same: Answers


class SorterLesson(NamedTuple):
    inputs: Inputs
    roles: Ids
    exams: Answers


class Lessons:
    """Numbers the hints as it meets them."""

    def __init__(self, tokenizer: Tokenizer, hints: Sequence[str] = ()) -> None:
        self._tokenizer = tokenizer
        known = hints or ["", *(f"tag:{tag}" for tag in TAGS[1:]), *(f"role:{role}" for role in ROLES)]
        self.hints = {hint: number for number, hint in enumerate(known)}

    def for_sorter(self, report: LinkedReport, terms: list[Term]) -> SorterLesson:
        roles = np.array([ROLES.index(role) if report.exam else UNKNOWN for role in report.roles])
        return SorterLesson(
            self._inputs(report, terms), roles, np.array([name in report.exam for name in EXAMS], np.int8)
        )

    def for_linker(self, report: LinkedReport, terms: list[Term]) -> LinkerLesson | None:
        """`terms` are the report's own, or a tagger's. Lines that are not the report are left out, as in use."""
        inputs = self.linker_inputs(report, terms)
        truths = _truths([term for term in terms if report.roles[term.sentence] != "X"], report.terms)
        if not truths or not len(inputs.tokens):
            return None
        return LinkerLesson(
            inputs,
            np.array([TAGS.index(each.tag) if each else 0 for each in truths], np.int8),
            np.array([_status(each) for each in truths], np.int8),
            np.stack([_codes(each) for each in truths]),
            *_pairs(truths, bool(report.exam)),
        )

    def reworded(self, lesson: LinkerLesson, report: LinkedReport, other: LinkedReport) -> LinkerLesson:
        """The lesson of a report, for another wording of it."""
        codes = lesson.codes.copy()
        pairs = (pair for pair in zip(report.terms, other.terms, strict=True) if report.roles[pair[0].sentence] != "X")
        for number, (old, new) in enumerate(pairs):
            if new.codes != old.codes:
                codes[number] = _codes(new)
        return lesson._replace(inputs=self.linker_inputs(other, other.terms), codes=codes)

    def linker_inputs(self, report: LinkedReport, terms: list[Term]) -> Inputs:
        inputs = self._inputs(report, terms).with_roles(np.array([self.hints[f"role:{role}"] for role in report.roles]))
        return inputs.of_sentences(np.array(report.roles) != "X") if "X" in report.roles else inputs

    def _inputs(self, report: LinkedReport, terms: list[Term]) -> Inputs:
        def number(hint: str) -> int:
            return self.hints.setdefault(hint, len(self.hints))

        return read_inputs(report.folded, report.sentences, terms, lexicon(report.language), self._tokenizer, number)


def joined(lessons: Sequence[LinkerLesson]) -> LinkerLesson:
    """Unrelated texts as one, which teaches that a denial or a hedge ends with its sentence."""
    inputs, tags, statuses, codes, *pairs = zip(*lessons, strict=True)
    count = sum(map(len, tags))
    links, same = np.full((2, count, count), UNKNOWN, np.int8)
    start = 0
    for own_links, own_same in zip(*pairs, strict=True):
        own = slice(start, start := start + len(own_links))
        links[own, own], same[own, own] = own_links, own_same
    answers = np.concatenate(tags), np.concatenate(statuses), np.concatenate(codes)
    return LinkerLesson(reduce(_followed, inputs), *answers, links, same)


def _followed(first: Inputs, second: Inputs) -> Inputs:
    tokens, sentences = len(first.tokens), len(first.sentence_hints)
    moved = second._replace(
        token_terms=np.where(second.token_terms > 0, second.token_terms + len(first.term_hints), 0),
        token_sentences=second.token_sentences + sentences,
        sentence_edges=second.sentence_edges + tokens,
        term_edges=second.term_edges + tokens,
        term_sentences=second.term_sentences + sentences,
        term_clauses=second.term_clauses + first.term_clauses[-1],
    )
    return Inputs._make(np.concatenate([first[field], moved[field]]) for field in range(len(first)))


def tagged_terms(reports: Sequence[LinkedReport], tagger: AnyTagger) -> list[list[Term]]:
    tagged = iter(tagger.tag([report.folded[each.start : each.end] for report in reports for each in report.sentences]))
    return [terms_of(each.folded, each.sentences, [next(tagged).entities for _ in each.sentences]) for each in reports]


def _truths(terms: list[Term], labelled: list[Term]) -> list[Term | None]:
    """The labelled term that each overlaps most."""
    ends = [each.end for each in labelled]
    truths = []
    for term in terms:
        near = labelled[(first := bisect_right(ends, term.start)) : first + 4]
        shared = {each: min(each.end, term.end) - max(each.start, term.start) for each in near if each.start < term.end}
        truths.append(
            max(shared, key=lambda each: (each.tag == term.tag, each.tag in HEADS, shared[each]), default=None)
        )
    return truths


def _status(term: Term | None) -> int:
    return STATUSES.index(term.status) if term and (term.tag in HEADS or term.targets) else UNKNOWN


def _coded(term: Term) -> frozenset[str]:
    """The codes that the labelling guide has a labeller give or withhold."""
    own = codes_by_tag().get(term.tag, frozenset())
    if term.tag in HEADS:
        return own if term.holds or term.codes or (term.tag == "Ca" and term.status == "past") else frozenset()
    if not (term.targets or term.tag == "Gone"):
        return frozenset()
    own -= set(SITES) - _STRUCTURES if term.tag in ORGANS else set()
    return own if term.tag == "L" or any("invades" in each.codes for each in term.targets) else own - _STRUCTURES


def _codes(term: Term | None) -> Answers:
    answers = np.full(len(CODES), UNKNOWN, np.int8)
    for code in _coded(term) if term else ():
        answers[CODES.index(code)] = term is not None and code in term.codes
    # Nobody labels an organ's own name, but a head that is in one organ tells it.
    organs = {code for each in term.targets for code in each.codes & {*SITES, "lung", "node"}} if term else set()
    for code in SITES if term and term.tag in ORGANS and organs else ():
        answers[CODES.index(code)] = code in organs if len(organs) == 1 or code not in organs else UNKNOWN
    return answers


def _pairs(truths: list[Term | None], is_report: bool) -> tuple[Answers, Answers]:
    places: dict[Term | None, list[int]] = defaultdict(list)
    for number, term in enumerate(truths):
        places[term].append(number)
    thing = {term: next(iter(term.same), term) for term in truths if term}
    things = np.array([id(thing[term]) if term else 0 for term in truths])
    silent = np.array([bool(term and term.tag in HEADS and not term.holds) for term in truths])
    links = np.zeros((len(truths), len(truths)), np.int8)
    links[:, silent] = UNKNOWN
    for number, term in enumerate(truths):
        if term and silent[number] and not term.targets:
            links[number] = UNKNOWN
        for target in term.targets if term else ():  # another mention of the target is no wrong answer
            links[number, things == id(next(iter(target.same), target))] = UNKNOWN
        for target in term.targets if term else ():
            links[number, places[target]] = 1
    named = np.array(
        [bool(term and term.tag in THINGS and term.holds and (term.parts or term.same)) for term in truths]
    )
    asked = np.tril(np.outer(named, named), -1) & is_report
    return links, np.where(asked, things[:, None] == things, UNKNOWN).astype(np.int8)


def implied_codes(reports: Sequence[LinkedReport]) -> dict[str, list[str]]:
    asked: Counter[tuple[str, str]] = Counter()
    given: Counter[tuple[str, str]] = Counter()
    for report in reports:
        for term in report.terms:
            answers = [(code, answer) for code, answer in zip(CODES, _codes(term), strict=True) if answer != UNKNOWN]
            for hint in term_hints(term.tag, term.text, lexicon(report.language))[1:]:
                asked.update((hint, code) for code, _ in answers)
                given.update((hint, code) for code, answer in answers if answer)
    implied = defaultdict(list)
    for (hint, code), count in sorted(given.items()):
        if count > 2 and count >= _IMPLIES * asked[hint, code]:
            implied[hint].append(code)
    return dict(implied)
