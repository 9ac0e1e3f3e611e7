"""What HL7 v2 and FHIR have in common: a report in labelled parts, attachments, and coded statuses."""

import base64
import io
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from extractor.errors import InputError
from extractor.resources import schema
from extractor.source.decoding import detected
from extractor.source.headings import heading
from extractor.source.markup import plain_text
from extractor.source.procedures import is_chest_ct
from extractor.source.rows import Options, Row
from extractor.source.wording import describes_an_exam, sections

NO_RESULT = "no_result: it tells of an order, and has no report yet"
NOT_INCLUDED = "text_elsewhere: the report only points to its text, which is not in the input; nothing is fetched"
LABORATORY = "not_chest_ct: it is a laboratory or pathology result"
_PDF = "pdf_only: the report is only a PDF; have the sender include its text"
_NOT_TEXT = "bad_attachment: the report is only an attachment that is not text, HTML or RTF"
_DAMAGED = "bad_attachment: the attachment is not Base64, or not in the character set that it declares"
_FORMS = ("plain", "html", "rtf", "text")  # the best first


class Part(NamedTuple):
    section: str | None  # one of `sections` in the schema
    label: str  # the sender's own name for it
    text: str


class Attachment(NamedTuple):
    media_type: str
    data: str | None  # None where there is only a pointer to it
    charset: str | None = None
    is_base64: bool = True
    title: str = ""
    language: str = ""


def codes(*path: str) -> Any:
    found = schema("messages")
    for key in path:
        found = found[key]
    return found


@cache
def _meanings(*path: str) -> dict[str, str]:
    return {code: meaning for meaning, listed in codes(*path).items() for code in listed}


def section_of(given: Iterable[str]) -> str | None:
    return next(filter(None, (_meanings("sections").get(code.lower()) for code in given)), None)


def status_of(word: str, standard: Literal["hl7", "fhir"], options: Options) -> str:
    """A word that neither the site nor the standard defines stays as it is."""
    word = word.strip().lower()
    return options.statuses.get(word) or _meanings(standard, "statuses").get(word, word)


def is_laboratory(services: Collection[str]) -> bool:
    return any(service.lower() in codes("services", "laboratory") for service in services)


def whole_text(parts: Sequence[Part]) -> str:
    """Each run of parts under its heading, so that a history or an addendum is known for one."""
    runs = [(kind, "\n".join(part.text for part in run)) for kind, run in groupby(parts, key=lambda part: part[:2])]
    runs = [(kind, text) for kind, text in runs if text.strip()]
    runs.sort(key=lambda run: run[0][0] == "addendum")  # or what follows it without a heading would be part of it
    if len(runs) == 1:
        return runs[0][1]
    whole = "".join(text for _, text in runs)
    return "\n\n".join(_headed(section, label, text, whole) for (section, label), text in runs)


def _headed(section: Any, label: str, text: str, whole: str) -> str:
    if section in (None, "text"):
        is_wanted = section is None and label and not text.lstrip().lower().startswith(label.lower().rstrip(":"))
        return f"{label.rstrip(':')}:\n{text}" if is_wanted else text
    has_heading = section != "addendum" and not sections(text)[0].strip()
    return text if has_heading else f"{heading(section, whole)}\n{text}"


def attached_text(forms: Iterable[Attachment]) -> tuple[str, str | None]:
    """Of one report in several formats, the plainest; or else why none can be read.

    Different texts in one format and language are its parts, such as a narrative and an addendum.
    """
    faults: list[str | None] = []
    for _, alike in groupby(sorted(forms, key=_rank), key=lambda form: (_rank(form), form.language)):
        parts: list[Part] = []
        for form in alike:
            text, fault = _read(form)
            faults.append(fault)
            if not any(text.strip() in part.text for part in parts):
                parts = [*(part for part in parts if part.text.strip() not in text), Part(None, form.title, text)]
        if text := whole_text(parts):
            return text, None
    return "", next(filter(None, faults), None)


def _rank(form: Attachment) -> int:
    media_type = form.media_type.lower() or "plain"
    return next((rank for rank, word in enumerate(_FORMS) if word in media_type), len(_FORMS))


def _read(form: Attachment) -> tuple[str, str | None]:
    if "pdf" in form.media_type.lower():
        return "", _PDF
    if form.data is None:
        return "", NOT_INCLUDED
    try:
        content = _from_base64(form.data) if form.is_base64 else form.data.encode()
        if content.startswith(b"%PDF"):
            return "", _PDF
        if _rank(form) == len(_FORMS):
            return "", _NOT_TEXT
        text = content.decode(form.charset or detected(io.BytesIO(content), "it")).removeprefix("\ufeff")
    except (ValueError, LookupError, InputError):
        return "", _DAMAGED
    return plain_text(text, ["html", "rtf"] if "html" in form.media_type.lower() else ["rtf"]), None


def _from_base64(data: str) -> bytes:
    """It may be wrapped, lack its padding, or be in pieces that each have their own."""
    pieces = "".join(data.split()).split("=")
    return b"".join(base64.b64decode(piece + "=" * (-len(piece) % 4), validate=True) for piece in pieces)


def message_row(place: str, cells: dict[str, object], lack: str | None, *, of_laboratory: bool) -> Row:
    """`lack` is why an attachment could not be read. It counts where the text says no more than "See attached"."""
    text, fault = str(cells["text"]), None
    if cells.get("report_status") == "no_result":
        cells["report_status"], fault = "preliminary", None if describes_an_exam(text) else NO_RESULT
    if of_laboratory and not is_chest_ct(str(cells.get("procedure") or "")):
        fault = fault or LABORATORY
    elif lack and cells.get("report_status") != "cancelled" and not describes_an_exam(text):
        fault = fault or lack
    return Row(place, cells, fault)
