"""Accents that are stored apart from their letters (NFD), as some systems save them."""

import re

from extractor.text.edits import Edit, Rewritten

_MARKS = re.compile("[\u0300-\u036f]+")


class Unaccented(Rewritten):
    """A text without such marks. A mark goes with the letter before it."""

    def __init__(self, original: str) -> None:
        super().__init__(original)
        self.apply(
            Edit(found.start() - 1, found.end(), original[found.start() - 1]) for found in _MARKS.finditer(original, 1)
        )
