"""The text of a Word document."""

import io
import re
from typing import BinaryIO
from zipfile import ZipFile

import mammoth

from extractor.errors import InputError
from extractor.source.markup import plain_text

_MOST_MEGABYTES = 100  # of XML, which is held in memory
_BLOCK_TAG = re.compile(r"<(/?)(?:p|table|thead|tbody|tr|td|th)\b[^<>]*>")


def word_text(stream: BinaryIO, name: str) -> str:
    """As it reads with its tracked changes accepted. It goes by way of HTML, which marks the words that are struck."""
    try:
        size = sum(part.file_size for part in ZipFile(stream).infolist() if "/media/" not in part.filename)
        if size > _MOST_MEGABYTES << 20:
            raise InputError(f"{name} unpacks to more than {_MOST_MEGABYTES} MB, which is no report.")
        stream.seek(0)
        copy = io.BytesIO(stream.read())  # mammoth takes a stream's name for a path, and a temporary file has none
        html = mammoth.convert_to_html(copy, convert_image=lambda _: [], include_embedded_style_map=False).value
    except InputError:
        raise
    except Exception:  # the errors of zip, XML and mammoth share no base class
        raise InputError(f"{name} is not a Word document, or is damaged. Save it as .docx or .txt.") from None
    # A paragraph is a line, and cells go one below another. Side by side, the lines of two texts would be mixed.
    return plain_text(_BLOCK_TAG.sub(r"<\1div>", html), ["html"])
