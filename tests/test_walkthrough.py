"""docs/walkthrough.md, followed as it is written."""

import re
import shlex
import tomllib
from pathlib import Path

from tests.review.registrar import registrar
from tests.site import ctreg

PAGE = (Path(__file__).parents[1] / "docs" / "walkthrough.md").read_text(encoding="utf-8")


def blocks(language: str) -> list[str]:
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE)


def tables() -> list[list[tuple[str, ...]]]:
    """Each with its header, and without the rule under it."""
    found = [table.splitlines() for table in re.findall(r"(?m)(?:^\|.*\n)+", PAGE)]
    return [
        [tuple(cell.strip(" `") for cell in row.split("|")[1:-1]) for row in [top, *rows]] for top, _, *rows in found
    ]


def test_the_walkthrough_gives_the_count_that_it_shows(site, tmp_path, monkeypatch):
    (names, *rows), (_, *cancers) = tables()
    site.in_source(f"CREATE TABLE results ({', '.join(names)})")
    values = [dict(zip(names, row, strict=True)) for row in rows]
    site.in_source(f"INSERT INTO results VALUES (:{', :'.join(names)})", values)
    monkeypatch.chdir(tmp_path)
    Path("ctreg.toml").write_text(blocks("toml")[0])

    printed = {}
    environment = {"CTREG_CONFIG": "ctreg.toml", "CTREG_SOURCE": site.source_url, "CTREG_REGISTRY": site.registry_url}
    for line in re.findall(r"(?m)^ctreg (.*)", "".join(blocks("sh"))):
        done = ctreg(*shlex.split(line), **environment | ({"CTREG_CONFIG": ""} if line.startswith("init") else {}))
        assert done.returncode == 0, done.stderr
        printed[line] = done.stdout
    proposed, shown = (tomllib.loads(Path(name).read_text())["source"] for name in ("proposed.toml", "ctreg.toml"))
    assert proposed["columns"] == shown["columns"]
    assert re.findall(r"(?m)^(\d)\t.*not_chest_ct", printed["quarantine list"]) == ["5", "6"]

    listing, checked = blocks("sql")
    assert site.rows(listing) == cancers
    with registrar(site, "ana") as ana:
        ana.sign("3")
    assert site.rows(checked) == [(2, 1)]
