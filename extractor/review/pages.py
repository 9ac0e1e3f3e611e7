"""The HTML. A page carries its own style and script, and its policy lets it load nothing else."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from extractor.review import wording
from extractor.review.fields import LOBES, fields_of
from extractor.review.stations import STATIONS
from extractor.review.view import View
from extractor.review.wording import TAGS, WORDING

_TEMPLATES = Path(__file__).with_name("templates")
# They run as one script, in this order.
_SCRIPTS = ("evidence", "calls", "screens", "dialogs", "selection", "forms", "steps", "patients", "keys")
_FILTERS = (
    "counted", "describe_decision", "describe_nodule", "field_name", "is_unsure", "place_name", "plain", "reason_name",
    "row_name", "signature", "sureness", "visible", "why",
)  # fmt: skip


@cache
def _environment() -> Environment:
    environment = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined)
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals |= {"TAGS": TAGS, "WORDING": WORDING}
    environment.filters |= {name: getattr(wording, name) for name in _FILTERS}
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _render_page(template: str, styles: Iterable[str], scripts: Iterable[str], **values: object) -> str:
    style = "\n".join((_TEMPLATES / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in styles)
    script = "\n".join((_TEMPLATES / "scripts" / f"{name}.js").read_text(encoding="utf-8") for name in scripts)
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return render(template, style=style, script=script, policy=policy, **values)


def _digest(content: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}"


def show_page(views: Iterable[View]) -> str:
    return _render_page("show.html", ["report"], ["evidence"], views=views)


def review_page(by: str, first: dict[str, str]) -> str:
    """`first` is the call that the page begins with."""
    forms = {part: fields_of(part) for part in WORDING["parts"]}
    places = {"lobe": LOBES, "stations": STATIONS}
    return _render_page(
        "review.html", ["report", "review", "patients"], _SCRIPTS, by=by, first=first, forms=forms, places=places
    )


def refusal_page() -> str:
    return _render_page("refusal.html", ["report"], [])
