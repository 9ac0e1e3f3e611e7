"""Runs the line sorter and the linker over one report's terms."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractor.facts.linking import folder
from extractor.facts.linking.choosing import chosen_links
from extractor.facts.linking.features import ROLES, Inputs, read_inputs, term_hints
from extractor.facts.linking.grounding import ground
from extractor.facts.linking.hesitation import chance, note_hesitation, shares
from extractor.facts.linking.site_network import SiteNetwork
from extractor.facts.terms import HEADS, THINGS, Term
from extractor.resources import schema
from extractor.tagging.backends import onnx_session
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import Sentence

_WINDOW_TERMS, _WINDOW_TOKENS = 400, 3000  # pairs are scored, so a longer report is linked in parts
_LEFT_OUT, _SURELY_LEFT_OUT = 0.7, 0.99  # the chance, from which a line is taken to be no part of the report
_OWN_TAG, _SURE_TAG = 1.0, 1e4  # added to the score of the tagger's own tag, and of a registrar's
_GROUPS = schema("codes")["groups"]
_PLACE_CODES = (set(_GROUPS["side"]), {*_GROUPS["lobe"], *_GROUPS["station"]} - {"lung"})
_HEADED = ("findings", "impression", "addendum")  # in the order of their roles
_HISTORY = ROLES.index("H")
_NEGLIGIBLE = -3.0  # as a score: a chance of 0.05


@dataclass(slots=True)
class Graph:
    """A report as the networks read it."""

    folded: str
    sentences: Sequence[Sentence]
    roles: Sequence[str]  # of each sentence
    terms: Sequence[Term]
    lexicon: Lexicon
    other_exam: float = 0.0  # the chance that it is no chest CT
    screening: float = 0.0
    sureness: Sequence[float] = ()  # the tagger's, of each sentence

    def role(self, term: Term) -> str:
        return self.roles[term.sentence]

    def sentence_text(self, number: int) -> str:
        return self.folded[self.sentences[number].start : self.sentences[number].end]

    def index(self, term: Term) -> int:
        return self.terms_before(term.start)

    def terms_before(self, offset: int) -> int:
        """How many start before it."""
        return bisect_left(self.terms, offset, key=lambda each: each.start)

    def beside(self, term: Term, reach: int) -> list[Term]:
        """It and so many terms on each side, in its sentence."""
        at = self.index(term)
        return [each for each in self.terms[max(0, at - reach) : at + reach + 1] if each.sentence == term.sentence]

    def holding(self, *tags: str) -> list[Term]:
        return [term for term in self.terms if term.tag in tags and term.holds]


class Linker:
    def __init__(self, path: Path) -> None:
        self._settings = settings = folder.Settings.load(path)
        self._tokenizer = Tokenizer.from_file(str(path / folder.TOKENIZER))
        self._words = np.load(path / folder.WORDS)
        self._sorter, self._linker = (onnx_session(path / name, 1) for name in (folder.SORTER, folder.LINKER))
        self._site = SiteNetwork.find(path)
        self._hints = {hint: number for number, hint in enumerate(settings.hints)}
        self._role_hints = np.array([self._hints[f"role:{role}"] for role in ROLES])
        self._history = self._hints["heading:history"]
        sides = {f"place:{code}" for code in ("left", "right", *schema("anatomy")["lobes"].values())}
        self._is_side = np.array([hint in sides for hint in settings.hints])
        self._tags = {tag: number for number, tag in enumerate(settings.tags)}
        own = [folder.codes_by_tag().get(tag, ()) for tag in settings.tags]
        self._allowed = np.array([[code in codes for code in settings.codes] for codes in own])
        self._is_head = np.array([tag in HEADS for tag in settings.tags])

    def read(self, folded: str, sentences: Sequence[Sentence], terms: Sequence[Term], lexicon: Lexicon) -> Graph:
        if not sentences:
            return Graph(folded, sentences, [], [], lexicon, other_exam=1.0)
        inputs = read_inputs(folded, sentences, terms, lexicon, self._tokenizer, lambda hint: self._hints.get(hint, 0))
        roles, exams = self._sort(inputs)
        for number, (before, sentence) in enumerate(pairwise(sentences), 1):
            if sentence.section != before.section and sentence.section in _HEADED and roles[number] < len(_HEADED):
                roles[number] = _HEADED.index(sentence.section)  # a heading is believed of what comes right after it
        kept = roles < len(ROLES) - 1
        numbers = np.array([term.sentence for term in terms], np.intp)
        for number, (window, part) in enumerate(_windows(kept, inputs.with_roles(self._role_hints[roles]))):
            own = [terms[at] for at in np.flatnonzero(window[numbers]).tolist()]
            for term in own:
                term.window = number
            if any(term.tag in HEADS or term.tag == "S" for term in own):
                self._decide(own, *self._run(self._linker, folder.LINKER_INPUTS, part)[:5])
        terms = [term for term in terms if term.tag and kept[term.sentence]]
        for term in terms:
            if term.tag in ("L", "Br", "Pl", "Rel") and term.targets:
                self._fill_place(term, lexicon)
        for term in terms if lexicon.has_site_terms else ():
            self._give_site_codes(term, lexicon)
        ground(terms, folded, lexicon)
        return Graph(folded, sentences, [ROLES[role] for role in roles], terms, lexicon, *chance(exams).tolist())

    def _sort(self, inputs: Inputs) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each sentence's role, and the exam's scores. Either end of a long report may show a chest CT."""
        count = len(inputs.sentence_hints)
        scores, exams = np.zeros((count, len(ROLES)), np.float32), []
        for window, part in _windows(np.ones(count, np.bool_), inputs):
            scores[window], exam = self._run(self._sorter, folder.SORTER_INPUTS, part)
            exams.append(exam)
        chances, hints = shares(scores), inputs.term_hints

        def has(is_such: NDArray[np.bool_]) -> NDArray[np.bool_]:
            return np.bincount(inputs.term_sentences, is_such, count) > 0

        # A footer speaks of nodules, but not of one side: to leave such a line out, the sorter must be surer.
        sided = has(self._is_side[hints].sum(axis=1) > 0)
        kept = chances[:, -1] < np.where(sided, _SURELY_LEFT_OUT, _LEFT_OUT)
        # A finding that is taken for history is lost, while the linker can still tell history among the findings.
        is_announced = has(hints[:, 0] == self._hints["tag:Hist"]) | (inputs.sentence_hints[:, 0] == self._history)
        is_doubted = has(hints[:, 0] == self._hints["tag:S"]) | (sided & (chances[:, _HISTORY] < _SURELY_LEFT_OUT))
        roles = np.where(kept, scores[:, :-1].argmax(axis=1), len(ROLES) - 1)
        roles[(roles == _HISTORY) & is_doubted & ~is_announced] = ROLES.index("F")
        return roles, np.array([min(exams[0][0], exams[-1][0]), exams[0][1]])

    def _run(self, session: Any, names: Sequence[str], inputs: Inputs) -> list[NDArray[np.float32]]:
        given = {name: getattr(inputs, name)[None] for name in names}
        words = self._words
        if session is self._linker and self._site and self._site.reads(inputs.tokens):
            session, words = self._site.session, self._site.words
        given["tokens"] = words[given["tokens"]] * np.float32(self._settings.word_scale)
        if not len(inputs.term_hints):  # the graph cannot take an empty table
            given["term_hints"] = np.zeros((1, 1, inputs.term_hints.shape[1]), np.int64)
        return [scores[0] for scores in session.run(None, given)]

    def _decide(self, terms: list[Term], *scores: NDArray[np.float32]) -> None:
        tag_scores, status_scores, codes, links, same = scores
        statuses = shares(status_scores)
        trust = [_SURE_TAG if term.confidence >= 1 else _OWN_TAG for term in terms]
        tag_scores[np.arange(len(terms)), [self._tags[term.tag] for term in terms]] += trust
        tags = tag_scores.argmax(axis=1)
        for term, tag, status in zip(terms, tags.tolist(), _statuses(statuses), strict=True):
            term.tag, term.status = self._settings.tags[tag], folder.STATUSES[status]
        for row, column, odds in _likely(codes, self._allowed[tags]):
            terms[row].odds[self._settings.codes[column]] = odds
        for term in terms:
            term.codes = frozenset([code for code, odds in term.odds.items() if odds > 0.5])
        heads = self._is_head[tags] & np.array([term.holds for term in terms])
        kinds = np.array([THINGS.get(term.tag, 0) for term in terms]) * heads
        for row, column, odds in _likely(same, np.tril((kinds[:, None] == kinds) & (kinds > 0), -1)):
            terms[row].same[terms[column]] = odds
        chosen = chosen_links(terms, links, heads)
        note_hesitation(terms, shares(tag_scores), statuses, np.where(heads, links, -np.inf), chosen)
        for row, column in np.argwhere(chosen).tolist():
            terms[row].targets.append(terms[column])
            terms[column].parts.append(terms[row])

    def _fill_place(self, place: Term, lexicon: Lexicon) -> None:
        """Where the linker gives no side, or no lobe or station, a word that nearly always means one does."""
        implied = {
            code for hint in term_hints("L", place.text, lexicon) for code in self._settings.implied.get(hint, ())
        }
        for group in _PLACE_CODES[: 2 if place.tag in ("L", "Br") else 1]:
            place.codes |= implied & group if place.codes.isdisjoint(group) else set()

    def _give_site_codes(self, term: Term, lexicon: Lexicon) -> None:
        for table in schema("codes")["tables"].get(term.tag, ())[:1]:
            hints = [f"{table}:{code}" for code in lexicon.site_codes(table, term.text)]
            if codes := {code for hint in hints for code in self._settings.implied.get(hint, ())}:
                groups = [set(group) for group in _GROUPS.values() if codes.intersection(group)]
                term.codes = term.codes.difference(*groups) | codes
                term.odds = dict.fromkeys(term.codes, 1.0)


def _likely(scores: NDArray[np.float32], asked: NDArray[np.bool_]) -> Iterator[tuple[int, int, float]]:
    rows, columns = ((scores > _NEGLIGIBLE) & asked).nonzero()
    return zip(rows.tolist(), columns.tolist(), chance(scores[rows, columns]).tolist(), strict=True)


def _statuses(chances: NDArray[np.float32]) -> list[int]:
    """First whether a thing holds at all, and then how."""
    holds = chances[:, :3].sum(axis=1) > 0.5
    return list(np.where(holds, chances[:, :3].argmax(axis=1), 3 + chances[:, 3:].argmax(axis=1)).tolist())


def _windows(kept: NDArray[np.bool_], inputs: Inputs) -> Iterator[tuple[NDArray[np.bool_], Inputs]]:
    """The kept sentences, in as few equal parts as fit."""
    terms, tokens = (np.bincount(each, minlength=len(kept)) for each in (inputs.term_sentences, inputs.token_sentences))
    before = np.cumsum(np.maximum(terms / _WINDOW_TERMS, tokens / _WINDOW_TOKENS) * kept)
    count = int(before[-1]) + 1
    parts = (before * count / (before[-1] + 1e-6)).astype(np.intp)
    for window in (kept & (parts == number) for number in range(count)):
        if tokens[window].any():
            yield window, inputs if window.all() else inputs.of_sentences(window)
