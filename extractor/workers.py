"""Extraction on every core: most of its time is Python, which threads do not share out."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from threading import Thread

from extractor.pipeline import Pipeline, chunks
from extractor.source.report import Report

_CHUNK_CHARACTERS = 60_000  # about what a worker reads in the time that it takes to start
_open_pipeline: Callable[..., Pipeline]


def record_lines(open_pipeline: Callable[..., Pipeline], reports: Iterable[Report], workers: int) -> Iterator[str]:
    """One JSON record a report, in order. `open_pipeline` is pickled, and takes `threads`."""
    parts = chunks(reports, _CHUNK_CHARACTERS)
    first = list(islice(parts, 2))
    if workers < 2 or len(first) < 2:
        every_report = chain.from_iterable(chain(first, parts))
        yield from (record.model_dump_json() for record in open_pipeline().extract(every_report))
        return
    with ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (open_pipeline,)) as pool:
        waiting: deque[Future[list[str]]] = deque()
        for part in chain(first, parts):
            waiting.append(pool.submit(_extract, part))
            if len(waiting) > 2 * workers:  # keeps memory flat
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()


def _start_worker(open_pipeline: Callable[..., Pipeline]) -> None:
    global _open_pipeline
    _open_pipeline = cache(open_pipeline)  # opened by the first task, so that its errors reach the caller
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    gc.set_threshold(100_000)  # linking makes many short-lived objects
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _extract(reports: list[Report]) -> list[str]:
    return [record.model_dump_json() for record in _open_pipeline(threads=1).extract(reports)]
