"""Reports and sentences whose markup has roles, codes and links (docs/labelling-reports.md)."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from extractor.errors import InputError
from extractor.facts.terms import HEADS, Status, Term
from extractor.labelled.markup import Mark, marked_texts, unmark
from extractor.text.cleaning import Cleaned
from extractor.text.lexicon import lexicon
from extractor.text.sentences import Sentence, split_sentences

_STATUS_OF_ROLE: dict[str, Status] = {"H": "past", "A": "unasserted", "T": "unasserted", "X": "unasserted"}


class LinkedReport(NamedTuple):
    folded: str
    language: str
    sentences: list[Sentence]
    roles: list[str]
    terms: list[Term]
    exam: frozenset[str]  # the words of its === line; none for a lone sentence


def read_linked(file: Path) -> Iterator[LinkedReport]:
    """The file's folder is named for its language. A lone sentence counts only if it has links or a status."""
    for number, exam, markup in marked_texts(file.read_text(encoding="utf-8")):
        try:
            report = linked_report(markup, file.parent.name, exam)
        except ValueError as error:
            raise InputError(f"{file}, from line {number}, has broken markup: {error}") from None
        if report.sentences and (exam or any(term.targets or term.status != "present" for term in report.terms)):
            yield report


def linked_report(markup: str, language: str, exam: str = "chest") -> LinkedReport:
    text, marks, role_marks = unmark(markup)
    cleaned = Cleaned(text)
    sentences = split_sentences(cleaned.text, cleaned.folded, lexicon(language))
    role_starts = [cleaned.from_original((at, at))[0] for at, _ in role_marks]
    names = ["F", *(role for _, role in role_marks)]
    roles = [names[bisect_right(role_starts, (each.start + each.end) // 2)] for each in sentences]
    starts = [each.start for each in sentences]
    pairs: list[tuple[Term, Mark]] = []
    for mark in marks:
        start, end = cleaned.from_original((mark.spans[0][0], mark.spans[-1][1]))
        number = bisect_right(starts, end - 1) - 1
        if number >= 0 and start < sentences[number].end and not (pairs and start < pairs[-1][0].end):
            implied = _STATUS_OF_ROLE.get(names[bisect_right(role_starts, start)], "present")
            words = cleaned.folded[start:end]
            pairs.append((Term(mark.tag, start, end, words, number, 1.0, mark.codes, mark.status or implied), mark))
    _link(pairs)
    return LinkedReport(
        cleaned.folded, language, sentences, roles, [term for term, _ in pairs], frozenset(exam.split())
    )


def _link(pairs: list[tuple[Term, Mark]]) -> None:
    named: dict[str, list[Term]] = defaultdict(list)
    for term, mark in pairs:
        if mark.name and term.tag in HEADS:
            term.same = dict.fromkeys(named[mark.name], 1.0)
            named[mark.name].append(term)
    for term, mark in pairs:
        for name in mark.targets:
            if target := _nearest(term, [each for each in named[name] if each is not term]):
                term.targets.append(target)
                target.parts.append(term)


def _nearest(term: Term, mentions: list[Term]) -> Term | None:
    """In its own sentence, or else the last before it."""

    def distance(mention: Term) -> tuple[bool, bool, int]:
        return mention.sentence != term.sentence, mention.sentence > term.sentence, abs(mention.start - term.start)

    return min(mentions, key=distance, default=None)
