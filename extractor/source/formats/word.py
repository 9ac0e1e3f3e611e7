"""The text of a Word document."""

import io
import re
from collections.abc import Mapping
from typing import BinaryIO
from xml.etree.ElementTree import Element, fromstring, tostring
from zipfile import ZipFile

import mammoth

from extractor.errors import InputError
from extractor.source.markup import plain_text

_MOST_MEGABYTES = 100  # of XML, which is held in memory
_BLOCK_TAG = re.compile(r"<(/?)(?:p|table|thead|tbody|tr|td|th)\b[^<>]*>")
_UNREAD_MARKS = ("vanish", "strike", "dstrike")  # hidden, and crossed out once or twice


def word_text(stream: BinaryIO, name: str) -> str:
    """As it reads with its tracked changes accepted. It goes by way of HTML, which keeps its line breaks."""
    try:
        archive = ZipFile(stream)
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > _MOST_MEGABYTES << 20:
            raise InputError(f"{name} unpacks to more than {_MOST_MEGABYTES} MB, which is no report.")
        copy = _without_unread({part.filename: archive.read(part) for part in parts})
        html = mammoth.convert_to_html(copy, convert_image=lambda _: [], include_embedded_style_map=False).value
    except InputError:
        raise
    except Exception:  # the errors of zip, XML and mammoth share no base class
        raise InputError(f"{name} is not a Word document, or is damaged. Save it as .docx or .txt.") from None
    # A paragraph is a line, and cells go one below another. Side by side, the lines of two texts would be mixed.
    return plain_text(_BLOCK_TAG.sub(r"<\1div>", html), ["html"])


def _without_unread(parts: Mapping[str, bytes]) -> io.BytesIO:
    """A copy of the document. Of the marks that hide or cross out words, mammoth knows one, and not from a style."""
    listed = fromstring(parts.get("word/styles.xml", "<none/>")).iterfind("{*}style")
    styles = {_attribute(style, "styleId"): style for style in listed}
    with ZipFile(copy := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            if re.fullmatch(r"word/(?:document\d*|footnotes|endnotes)\.xml", name):
                _empty_unread_runs(root := fromstring(content), None, styles)
                content = tostring(root)
            archive.writestr(name, content)
    return copy


def _empty_unread_runs(element: Element, paragraph_style: Element | None, styles: Mapping[str, Element]) -> None:
    if element.tag.endswith("}p"):
        paragraph_style = element.find("{*}pPr/{*}pStyle")
    elif element.tag.endswith("}r"):
        run_styles = _lineage(element.find("{*}rPr/{*}rStyle"), styles)
        formats = [element, *run_styles, *_lineage(paragraph_style, styles)]
        if any(_is_on(mark, formats) for mark in _UNREAD_MARKS):
            element[:] = element.findall("{*}fldChar")  # a field's two ends must still pair
    for child in element:
        _empty_unread_runs(child, paragraph_style, styles)


def _lineage(reference: Element | None, styles: Mapping[str, Element]) -> list[Element]:
    """A style, and those that it is based on."""
    found: list[Element] = []
    while reference is not None:
        if (style := styles.get(_attribute(reference, "val"))) is None or style in found:
            break
        found.append(style)
        reference = style.find("{*}basedOn")
    return found


def _is_on(mark: str, formats: list[Element]) -> bool:
    """The nearest format that names it decides."""
    given = [found for each in formats for found in each.iterfind(f"{{*}}rPr/{{*}}{mark}")]
    return bool(given) and _attribute(given[0], "val") not in ("0", "false", "off")


def _attribute(element: Element, name: str) -> str:
    """In either of Word's two namespaces."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
