"""What the line sorter and the linker are given, alike in training and in use."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractor.facts.anatomy.numbers import numbered_stations, segments_named
from extractor.facts.sizes import read_size
from extractor.facts.terms import MEASURES, Term
from extractor.resources import schema
from extractor.tagging.tokens import plain
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import Sentence

ROLES = ("F", "I", "D", "T", "H", "A", "X")  # as in docs/labelling-reports.md
TERM_HINTS, SENTENCE_HINTS = 8, 6
_SIZE_BANDS = (6, 10, 20, 31, 60)  # mm
_EXAM_CODES = ("ct", "chest", "other_exam", "other_part", "other_method", "screening")
_COMMA = re.compile(r",(?!\d)")
_OPENING = 6  # sentences in which a report says what exam it is

Ids = NDArray[np.int64]


class Inputs(NamedTuple):
    """Of one report, or of some of its sentences."""

    tokens: Ids
    token_terms: Ids  # 0, or one more than the index of the token's term
    token_sentences: Ids
    sentence_hints: Ids
    sentence_edges: Ids  # first and last token
    term_hints: Ids  # the tag comes first
    term_edges: Ids
    term_sentences: Ids
    term_clauses: Ids  # how many commas stand before it
    millimetres: NDArray[np.float32]  # of a term that is a size; else 0

    def of_sentences(self, kept: NDArray[np.bool_]) -> "Inputs":
        tokens, terms = kept[self.token_sentences], kept[self.term_sentences]
        token_at, sentence_at = tokens.cumsum() - 1, kept.cumsum() - 1
        term_at = np.concatenate([[0], terms.cumsum() * terms])
        return Inputs(
            self.tokens[tokens], term_at[self.token_terms[tokens]], sentence_at[self.token_sentences[tokens]],
            self.sentence_hints[kept], token_at[self.sentence_edges[kept]].clip(0), self.term_hints[terms],
            token_at[self.term_edges[terms]].clip(0), sentence_at[self.term_sentences[terms]], self.term_clauses[terms],
            self.millimetres[terms],
        )  # fmt: skip

    def with_roles(self, role_hints: Ids) -> "Inputs":
        """The linker is told each sentence's role, and nothing else that the sorter had."""
        return self._replace(sentence_hints=role_hints[:, None])


@lru_cache(60_000)
def term_hints(tag: str, text: str, lexicon: Lexicon) -> tuple[str, ...]:
    """What the lexicon and the numbers suggest. The linker weighs them against the words around."""
    hints = [f"tag:{tag}"]
    if tag in MEASURES:
        size = read_size(text, lexicon)
        hints += [f"mm:{bisect_right(_SIZE_BANDS, each)}" for each in size.millimetres(None)[:1]]
        return (*hints, f"axes:{min(len(size.numbers), 3)}")
    for table in schema("codes")["tables"].get(tag, ()):
        codes = (code for code, _ in lexicon.scan(table, text)) if table == "place" else lexicon.codes(table, text)
        hints += [f"{table}:{code}" for code in codes]
    if tag == "L":  # the network sees every digit as the same
        hints += [f"station:{min(number, 10)}" for number, _ in numbered_stations(text, lexicon)]
        hints += [f"segment:{name}" for name, numbered in segments_named(text, lexicon) if numbered]
    hints += [f"usual:{code}" for code in lexicon.codes("usual", text)[:2]]
    return tuple(dict.fromkeys(hints))[:TERM_HINTS]


def read_inputs(
    folded: str, sentences: Sequence[Sentence], terms: Sequence[Term], lexicon: Lexicon, tokenizer: Tokenizer,
    hint_id: Callable[[str], int],
) -> Inputs:  # fmt: skip
    """A heading or an item's number goes with the sentence after it."""
    encoded = tokenizer.encode(plain(folded[: sentences[-1].end]), add_special_tokens=False)
    offsets = encoded.offsets or [(0, 1)]
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    last = len(offsets) - 1
    token_sentences = np.searchsorted([each.end for each in sentences[:-1]], starts, "right")
    numbers = np.arange(len(sentences))
    edges = np.stack(
        [np.searchsorted(token_sentences, numbers), np.searchsorted(token_sentences, numbers, "right") - 1]
    )
    term_edges = [(min(bisect_right(ends, each.start), last), bisect_left(starts, each.end) - 1) for each in terms]
    token_terms = np.zeros(len(offsets), np.int64)
    for number, (first, final) in enumerate(term_edges, 1):
        token_terms[first : final + 1] = number
    sizes = (read_size(each.text, lexicon).millimetres(None) if each.tag in MEASURES else [] for each in terms)
    return Inputs(
        np.array(encoded.ids or [0], np.int64),
        token_terms,
        token_sentences,
        _table(_sentence_hints(folded, sentences, lexicon), SENTENCE_HINTS, hint_id),
        edges.T.clip(0, last),
        _table((term_hints(each.tag, each.text, lexicon) for each in terms), TERM_HINTS, hint_id),
        np.array(term_edges, np.int64).reshape(-1, 2).clip(0),
        np.array([each.sentence for each in terms], np.int64),
        np.searchsorted([comma.start() for comma in _COMMA.finditer(folded)], [each.start for each in terms]),
        np.array([each[0] if each else 0 for each in sizes], np.float32),
    )


def _sentence_hints(folded: str, sentences: Sequence[Sentence], lexicon: Lexicon) -> Iterable[Sequence[str]]:
    read = 0
    for number, sentence in enumerate(sentences):
        hints = [f"heading:{sentence.section}"]
        hints += ["heading:opens"] * (not number or sentence.section != sentences[number - 1].section)
        if number < _OPENING:
            hints += _exam_hints(folded[read : sentence.end].strip(), lexicon)
        read = sentence.end
        yield hints[:SENTENCE_HINTS]


@lru_cache(10_000)
def _exam_hints(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    return tuple(f"exam:{code}" for code in _EXAM_CODES if lexicon.pattern("exam", code).search(text))


def _table(rows: Iterable[Sequence[str]], width: int, hint_id: Callable[[str], int]) -> Ids:
    return np.array([[*map(hint_id, row), *[0] * (width - len(row))] for row in rows], np.int64).reshape(-1, width)
