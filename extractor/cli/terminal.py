"""What may be printed: no character that a terminal would obey, and no password."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from typer import TyperException
from typer.core import TyperGroup

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # and what would reorder the line
# A URL that was taken for a path has lost one of its slashes.
_URL_PASSWORD = re.compile(r"(\w:/+[^\s:/]*:).*@")
_QUERY_PASSWORD = re.compile(r"((?:password|passwd|pwd)(?:=|%3D)).*", re.IGNORECASE)


def printable(text: str) -> str:
    """With control characters written as JSON writes them, so that a line of JSON keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def safe_message(message: str) -> str:
    """For a message that may repeat an argument, a file's name or a column's."""
    return printable(_QUERY_PASSWORD.sub(r"\1***", _URL_PASSWORD.sub(r"\1***@", message)))


class SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return safe_message(super().format(record))


class Commands(TyperGroup):
    """Typer repeats an argument that it cannot place, which may be a URL."""

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        with _safe_usage_errors():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: Any) -> Any:
        with _safe_usage_errors():
            return super().invoke(ctx)


@contextmanager
def _safe_usage_errors() -> Iterator[None]:
    try:
        yield
    except TyperException as error:
        error.message = safe_message(error.message)
        raise
