"""HL7 v2 messages from a file, a message at a time, each as its segments.

The library `hl7` is not used: it knows one line end and one encoding, and holds a whole file in memory.
"""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import BinaryIO, NamedTuple

from extractor.errors import InputError
from extractor.source.decoding import decoded, detected
from extractor.source.formats.messages import codes

Segment = list[str]  # a field's number is its index

_DELIMITERS = r"[!-/:-@\[-`{-~]"
_HEADER = rf"(?:MSH|FHS|BHS)(?P<bar>{_DELIMITERS})(?:(?!(?P=bar)){_DELIMITERS}){{3,5}}(?P=bar)"
_OPENING = re.compile(rf"(?:^|[\r\n])[\s\x1c]*{_HEADER}")
# Also inside a line, since cat joins a file that has no last line end to the next, and keeps its byte order mark.
_NEXT_HEADER = re.compile(rf"(?:\ufeff|ï»¿)?(?P<header>\x0b?{_HEADER})")
_RESULT = re.compile(rf"^OB[RX]{_DELIMITERS}", re.MULTILINE)
_FRAME_START, _FRAME_END = "\x0b", "\x1c"
_TEXT_FIELD = {"OBX": 5, "NTE": 3}
_STRAY = "?"  # names a line that has fields and no name
_HEAD_BYTES = 4096
_CUT = "bad_row: the message is cut short"
_GARBLED = "bad_text: the message is not in the character set that its MSH-18 declares; give --encoding"


class Message(NamedTuple):
    segments: list[Segment]  # the first is MSH
    delimiters: str  # of fields, components, repeats, escapes and subcomponents
    encoding: str | None  # as declared
    fault: str | None


def is_hl7(stream: BinaryIO, *, after_a_title: bool) -> bool:
    head = stream.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")  # so in any encoding
    stream.seek(0)
    return bool((_OPENING.search if after_a_title else _OPENING.match)(head))


def read_messages(stream: BinaryIO, name: str, encoding: str | None) -> Iterator[Message]:
    """Each message declares its own character set, so they are told apart as bytes, which Latin-1 stands in for."""
    is_wide = stream.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    stream.seek(0)
    is_decoded = is_wide or encoding is not None
    usual = cache(lambda: _usual_encoding(stream, name))
    text = decoded(stream, name, encoding) if is_decoded else io.TextIOWrapper(stream, "latin-1")
    text.reconfigure(newline=None)
    for written in _written_messages(text):
        is_open = written.startswith(_FRAME_START) and _FRAME_END not in written
        written = written.partition(_FRAME_END)[0].lstrip(_FRAME_START)
        if not (written.startswith("MSH") and _OPENING.match(written)):
            if _RESULT.search(written):  # the file begins in the middle of a message
                yield Message([["MSH"]], "", None, _CUT)
            continue
        declared, fault = _declared(written), _CUT if is_open else None
        if not (is_decoded or written.isascii()):
            try:
                written = _decoded(written.encode("latin-1"), declared, usual)
            except (UnicodeError, InputError):
                fault = _GARBLED
        segments = _segments(written)
        if any(segment[0] == _STRAY for segment in segments):
            fault = "bad_row: a line of the message has fields, and is no segment; it may have been wrapped"
        if not written.endswith("\n") and _ends_in_a_text(segments):
            fault = _CUT
        if any(segment[0] == "DSC" for segment in segments):
            fault = "bad_row: the report goes on in another message; have the sender keep it in one"
        yield Message(segments, _delimiters(segments[0]), declared, fault)


def _written_messages(lines: io.TextIOWrapper) -> Iterator[str]:
    held: list[str] = []
    for line in lines:
        done = 0
        for found in _NEXT_HEADER.finditer(line) if "MSH" in line or "HS" in line[:8] else ():
            yield "".join([*held, line[done : found.start()]])
            held, done = [], found.start("header")
        held.append(line[done:])
    yield "".join(held)


def _declared(written: str) -> str | None:
    header = written.partition("\n")[0].split(written[3])
    name = header[17].partition(header[1][1])[0].strip().upper() if len(header) > 17 else ""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(codes("hl7", "character_sets").get(name, name)).name
        return None if codec == "ascii" or codec.startswith("utf-16") else codec
    return None


def _decoded(raw: bytes, declared: str | None, usual: Callable[[], str]) -> str:
    with suppress(UnicodeError):
        return raw.decode()  # an editor or an engine that converts a message leaves its MSH-18 as it was
    return raw.decode(declared or usual())


def _usual_encoding(stream: BinaryIO, name: str) -> str:
    position = stream.tell()
    try:
        return detected(stream, name)
    finally:
        stream.seek(position)


def _segments(written: str) -> list[Segment]:
    bar = written[3]
    header, *lines = written.rstrip("\n\x1a").split("\n")
    segments = [["MSH", bar, *header.split(bar)[1:]]]
    more: list[str] = []  # of the last field so far
    for line in lines:
        first, *rest = line.split(bar)
        name, last = first.strip(), segments[-1]
        is_in_text = len(last) - 1 == _TEXT_FIELD.get(last[0])
        is_segment = rest and len(name) == 3 and (not is_in_text or name[0] == "Z" or name in _known_segments())
        if is_segment and name == "ADD":
            more.append(rest.pop(0))
        elif not is_segment and is_in_text:
            more.append("\n" + first)
        elif not is_segment:
            if len(rest) < 2:
                continue  # a blank line, or a log's remark between messages
            name, is_segment = _STRAY, True
        if rest:
            last[-1] += "".join(more)
            more = []
            if is_segment and name != "ADD":
                last[-1] = last[-1].rstrip("\n")
                segments.append([name, *rest])
            else:
                last += rest
    segments[-1][-1] += "".join(more)
    return segments


@cache
def _known_segments() -> frozenset[str]:
    return frozenset(codes("hl7", "segments", "known"))


def _ends_in_a_text(segments: list[Segment]) -> bool:
    """Before that line's status, though the sender writes statuses."""
    status_at = {"OBR": 25, "OBX": 11}
    writes_statuses = any(len(each) > status_at[each[0]] for each in segments if each[0] in status_at)
    return writes_statuses and segments[-1][0] == "OBX" and len(segments[-1]) - 1 <= _TEXT_FIELD["OBX"]


def _delimiters(header: Segment) -> str:
    given = header[1] + header[2]
    return given + "|^~\\&#"[len(given) :]
