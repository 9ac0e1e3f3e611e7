"""JSON a value at a time.

It is streamed with the standard decoder, since one NaN, raw tab or lone surrogate makes ijson give up the file.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

from extractor.errors import InputError

OBJECTS_TO_JUDGE_BY = 20
_DECODER = json.JSONDecoder(strict=False)  # allows a raw tab inside a string
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")  # files joined with cat keep their byte order marks
_OPEN_OBJECT = re.compile(r"\{(?:[^\n]*(?:[\[{]|[^}\n],))?[ \r]*\n")  # one that goes on in the next line
_BLOCK = 1 << 16


class Cursor:
    """A place in a document, so that a long array can be read an item at a time."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._held, self._position, self._lines_before = "", 0, 0

    def is_at_end(self) -> bool:
        while True:
            self._position = next(_BETWEEN_VALUES.finditer(self._held, self._position)).end()
            if self._position < len(self._held) or not self._read_more():
                return self._position == len(self._held)

    def passes(self, sign: str) -> bool:
        """Steps over the bracket or colon, if it is next."""
        is_next = not self.is_at_end() and self._held[self._position] == sign
        self._position += is_next
        return is_next

    def value(self) -> Any:
        is_at_end = self.is_at_end()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._held, self._position)
            except RecursionError:
                raise InputError(f"{self._name} is nested too deeply to hold reports.") from None
            except json.JSONDecodeError as error:
                if self._read_more():
                    continue
                cause = "it ends too soon" if is_at_end else error.msg.removesuffix(" at")
                line = self._lines_before + error.lineno
                raise InputError(f"{self._name} is not valid JSON: {cause} (line {line}).") from None
            if end < len(self._held) or not self._read_more():  # a number may go on in the next block
                self._position = end
                return value

    def items(self) -> Iterator[Any]:
        """The rest of the array whose bracket has been passed."""
        while not self.passes("]"):
            yield self.value()

    def _read_more(self) -> bool:
        # Doubling keeps a long value's time linear.
        if more := self._stream.read(max(_BLOCK, len(self._held) - self._position)):
            self._lines_before += self._held.count("\n", 0, self._position)
            self._held, self._position = self._held[self._position :] + more, 0
        return bool(more)


def holds_lines(stream: TextIO) -> bool:
    opening = stream.read(_BLOCK).lstrip()
    stream.seek(0)
    if opening.startswith("[") or _OPEN_OBJECT.match(opening):
        return False
    lines = filter(str.strip, stream)
    if "\n" not in opening and len(opening) > _BLOCK / 2:  # the first line may be a whole document, of any size
        while (part := stream.readline(_BLOCK)) and not part.endswith("\n"):
            pass
        is_lines = any(isinstance(_parsed(line), dict) for line in islice(lines, OBJECTS_TO_JUDGE_BY))
    else:
        head = list(islice(lines, OBJECTS_TO_JUDGE_BY))
        is_lines = len(head) > 1 and any(isinstance(_parsed(line), dict) for line in head)
    stream.seek(0)
    return is_lines


def line_items(lines: Iterable[str]) -> Iterator[tuple[int, object]]:
    """Each with its line's number. One that is not JSON is None."""
    return ((number, _parsed(line)) for number, line in enumerate(lines, 1) if not line.isspace())


def _parsed(line: str) -> object:
    try:
        return _DECODER.decode(line.strip().strip("\ufeff,"))
    except (ValueError, RecursionError):
        return None
