"""The pipeline on every core: most of its time is Python, which threads do not share out.

A worker is a plain child process with a pipe each way. `multiprocessing` would import the caller's main script again
in each. Its pools, and loky's, wait for ever on a worker that is killed while it answers.
"""

import atexit
import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache, partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from extractor.errors import WorkerError
from extractor.source.chunks import chunks
from extractor.source.report import Report

P = TypeVar("P")
T = TypeVar("T")
Task = Callable[[P, list[Report]], Iterable[T]]

CHUNK_CHARACTERS = 60_000  # about what a worker reads in the time that it takes to start
_ONE_THREAD = {"TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Workers(Generic[P]):
    """Runs tasks on a pipeline. Nothing is opened or started until there is work, and a little is done in this process.

    `open_pipeline` takes `threads`. It and the tasks are pickled, so they must be importable functions, or partials.
    """

    def __init__(self, open_pipeline: Callable[..., P], count: Callable[[], int]) -> None:
        self._open_pipeline = open_pipeline
        self._own_pipeline = cache(open_pipeline)
        self._count = count
        self._processes: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._callers: ThreadPoolExecutor | None = None

    @property
    def running(self) -> int:
        return len(self._processes)

    def map(self, task: Task[P, T], reports: Iterable[Report]) -> Iterator[T]:
        """The task's results in order. Reports are read only a little ahead, so memory stays flat."""
        waiting: deque[Callable[[], Iterable[T]]] = deque()
        for result in self._handed_out(task, reports):
            waiting.append(result)
            if len(waiting) > 2 * self.running:
                yield from waiting.popleft()()
        for result in waiting:
            yield from result()

    def submit(self, task: Task[P, T], reports: Iterable[Report]) -> Iterator[T]:
        """Hands out all the reports at once, so that the caller can do something else before it takes the results."""
        waiting = list(self._handed_out(task, reports))
        return chain.from_iterable(result() for result in waiting)

    def close(self) -> None:
        for process in self._processes:
            process.kill()  # it holds nothing that could be lost
        if self._callers:
            self._callers.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass

    def _handed_out(self, task: Task[P, T], reports: Iterable[Report]) -> Iterator[Callable[[], Iterable[T]]]:
        parts = chunks(reports, CHUNK_CHARACTERS)
        first = list(islice(parts, 2))
        if len(first) > 1 and not self._callers and (count := self._count()) > 1:
            self._start(count)
        for part in chain(first, parts):
            if self._callers:
                yield self._callers.submit(self._ask, task, part).result
            else:
                yield partial(task, self._own_pipeline(), part)

    def _start(self, count: int) -> None:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self._callers = ThreadPoolExecutor(count)
        for _ in range(count):
            # In a session of its own, Ctrl-C reaches only the parent.
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
            )
            self._processes.append(process)
            self._idle.put(process)
            self._send(process, self._open_pipeline)

    def _ask(self, task: Task[P, T], reports: list[Report]) -> list[T]:
        process = self._idle.get()
        assert process.stdout
        try:
            self._send(process, (task, reports))
            answer: list[T] | Exception = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise _ended(process) from None
        finally:
            self._idle.put(process)
        if isinstance(answer, Exception):
            raise answer
        return answer

    @staticmethod
    def _send(process: subprocess.Popen[bytes], message: object) -> None:
        assert process.stdin
        with suppress(BrokenPipeError):  # reading its answer tells that it has ended
            process.stdin.write(pickle.dumps(message))
            process.stdin.flush()


def _ended(process: subprocess.Popen[bytes]) -> WorkerError:
    process.kill()
    status = process.wait()
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return WorkerError(f"A worker process {how}. If memory ran out, give fewer --workers. Run again.")


def collect_garbage_seldom() -> None:
    """For a process of our own. Records are many short-lived objects, and hold hardly any cycles."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # a last collection among the large libraries takes a second, and gains nothing


def serve() -> None:
    """A worker's life. It ends when its parent closes the pipes, or dies."""
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be taken for an answer
    collect_garbage_seldom()
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        open_pipeline = cache(pickle.load(requests))
        while True:
            task, reports = pickle.load(requests)
            answer: Any
            try:
                answer = list(task(open_pipeline(threads=1), reports))
            except Exception as error:
                answer = error
            answers.write(pickle.dumps(answer))
            answers.flush()
    os._exit(0)


def on_every_core(
    task: Task[P, T], open_pipeline: Callable[..., P], reports: Iterable[Report], workers: int
) -> Iterator[T]:
    """The results of `task(pipeline, some_reports)` for all the reports, in order."""
    with closing(Workers(open_pipeline, lambda: workers)) as pool:
        yield from pool.map(task, reports)
