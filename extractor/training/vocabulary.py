"""The trade's words and stock phrases as single tokens. The network's time goes by the token, and BERT spells out every
Chinese character and most medical words."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tokenizers import AddedToken, Regex, Tokenizer, pre_tokenizers

from extractor.labelled.examples import Example
from extractor.tagging.tokens import plain, tokenise

_SPACED = re.compile(r"[a-z]+(?: [a-z]+){0,2}")
_UNSPACED = re.compile(r"[\u3400-\u9fff]{2,4}")
_ROUNDS = 5
_MOST_SPLIT = 0.004  # of a word's uses, the share in which an entity may begin or end inside it


def common_words(tokenizer: Tokenizer, examples: Sequence[Example], least_uses: int) -> list[str]:
    """Found as byte-pair encoding finds them, by joining common neighbours, but never across an entity's edge."""
    texts = [plain(example.text) for example in examples]
    edges = [{edge for entity in example.entities for span in entity.spans for edge in span} for example in examples]
    uses = Counter(word for text in texts for word in re.findall("[a-z]+", text))
    words = {word for word, count in uses.items() if count >= least_uses and tokenizer.token_to_id(word) is None}
    for rounds_left in reversed(range(_ROUNDS)):
        words = _never_split(words, texts, edges)
        tokens = tokenise(with_words(tokenizer, sorted(words)), texts)
        used: Counter[str] = Counter()
        pairs: Counter[str] = Counter()
        for text, (_, offsets) in zip(texts, tokens, strict=True):
            used.update(text[start:end] for start, end in offsets)
            pairs.update(text[start:end] for (start, _), (_, end) in pairwise(offsets) if _is_word(text, start, end))
        words = {word for word in words if used[word] >= least_uses}
        if rounds_left:  # the commonest first, so that chance neighbours do not break up words
            words |= {pair for pair, count in pairs.items() if count >= least_uses * (rounds_left + 1)}
    return sorted(words)


def with_words(tokenizer: Tokenizer, words: Sequence[str]) -> Tokenizer:
    """A copy, which numbers the words from the end of its vocabulary."""
    wider = Tokenizer.from_str(tokenizer.to_str())
    # Text comes folded, so one pattern does the work of BERT's five passes over it.
    wider.normalizer = None
    wider.pre_tokenizer = pre_tokenizers.Split(Regex(r"[a-z]+|[0-9]+|\S"), "removed", invert=True)
    wider.add_tokens([AddedToken(word, single_word=word.isascii(), normalized=False) for word in words])
    return wider


def without_words(tokenizer: Tokenizer) -> Tokenizer:
    spec = json.loads(tokenizer.to_str())
    spec["added_tokens"] = [token for token in spec["added_tokens"] if token["special"]]
    return Tokenizer.from_str(json.dumps(spec))


def _is_word(text: str, start: int, end: int) -> bool:
    if _SPACED.fullmatch(text, start, end):
        return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
    return bool(_UNSPACED.fullmatch(text, start, end))


def _never_split(words: set[str], texts: Sequence[str], edges: Sequence[set[int]]) -> set[str]:
    uses: Counter[str] = Counter()
    split: Counter[str] = Counter()
    for text, own_edges in zip(texts, edges, strict=True):
        for start, end in _stretches(text):
            if (word := text[start:end]) in words:
                uses[word] += 1
                split[word] += not own_edges.isdisjoint(range(start + 1, end))
    return {word for word in words if split[word] <= _MOST_SPLIT * uses[word]}


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """Every stretch of up to four whole words or Chinese characters."""
    units = [unit.span() for unit in re.finditer(r"[a-z]+|[\u3400-\u9fff]", text)]
    return ((start, end) for at, (start, _) in enumerate(units) for _, end in units[at : at + 4])
