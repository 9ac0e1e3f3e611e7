"""The HTML. A page carries its own style and script, and its policy lets it load nothing else."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from extractor.review.view import View
from extractor.review.wording import TAGS, WORDING, field_name, plain, reason_name, visible

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def _environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals |= {"TAGS": TAGS, "WORDING": WORDING}
    environment.filters |= {each.__name__: each for each in (field_name, plain, reason_name, visible)}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def render_page(template: str, styles: Iterable[str], scripts: Iterable[str], **values: object) -> str:
    style, script = (
        "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names) for names in (styles, scripts)
    )
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return render(template, style=style, script=script, policy=policy, **values)


def _digest(content: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}"


def show_page(views: Iterable[View]) -> str:
    return render_page("show.html", ["report.css"], ["evidence.js"], views=views)
