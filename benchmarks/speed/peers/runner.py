"""What every peer shares: reports in, entities out, on one process a core.

The processes are forked once the model is loaded, and only ids and offsets come back from them. That spares spaCy the
copying of whole documents that its own `n_process` does.
"""

import argparse
import json
import multiprocessing
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path

Entities = list[tuple[str, int, int]]  # label, start, end
Tag = Callable[[list[str]], Iterable[Entities]]
Load = Callable[[Path, str, int], Tag]  # from the model's folder, the language and the threads of each process
Prepare = Callable[[Path, str, list[dict]], None]  # fills the model's folder from labelled sentences

_PARTS_A_PROCESS = 8  # so that the processes finish together
_tag: Tag


def main(prepare: Prepare, load: Load, fewest_in_a_part: int) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["prepare", "tag"])
    parser.add_argument("input", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--language", required=True)
    parser.add_argument("--output", type=Path)
    parser.add_argument("--cores", type=int, default=1)
    given = parser.parse_args()
    with given.input.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    if given.action == "prepare":
        prepare(given.model, given.language, rows)
        return

    global _tag
    processes = min(given.cores, len(rows))
    _tag = load(given.model, given.language, given.cores // processes)
    size = max(len(rows) // (processes * _PARTS_A_PROCESS), min(fewest_in_a_part, len(rows) // processes))
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    if processes > 1:
        list(_tag([rows[-1]["text"][:40]]))  # what a first call costs belongs to the start-up
    started, busy = time.perf_counter(), 0.0
    with (
        given.output.open("w", encoding="utf-8") as output,
        multiprocessing.get_context("fork").Pool(processes) if processes > 1 else nullcontext() as pool,
    ):
        for lines, seconds in (pool.imap if pool else map)(_tag_part, parts):
            output.write(lines)
            busy += seconds
    # In a small sample one process waits for the last part of another, which a long run would not notice.
    print(json.dumps({"tagging": time.perf_counter() - started, "busy": busy / processes}))


def _tag_part(reports: list[dict]) -> tuple[str, float]:
    started = time.perf_counter()
    pairs = zip(reports, _tag([report["text"] for report in reports]), strict=True)
    lines = [json.dumps({"report_id": report["report_id"], "entities": found}) + "\n" for report, found in pairs]
    return "".join(lines), time.perf_counter() - started
