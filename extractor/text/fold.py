"""Fold case, width, accents and dirt, one character to one, so that offsets into the result hold in the original."""

import re
import unicodedata

from extractor.resources import schema

_NOISE: re.Pattern[str] = re.compile(schema("characters")["noise"])
_LINE_BREAKS = "\n\r\x0b\x0c\x04\x7f\x85\u2028\u2029"


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _LINE_BREAKS:
            folded = "\n"
        elif category[0] in "CZ" or character == "\ufffd":
            folded = " "
        else:
            bare = "".join(c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)).lower()
            # A circled or raised digit is no digit of a size.
            folded = bare if len(bare) == 1 and category != "No" else character
        self[code] = folded
        return folded


_SAME_AS = schema("characters")["same_as"]
_FOLDING = _Folding({ord(a): b for a, b in zip(_SAME_AS["from"], _SAME_AS["to"], strict=True)} | {ord("\t"): "\t"})


def fold(text: str) -> str:
    folded = text.replace("\r\n", " \n").translate(_FOLDING)
    return _NOISE.sub(lambda noise: "\n".rjust(len(noise[0])), folded)
