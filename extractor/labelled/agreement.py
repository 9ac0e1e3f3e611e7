"""How far two labellings of the same texts agree."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from extractor.labelled.document import Document
from extractor.labelled.metrics import Labelling
from extractor.tagging.entities import Entity
from extractor.tagging.formats import split_label

_UNCOUNTED = "\\s\ufeff"
_COUNTED = re.compile(f"[^{_UNCOUNTED}]")
_Tags = frozenset[tuple[str, bool]]  # a character's labels, each with whether an entity begins there
_OUTSIDE: _Tags = frozenset()


class Paired(NamedTuple):
    texts: list[str]
    first: list[list[Entity]]
    second: list[list[Entity]]
    only_first: list[Document]
    only_second: list[Document]


def kappa(texts: Sequence[str], first: Labelling, second: Labelling, label: str | None = None) -> float | None:
    """Cohen's kappa over the BIO tags of characters other than white space, for one label or for all.

    A character in several entities has the set of their tags as its class. None if only one class occurs.
    """
    return kappas(texts, first, second).get(label)


def kappas(texts: Sequence[str], first: Labelling, second: Labelling) -> dict[str | None, float | None]:
    """Kappa for all labels, under None, and for each."""
    pairs: Counter[tuple[_Tags, _Tags]] = Counter()
    for text, *sides in zip(texts, first, second, strict=True):
        one, other = (_character_tags(text, entities) for entities in sides)
        labelled = one.keys() | other.keys()
        pairs.update((frozenset(one.get(at, ())), frozenset(other.get(at, ()))) for at in labelled)
        pairs[_OUTSIDE, _OUTSIDE] += len(_COUNTED.findall(text)) - len(labelled)
    results: dict[str | None, float | None] = {None: _cohen(pairs)}
    for label in {label for pair in pairs for tags in pair for label, _ in tags}:
        own: Counter[tuple[_Tags, _Tags]] = Counter()
        tags = {(label, True), (label, False)}
        for (left, right), count in pairs.items():
            own[left & tags, right & tags] += count
        results[label] = _cohen(own)
    return results


def pair_documents(first: Sequence[Document], second: Sequence[Document]) -> Paired:
    """By text, whatever its spacing and line ends; among equal texts by id, and then by order."""
    partners: dict[int, int] = {}
    keys = [["".join(_COUNTED.findall(document.text)) for document in side] for side in (first, second)]
    for by_id in (True, False):
        waiting: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for index in sorted(set(range(len(second))) - set(partners.values())):
            waiting[keys[1][index], second[index].id * by_id].append(index)
        for index, document in enumerate(first):
            if index not in partners and (queue := waiting[keys[0][index], document.id * by_id]):
                partners[index] = queue.popleft()
    pairs = [(first[one], second[other]) for one, other in sorted(partners.items())]
    taken = set(partners.values())
    return Paired(
        texts=[one.text for one, _ in pairs],
        first=[one.entities for one, _ in pairs],
        second=[list(_respaced(other, one.text)) for one, other in pairs],
        only_first=[document for index, document in enumerate(first) if index not in partners],
        only_second=[document for index, document in enumerate(second) if index not in taken],
    )


def without_kinds(labelling: Labelling) -> list[list[Entity]]:
    return [[entity._replace(label=split_label(entity.label)[0]) for entity in entities] for entities in labelling]


def _respaced(document: Document, text: str) -> Iterator[Entity]:
    """The document's entities in a text that differs from its own only in white space."""
    if document.text == text:
        yield from document.entities
        return
    own, other = ([found.start() for found in _COUNTED.finditer(each)] for each in (document.text, text))
    places = dict(zip(own, other, strict=True))
    for entity in document.entities:
        pieces = [[places[at] for at in range(*span) if at in places] for span in entity.spans]
        if spans := tuple((piece[0], piece[-1] + 1) for piece in pieces if piece):
            yield entity._replace(spans=spans)


def _character_tags(text: str, entities: Iterable[Entity]) -> dict[int, set[tuple[str, bool]]]:
    tags = defaultdict(set)
    for entity in entities:
        places = (found.start() for span in entity.spans for found in _COUNTED.finditer(text, *span))
        for number, at in enumerate(places):
            tags[at].add((entity.label, number == 0))
    return tags


def _cohen(pairs: Counter[tuple[_Tags, _Tags]]) -> float | None:
    first: Counter[_Tags] = Counter()
    second: Counter[_Tags] = Counter()
    for (one, other), count in pairs.items():
        first[one] += count
        second[other] += count
    total = pairs.total()
    agreed = sum(count for (one, other), count in pairs.items() if one == other)
    by_chance = sum(count * second[tags] for tags, count in first.items())
    return (total * agreed - by_chance) / (total**2 - by_chance) if total**2 != by_chance else None
