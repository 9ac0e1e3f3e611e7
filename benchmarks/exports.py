"""`python -m benchmarks.exports`: the time and memory of each format of export, on the demo's reports copied in SQL."""

import secrets
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.speed import commands, registry
from extractor.demo.samples import sample_reports
from extractor.loading import jobs
from extractor.loading.settings import Settings
from extractor.registry.embedded import EmbeddedPostgres
from extractor.runtime.pipeline import Pipeline

_ORIGINALS = 250
_SIZES = (1_000, 100_000)
_EXPORTS = ("fhir", "omop", "naaccr", "csv", "fhir --deidentify", "omop --deidentify", "csv --deidentify")


def main() -> None:
    print("| `--format` | Reports | CPU s, ctreg | CPU s, server | Peak MB, ctreg | Peak MB, server | Files, MB |")
    for size in map(int, sys.argv[1:] or _SIZES):
        with registry.server() as postgres:
            source = registry.load_source(postgres, islice(sample_reports(), _ORIGINALS))
            url = postgres.fresh_database("registry")
            settings = Settings.model_validate({"source": {"url": source}, "registry": {"url": url}})
            jobs.run(settings, Pipeline(), jobs.Options())
            registry.grow(source, url, size)
            for export in _EXPORTS:
                figures = _measure(postgres, url, export.split())
                print(f"| `{export}` | {size:,} | {' | '.join(figures)} |", flush=True)


def _measure(postgres: EmbeddedPostgres, url: str, options: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        output, key = Path(name, "out"), Path(name, "key")
        key.write_text(secrets.token_hex(32))
        options += ["--key-file", str(key)] * ("--deidentify" in options)
        before = _server_seconds(postgres)
        timing = commands.on_registry(postgres, "export", "--registry", url, "-o", output, "--format", *options)
        seconds = (timing.cpu_seconds, _server_seconds(postgres) - before)
        megabytes = (timing.peak_mb, timing.server_mb, sum(file.stat().st_size for file in output.iterdir()) / 1e6)
    return [*(f"{each:.1f}" for each in seconds), *(f"{each:,.0f}" for each in megabytes)]


def _server_seconds(postgres: EmbeddedPostgres) -> float:
    """Of its connections that have ended."""
    time.sleep(1)
    times = psutil.Process(commands.server_pid(postgres)).cpu_times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    main()
