"""Words that are still in a document, though its writer deleted, crossed out or hid them. Converters keep these."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_RTF_MARKS = ("deleted", "mvf", "strike", "striked", "v")  # mvf is where moved words were; v is hidden
_RTF_MARK = re.compile(rf"\\(?:{'|'.join(_RTF_MARKS)})(?![a-z])")
_RTF_TOKEN = re.compile(r"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
_RTF_CHARACTERS = ("u", "tab", "emdash", "endash", "bullet", "lquote", "rquote", "ldblquote", "rdblquote")
_HTML_TAG = re.compile(r"<(?P<closing>/?)(?P<name>[a-z][\w:]{0,20})(?P<attributes>\s[^<>]{0,1000})?>", re.IGNORECASE)
_HTML_MARKS = ("del", "s", "strike")
_HTML_STYLE = re.compile(r"line-through|display\s*:\s*none", re.IGNORECASE)
_HTML_UNCLOSED = ("br", "hr", "img", "input", "meta")


def struck_in_rtf(rtf: str) -> Iterator[Span]:
    """Control words and braces are left out, so the document keeps its structure without the spans."""
    if not _RTF_MARK.search(rtf):
        return
    groups = [frozenset[str]()]  # the marks in force in each open group
    for token in _RTF_TOKEN.finditer(rtf):
        word = token["word"]
        if token[0] == "{":
            groups.append(groups[-1])
        elif token[0] == "}":
            if len(groups) > 1:
                groups.pop()
        elif word in _RTF_MARKS:
            groups[-1] = groups[-1] - {word} if token["number"] == "0" else groups[-1] | {word}
        elif word == "plain":
            groups[-1] = frozenset()
        elif groups[-1] and token[0] != "\\*" and (not word or word in _RTF_CHARACTERS):
            yield token.span()


def struck_in_html(html: str) -> Iterator[Span]:
    """Whole elements. One that is never closed is not known to end anywhere, so it stays."""
    start, struck, depth = 0, "", 0
    for tag in _HTML_TAG.finditer(html):
        name = tag["name"].lower()
        if depth:
            if name == struck and not (depth := depth + (-1 if tag["closing"] else 1)):
                yield start, tag.end()
        elif not (tag["closing"] or name in _HTML_UNCLOSED) and (
            name in _HTML_MARKS or _HTML_STYLE.search(tag["attributes"] or "")
        ):
            start, struck, depth = tag.start(), name, 1
