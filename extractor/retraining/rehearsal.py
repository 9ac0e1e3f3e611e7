"""The shipped linker reading one report again and again, with some of its answers dictated.

The labels go in as scores, before the usual decoding. So they give just the graph that a linker would give once it
had learnt them.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from extractor.facts.linking import folder
from extractor.facts.linking.features import Inputs
from extractor.facts.linking.linker import Graph, Linker
from extractor.facts.terms import Term, terms_of
from extractor.resources import SHIPPED_LINKER
from extractor.runtime.pipeline import Reading
from extractor.text.lexicon import Lexicon

Output = Literal["tags", "statuses", "codes", "links", "same"]
OUTPUTS: tuple[Output, ...] = get_args(Output)  # in the network's order
CHOICES = ("tags", "statuses")  # a term has one of each; the other outputs are yes or no for each column
_CERTAIN = 12.0


class Label(NamedTuple):
    output: Output
    term: int  # its index in the window
    column: int  # of a tag, a status, a code or another term
    holds: bool = True


class Window(NamedTuple):
    """What the linker reads in one go: the whole of any but a very long report."""

    inputs: Inputs
    terms: list[Term]
    scores: dict[Output, NDArray[np.float32]]  # its own, whatever is dictated

    def surprise(self, label: Label) -> float:
        """How far the linker is from giving this answer, as log odds."""
        scores = self.scores[label.output][label.term]
        own = float(scores[label.column])
        return float(scores.max()) - own if label.output in CHOICES else max(0.0, -own if label.holds else own)


Dictation = Sequence[tuple[int, Label]]  # each label with its window's number


class Rehearsal(Linker):
    def __init__(self) -> None:
        super().__init__(SHIPPED_LINKER)
        self.settings = folder.Settings.load(SHIPPED_LINKER)
        self._reading: Reading | None = None
        self._kept: list[tuple[Inputs, list[NDArray[np.float32]]]] = []  # each network's runs on that reading
        self._runs = 0
        self._dictation: Dictation = ()
        self._read: list[Window] = []

    def rehearse(self, reading: Reading, lexicon: Lexicon, dictation: Dictation = ()) -> tuple[Graph, list[Window]]:
        """`reading` is of the cleaned text."""
        if reading is not self._reading:
            self._reading, self._kept = reading, []
        self._runs, self._dictation, self._read = 0, dictation, []
        terms = terms_of(reading.folded, reading.sentences, (each.entities for each in reading.tagged))
        return self.read(reading.folded, reading.sentences, terms, lexicon), self._read

    def _run(self, session: Any, names: Sequence[str], inputs: Inputs) -> list[NDArray[np.float32]]:
        if self._runs == len(self._kept):
            self._kept.append((inputs, super()._run(session, names, inputs)))
        self._runs += 1
        return self._kept[self._runs - 1][1]

    def _decide(self, terms: list[Term], *scores: NDArray[np.float32]) -> None:
        window = Window(self._kept[self._runs - 1][0], terms, dict(zip(OUTPUTS, scores, strict=True)))
        super()._decide(terms, *_dictated(window, labels_of(self._dictation, len(self._read))))
        self._read.append(window)


def labels_of(dictation: Dictation, window: int) -> list[Label]:
    """A later label replaces an earlier one that answers the same question."""
    own = (label for number, label in dictation if number == window)
    return list(
        {(each.output, each.term, None if each.output in CHOICES else each.column): each for each in own}.values()
    )


def _dictated(window: Window, labels: Sequence[Label]) -> Iterator[NDArray[np.float32]]:
    for output, own in window.scores.items():
        scores = own.copy()
        for _, term, column, holds in (each for each in labels if each.output == output):
            rival = scores[term].max() if output in CHOICES else 0
            scores[term, column] = rival + _CERTAIN if holds else -_CERTAIN
        yield scores
