"""Widen a corpus by swapping entities, chaining and cropping clauses, and adding a typist's slips."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from extractor.labelled.examples import Example
from extractor.tagging.columns import INNER_LABELS
from extractor.tagging.entities import Entity, Span

_JOINERS = (",", ", ", " ", ";", ". ", "", ":")
_CLAUSE_END = re.compile(r"[,;:](?!\d) ?")
_WORD = re.compile(r"[a-z]+|[^\x00-\x7f]")


class Augmenter:
    def __init__(self, examples: Sequence[Example], seed: int, glossary: Sequence[Example] = ()) -> None:
        """The glossary's phrases are swapped into the examples, and are no examples themselves."""
        self.random = random.Random(seed)
        self._by_language = defaultdict(list)
        phrases: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        inner: dict[tuple[str, str], list[Entity]] = {}
        for example in examples:
            self._by_language[example.language].append(example)
        for example in [*examples, *glossary]:
            for (start, end), members in _slots(example):
                phrase = example.text[start:end]
                phrases[example.language, phrase][members[0].label] += 1
                inner[phrase, members[0].label] = [member.shifted(-start) for member in members]
        # A phrase whose label hangs on its context would teach the wrong thing anywhere else.
        self._swappable = set()
        pools: dict[tuple[str, str], list[tuple[Example, float]]] = defaultdict(list)
        for (language, phrase), labels in phrases.items():
            label, count = labels.most_common(1)[0]
            if count >= 0.9 * labels.total() and len(phrase.encode()) > 3:
                self._swappable.add(phrase)
                pools[language, label].append((Example(phrase, inner[phrase, label]), count**0.4))
        self._pools = {
            key: ([phrase for phrase, _ in pool], list(accumulate(weight for _, weight in pool)))
            for key, pool in pools.items()
        }
        self._words = {
            language: sorted({word for example in group for word in _WORD.findall(example.text)})
            for language, group in self._by_language.items()
        }

    def vary(self, example: Example) -> Example:
        """Another sentence whose labels are as sure as this one's."""
        draw = self.random.random
        if draw() < 0.75:
            example = self._swap(example, self.random.choice((0.15, 0.3, 0.6)))
        if draw() < 0.15:
            example = self._crop(example)
        if draw() < 0.2:
            example = self._chain(example)
        if draw() < 0.3 and example.text.endswith((".", "。", ";")):
            example = _replace(
                example, (len(example.text) - 1, len(example.text)), Example((draw() < 0.5 and ";") or "", [])
            )
        return self._slip(example) if draw() < 0.25 else example

    def rewrite(self, example: Example) -> str:
        """New text for a teacher to label: one sentence's start, another's end, and a few words changed."""
        example, other = self.vary(example), self.vary(self.random.choice(self._by_language[example.language]))
        text = example.text
        if example.entities and other.entities and self.random.random() < 0.5:
            cut = self.random.choice(example.entities)
            alike = [entity for entity in other.entities if entity.label == cut.label] or other.entities
            text = text[: cut.spans[0][0]] + other.text[self.random.choice(alike).spans[0][0] :]
        words = self._words[example.language]
        return _WORD.sub(lambda word: self.random.choice(words) if self.random.random() < 0.05 else word[0], text)

    def _swap(self, example: Example, rate: float) -> Example:
        for (start, end), members in reversed(list(_slots(example))):
            pool = self._pools.get((example.language, members[0].label))
            if pool and example.text[start:end] in self._swappable and self.random.random() < rate:
                example = _replace(example, (start, end), self.random.choices(pool[0], cum_weights=pool[1])[0])
        return example

    def _crop(self, example: Example) -> Example:
        cuts = [found.end() for found in _CLAUSE_END.finditer(example.text) if _is_free(example, found.span())]
        if not (cuts := [cut for cut in cuts if cut < len(example.text)]):
            return example
        cut = self.random.choice(cuts)
        return _replace(example, self.random.choice([(0, cut), (cut, len(example.text))]), Example("", []))

    def _chain(self, example: Example) -> Example:
        other = self._swap(self.random.choice(self._by_language[example.language]), 0.2)
        end = max([len(example.text.rstrip(".。;,")), *(entity.spans[-1][1] for entity in example.entities)])
        joiner = self.random.choice(_JOINERS)
        if other.text[0].isascii() and not joiner.endswith(" "):
            joiner += " "
        tail = Example(joiner + other.text, [entity.shifted(len(joiner)) for entity in other.entities])
        return _replace(example, (end, len(example.text)), tail)

    def _slip(self, example: Example) -> Example:
        """Double, drop or replace one letter, keeping every label."""
        text = example.text
        at = self.random.randrange(len(text)) if text else 0
        if not text[at : at + 1].isalpha() or any(
            end - start < 3 and start <= at < end for e in example.entities for start, end in e.spans
        ):
            return example
        typed = self.random.choice([text[at] * 2, "", self.random.choice(self._words[example.language])[0]])
        moved = len(typed) - 1
        entities = [
            Entity(
                entity.label,
                tuple((start + moved * (start > at), end + moved * (end > at)) for start, end in entity.spans),
            )
            for entity in example.entities
        ]
        return example._replace(text=text[:at] + typed + text[at + 1 :], entities=entities)


def _slots(example: Example) -> Iterator[tuple[Span, list[Entity]]]:
    """Each outermost, unbroken entity's span, with that entity and those inside it."""
    groups: list[tuple[list[int], list[Entity]]] = []
    for entity in sorted(
        example.entities, key=lambda e: (e.spans[0][0], -e.spans[-1][1], len(e.spans), e.label in INNER_LABELS)
    ):
        start, end = entity.spans[0][0], entity.spans[-1][1]
        if groups and start < groups[-1][0][1]:
            groups[-1][0][1] = max(groups[-1][0][1], end)
            groups[-1][1].append(entity)
        else:
            groups.append(([start, end], [entity]))
    return (((start, end), members) for (start, end), members in groups if members[0].spans == ((start, end),))


def _is_free(example: Example, span: Span) -> bool:
    return not any(entity.spans[0][0] < span[1] and span[0] < entity.spans[-1][1] for entity in example.entities)


def _replace(example: Example, span: Span, piece: Example) -> Example:
    start, end = span
    before = [entity for entity in example.entities if entity.spans[-1][1] <= start]
    after = [e.shifted(len(piece.text) - (end - start)) for e in example.entities if e.spans[0][0] >= end]
    entities = before + [entity.shifted(start) for entity in piece.entities] + after
    return Example(example.text[:start] + piece.text + example.text[end:], entities, example.language)
