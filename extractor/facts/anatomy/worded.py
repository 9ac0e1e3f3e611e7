"""Where a thing is that has no links: the linker places only what this exam shows."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from extractor.facts.terms import Term
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_LOBES = schema("anatomy")["lobes"]
_MEANINGS = {lobe: name.split() for name, lobe in _LOBES.items()}
_MEANINGS |= {"middle_lobe": ["right", "middle"], "lingula": ["left", "upper"], "apex": ["upper"]}


class Where(NamedTuple):
    side: Any = None
    lobe: Any = None


def worded_place(terms: Iterable[Term], lexicon: Lexicon) -> Where:
    """The side and the lobe that these terms' own words name, if they name just one."""
    codes = {
        word for term in terms for code, _ in lexicon.scan("place", term.text) for word in _MEANINGS.get(code, [code])
    }
    sides, levels = codes & {"left", "right", "bilateral"}, codes & {"upper", "middle", "lower"}
    side = "bilateral" if len(sides) > 1 else next(iter(sides), None)
    return Where(side, _LOBES.get(f"{side} {levels.pop()}") if len(levels) == 1 else None)
