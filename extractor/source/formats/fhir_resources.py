"""The FHIR resources of a file, and finding the one that a reference names. Nothing is ever fetched."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

from extractor.errors import InputError
from extractor.source.formats.json_values import Cursor, holds_lines, line_items

Resource = dict[str, Any]

_HEAD = 1 << 20
# What a report may refer to, and the elements that are read of it.
_REFERRED_TO = {
    "Patient": ("identifier", "birthDate", "gender", "deceasedDateTime"),
    "Observation": ("code", "status", "valueString", "component"),
    "Binary": ("contentType", "data"),
    "ServiceRequest": ("identifier",),
    "ImagingStudy": ("identifier",),
}
_TYPE_AND_ID = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?]+)(?:/_history/[^/]+)?$")


class Entry(NamedTuple):
    document: int  # the line, or the number of the outermost value. A Bundle's entries share it.
    resource: Resource | None  # None where it is no resource
    full_url: str = ""


def is_fhir(stream: TextIO, name: str) -> bool:
    """A row of a table that was made from resources may keep `resourceType`, but has a plain text."""
    first = None
    if '"resourceType"' in stream.read(_HEAD):
        with suppress(InputError):
            first = next((entry.resource for entry in entries(stream, name) if entry.resource), None)
    stream.seek(0)
    return first is not None and "report_id" not in first and not isinstance(first.get("text"), str)


def entries(stream: TextIO, name: str) -> Iterator[Entry]:
    """From the top. A Bundle follows its entries."""
    stream.seek(0)
    if holds_lines(stream):
        for number, item in line_items(stream):
            yield from _within(item, number)
        return
    cursor, number, in_array = Cursor(stream, name), 0, False
    while in_array or not cursor.is_at_end():
        if cursor.passes("]" if in_array else "["):
            in_array = not in_array
            continue
        number += 1
        if not cursor.passes("{"):
            yield from _within(cursor.value(), number)
            continue
        outer = {}
        while not cursor.passes("}"):
            key = cursor.value()
            cursor.passes(":")
            if key == "entry" and cursor.passes("["):
                yield from _of_bundle(cursor.items(), number)
            else:
                outer[str(key)] = cursor.value()
        yield from _within(outer, number)


def _within(item: object, document: int, full_url: str = "") -> Iterator[Entry]:
    if not isinstance(item, dict) or not isinstance(item.get("resourceType"), str):
        yield Entry(document, None)
        return
    yield from _of_bundle(listed(item, "entry"), document)
    yield Entry(document, item, full_url)


def _of_bundle(items: Iterable[object], document: int) -> Iterator[Entry]:
    for item in items:
        if isinstance(item, dict) and "resource" in item:
            yield from _within(item["resource"], document, text_at(item, "fullUrl"))


def listed(element: Resource, *path: str) -> list[Resource]:
    """The objects at a path, whether each step is a list or one object. Senders mix the two up."""
    found = [element]
    for key in path:
        values = [each[key] for each in found if key in each]
        found = [each for value in values for each in (value if isinstance(value, list) else [value])]
        found = [each for each in found if isinstance(each, dict)]
    return found


def text_at(element: Resource, *path: str) -> str:
    """The first text or number at a path, or else ""."""
    values = (each.get(path[-1]) for each in listed(element, *path[:-1]))
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), "")


def relative(reference: str) -> str:
    """`Patient/1`, however much of a URL is around it."""
    return found[1] if (found := _TYPE_AND_ID.search(reference)) else reference


class Resources:
    """An index on disk, in a file that has no name, since an export's patients may not fit in memory."""

    def __init__(self, given: Iterable[Entry], elsewhere: "Resources | None" = None) -> None:
        """They are not read until a reference is looked up."""
        self._given, self._elsewhere = given, elsewhere
        self._index: sqlite3.Connection | None = None

    def read(self) -> sqlite3.Connection:
        if self._index is None:
            self._index = sqlite3.connect("", check_same_thread=False)
            self._index.execute("CREATE TABLE resources (key, document, content, PRIMARY KEY (key, document))")
            self._index.executemany("INSERT OR REPLACE INTO resources VALUES (?, ?, ?)", self._rows())
        return self._index

    def find(self, reference: str, document: int | None = None) -> Resource | None:
        """Its own Bundle comes first, since two Bundles may each have their own Patient/1."""
        key = relative(reference)
        query = "SELECT content FROM resources WHERE key = ? AND document = ?"
        for scope in (document or 0, 0):
            if row := self.read().execute(query, (ascii(key), scope)).fetchone():
                return dict(json.loads(row[0]))
        return self._elsewhere.find(key) if self._elsewhere else None

    def close(self) -> None:
        if self._index:
            self._index.close()

    def _rows(self) -> Iterator[tuple[str, int, str]]:
        for document, resource, full_url in self._given:
            if resource and (kept := _REFERRED_TO.get(resource["resourceType"])):
                content = json.dumps({key: resource[key] for key in kept if key in resource})
                keys = {f"{resource['resourceType']}/{text_at(resource, 'id')}", relative(full_url)} - {""}
                yield from ((ascii(key), scope, content) for key in keys for scope in {document, 0})
