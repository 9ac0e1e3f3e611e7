"""Small whole numbers for ids, which come out the same in every export."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count


class Numbering:
    """A number is a hash of its row's names. Where an earlier row has it, the row takes its next hash."""

    def __init__(self, given: sqlite3.Connection, largest: int) -> None:
        self._given, self._largest = given, largest

    def new(self, kind: str, *names: object) -> int:
        for number, mark in self._choices(kind, names):
            if self._given.execute("INSERT OR IGNORE INTO given VALUES (?, ?, ?)", (kind, number, mark)).rowcount:
                break
        return number

    def find(self, kind: str, *names: object) -> int | None:
        """The number that `new` gave, if it gave one."""
        for number, mark in self._choices(kind, names):
            held = self._given.execute(
                "SELECT mark FROM given WHERE kind = ? AND number = ?", (kind, number)
            ).fetchone()
            if held is None or held[0] == mark:
                break
        return number if held else None

    def _choices(self, kind: str, names: tuple[object, ...]) -> Iterator[tuple[int, bytes]]:
        named = json.dumps([kind, *map(str, names)])
        for turn in count():
            digest = hashlib.sha256(f"{named}{turn}".encode()).digest()
            yield 1 + int.from_bytes(digest[:8]) % self._largest, digest[8:16]


@contextmanager
def numbering(largest: int) -> Iterator[Numbering]:
    """The numbers given so far wait in a temporary file, so that memory does not grow with them."""
    with closing(sqlite3.connect("")) as given:
        given.execute("CREATE TABLE given (kind, number, mark, PRIMARY KEY (kind, number)) WITHOUT ROWID")
        yield Numbering(given, largest)
