"""A text as any variant of the network reads it, alike in training and in use."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from extractor.tagging.entities import Span
from extractor.tagging.folder import Design
from extractor.tagging.tokens import Tokens, plain, tokenise
from extractor.text.fold import fold

SPELLING_BUCKETS = 2**15  # 0 is for a marker, and for a feature that training hides
_WORD = re.compile(r"[^\W\d_\u2e80-\uffff]+|\d+|\S")  # a Chinese character is a word
_STEM = 5

Spelling = tuple[int, int, int]  # hashes of a token's word, of its stem, and of its shape
_MARKER: Spelling = (0, 0, 0)


class PreparedText(NamedTuple):
    tokens: Tokens
    spellings: list[Spelling]

    def spelling(self, covered: slice) -> list[Spelling]:
        return [_MARKER, *self.spellings[covered], _MARKER]


def prepare_texts(tokenizer: Tokenizer, design: Design, texts: Sequence[str]) -> list[PreparedText]:
    """A model of sentences is given them folded, and a model of whole texts is given them as written."""
    simple = [plain(fold(text) if design.whole_texts else text) for text in texts]
    pairs = list(zip(texts, simple, strict=True))
    given = [_as_written(*pair) for pair in pairs] if design.keep_case else simple
    prepared_texts = []
    for (text, folded), tokens in zip(pairs, tokenise(tokenizer, given), strict=True):
        # Some tokenizers count the space before a word as part of it.
        offsets = [(start + (end - start > 1 and folded[start] == " "), end) for start, end in tokens.offsets]
        spellings = _spellings(text, folded, offsets) if design.spelling_size else []
        prepared_texts.append(PreparedText(Tokens(tokens.ids, offsets), spellings))
    return prepared_texts


def _as_written(text: str, folded: str) -> str:
    return "".join(written if written.isalnum() else clean for written, clean in zip(text, folded, strict=True))


def _spellings(text: str, folded: str, offsets: Sequence[Span]) -> list[Spelling]:
    """What word pieces hide: the whole word, its capitals and those of the word before, and the token's place in it."""
    words: dict[int, tuple[int, int, str, Span]] = {}
    before = ""
    for found in _WORD.finditer(folded):
        word, written = found[0], text[found.start() : found.end()]
        case = "upper" if written.isupper() else "title" if written.istitle() else "lower" if word.isalpha() else "-"
        shape = f"{before} {case} {min(len(word), _STEM + 1)}"
        words |= dict.fromkeys(range(*found.span()), (_bucket(word), _bucket(f"{word[:_STEM]}-"), shape, found.span()))
        before = case if word.isalpha() else before
    spellings = []
    for start, end in offsets:
        word_hash, stem_hash, shape, (first, last) = words.get(start, (0, 0, "", (start, end)))
        spellings.append((word_hash, stem_hash, _bucket(f"{shape} {start == first} {end == last}")))
    return spellings


def _bucket(feature: str) -> int:
    return 1 + zlib.crc32(feature.encode()) % (SPELLING_BUCKETS - 1)
