"""ctreg's commands, timed as a user runs them."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.speed import registry
from benchmarks.speed.checks import check_file, check_registry, fetch
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.timing import CTREG, ON_CPU, Timing, timed
from extractor.registry.embedded import EmbeddedPostgres


def on_file(command: str, reports: Path, output: Path, environment: Mapping[str, str] = {}) -> Figure:
    output.unlink(missing_ok=True)
    timing = timed([CTREG, command, reports, "-o", output, *ON_CPU], environment)
    return Figure.of(timing, **check_file(reports, output)._asdict())


def into_new_registry(command: str, inputs: Inputs, language: str, count: int) -> Figure:
    """Each has a server of its own, so that none pays for the vacuuming and checkpoints of the one before."""
    with registry.server() as postgres:
        source = registry.load_source(postgres, registry.as_reports(inputs.texts(language, count)))
        url = postgres.fresh_database("registry")
        first, last = fetch(source, "SELECT min(exam_date), max(exam_date) FROM ct_reports")[0]
        dates = ("--from", first, "--to", last) if command == "backfill" else ()
        timing = on_registry(postgres, command, "--source", source, "--registry", url, *dates, *ON_CPU)
        return Figure.of(timing, **check_registry(source, url)._asdict())


def on_registry(postgres: EmbeddedPostgres, *arguments: object) -> Timing:
    return timed([CTREG, *arguments], server=server_pid(postgres))


def server_pid(postgres: EmbeddedPostgres) -> int:
    return int(next(postgres.folder.glob("data-*/postmaster.pid")).read_text().split()[0])
