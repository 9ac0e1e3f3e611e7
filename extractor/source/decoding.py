"""Bytes to text, with line ends left as they are, because evidence offsets count them."""

import codecs
import io
import math
from typing import BinaryIO

from charset_normalizer import from_bytes

from extractor.errors import InputError

_LIKELY_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_SAMPLE_BYTES = 1 << 20
_BYTES_INSIDE_CHARACTERS = bytes(range(0x30, 0x100))  # in UTF-8 or GB18030


def detected(stream: BinaryIO, name: str) -> str:
    """The stream's encoding."""
    # Any threshold takes some reports, short or dense with digits and signs, for noise.
    matches = from_bytes(
        _sample(stream), cp_isolation=_LIKELY_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Bytes are hardly ever valid UTF-8 by chance, yet English with one × or ≥ can score better as Windows-1252.
    match = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
    if match is None:
        raise InputError(f"{name} is not text in a usual encoding. Save it as UTF-8, or give --encoding.")
    return match.encoding


def decoded(stream: BinaryIO, name: str, encoding: str | None) -> io.TextIOWrapper:
    encoding = encoding or detected(stream, name)
    try:
        codec = codecs.lookup(encoding).name
        return io.TextIOWrapper(stream, "utf-8-sig" if codec in ("utf-8", "ascii") else codec, newline="")
    except LookupError:
        raise InputError(f"There is no encoding named {encoding!r}. Try utf-8, gb18030 or cp1252.") from None


def _sample(stream: BinaryIO) -> bytes:
    """The head of the stream, ending between two characters."""
    stream.seek(0)
    sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = sample.rstrip(_BYTES_INSIDE_CHARACTERS) or sample + stream.readline()
    stream.seek(0)
    return sample
