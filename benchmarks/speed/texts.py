"""Any number of reports that are as long and as repetitive as real ones.

A report is one of the project's whole reports, filled up with the corpus's normal and incidental statements. A
sentence is made new by swapping its phrases for others of the same label, until new ones make up the wanted share.
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from extractor.labelled.markup import unmark
from extractor.resources import CORPUS, REGRESSION_SET
from extractor.tagging.tokens import plain
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon
from extractor.text.sentences import split_sentences

CHARACTERS = {"zh": 447, "en": 1800, "es": 1800}
DISTINCT_SHARE = 0.71
_REPORTS = (Path(__file__).parents[1] / "reports", REGRESSION_SET)
_SWAPPED_TAGS = {"L", "A", "F", "Deg", "Ok", "Op", "Sh", "D", "En", "Pl", "Br", "V", "VB", "Rel", "Prob", "Ben"}
_TUMOUR_TAGS = {"M", "Ly", "Ca", "Met", "Inv", "Cat", "Obs", "Tx", "Hist", "Adv", "S", "Old"}
_TRIES = 4


def reports(language: str, count: int) -> Iterator[dict[str, str]]:
    """The same reports every time; a smaller count gives the first of a larger one's."""
    writer = _Writer(language)
    for number in range(count):
        yield {
            "report_id": f"{language}-{number}",
            "text": writer.report(),
            "patient_id": f"{language}-p{number // 300 * 100 + number % 100}",  # three exams each
            "exam_date": str(date(2017, 1, 1) + timedelta(days=number * 37 % 3650)),
        }


def distinct_share(texts: Iterable[str], language: str) -> float:
    """Of the sentences' characters, the share that is left when each sentence counts once, whatever its digits."""
    distinct, total = set(), 0
    for text in texts:
        folded = fold(text)
        for sentence in split_sentences(text, folded, lexicon(language)):
            distinct.add(_key(folded[sentence.start : sentence.end]))
            total += sentence.end - sentence.start
    return sum(map(len, distinct)) / total


def _key(folded: str) -> str:
    return re.sub("1[1.,]*1", "1", plain(folded))


class _Writer:
    def __init__(self, language: str) -> None:
        self._language = language
        self._random = random.Random(0)
        self._gap = " " if lexicon(language).spaces else ""
        lines = [line for file in sorted((CORPUS / language).glob("*.txt")) for line in _lines(file)]
        self._fillers = []
        self._pools: dict[str, list[str]] = defaultdict(list)  # a phrase is as likely as it is common
        for marked in (unmark(line) for line in lines if not line.startswith("#")):
            tags = {mark.tag for mark in marked.marks}
            if tags and not tags & (_TUMOUR_TAGS - {"M", "Ly"} if "No" in tags else _TUMOUR_TAGS):
                self._fillers.append(self._gap + marked.text.rstrip(".。;；") + ("." if self._gap else "。"))
            for mark in marked.marks:
                if mark.tag in _SWAPPED_TAGS and len(mark.spans) == 1:
                    self._pools[mark.tag].append(marked.text[slice(*mark.spans[0])])
        self._tag_of = {phrase: tag for tag, pool in self._pools.items() for phrase in pool if len(phrase.encode()) > 3}
        phrases = "|".join(map(re.escape, sorted(self._tag_of, key=lambda phrase: (-len(phrase), phrase))))
        self._phrase = re.compile(rf"\b({phrases})\b" if self._gap else f"({phrases})")
        self._templates = [
            json.loads(line)["text"] for folder in _REPORTS for line in _lines(folder / f"{language}.jsonl")
        ]
        self._parts = cache(self._parts_of)
        self._seen: set[int] = set()
        self._distinct = self._in_sentences = self._owed = 0

    def report(self) -> str:
        self._owed += CHARACTERS[self._language]
        sentences = [self._write(*part) for part in self._parts(self._random.choice(self._templates))]
        at = len(sentences) // 2 or 1
        self._owed -= sum(map(len, sentences))
        while self._owed > 0:
            filler = "".join(self._write(*part) for part in self._parts(self._random.choice(self._fillers)))
            sentences.insert(at, filler)
            self._owed -= len(filler)
        return "".join(sentences)

    def _parts_of(self, text: str) -> list[tuple[str, list[str], str]]:
        """Each sentence as what precedes it, its pieces (every second one a phrase), and what follows it."""
        sentences = split_sentences(text, fold(text), lexicon(self._language))
        ends = [0, *(sentence.end for sentence in sentences)]
        tails = [""] * (len(sentences) - 1) + [text[ends[-1] :]]
        return [
            (text[end : each.start], self._phrase.split(text[each.start : each.end]), tail)
            for end, each, tail in zip(ends, sentences, tails, strict=False)
        ]

    def _write(self, before: str, pieces: list[str], after: str) -> str:
        pieces = list(pieces)
        tries = _TRIES if len(pieces) > 1 and self._distinct < DISTINCT_SHARE * self._in_sentences else 0
        while hash(key := _key(fold(sentence := "".join(pieces)))) in self._seen and tries:
            at = self._random.randrange(1, len(pieces), 2)
            pieces[at] = self._random.choice(self._pools.get(self._tag_of.get(pieces[at], ""), [pieces[at]]))
            tries -= 1
        self._in_sentences += len(sentence)
        self._distinct += len(key) * (hash(key) not in self._seen)
        self._seen.add(hash(key))
        return before + sentence + after


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
