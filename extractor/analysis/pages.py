"""Writing a page from its template. A page carries its own style, has no script, and loads nothing."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from extractor.analysis.files import staged
from extractor.errors import ConfigError


def write_page(template: str, values: Mapping[str, object], output: Path) -> None:
    if output.is_dir():
        raise ConfigError(f"{output} is a folder. Name the page, such as {output / template}.")
    pages = Environment(
        loader=PackageLoader("extractor.analysis", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with staged(output.parent) as folder:
        (folder / output.name).write_text(pages.get_template(template).render(values), encoding="utf-8")
