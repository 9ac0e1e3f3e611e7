"""A command's time, and the peak memory of all its processes together."""

import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parents[2]
CTREG = Path(sys.executable).with_name("ctreg")
ON_CPU = ("--device", "cpu")

_POLL_SECONDS = (0.02, 0.25)  # at first, and in a long run
_GROWTH = 1.02
_RELIST_SECONDS, _RECOUNT_SECONDS = 2, 5


class BadResultError(Exception):
    """A command failed, or did not do the work that it was timed for."""


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float | None
    server_mb: float | None
    printed: str


class _Peak:
    """Counts proportional set sizes, so that a page which processes share counts once."""

    def __init__(self, pid: int) -> None:
        self.megabytes = 0.0
        self._root = psutil.Process(pid)
        self._tree = [self._root]
        self._resident = 0.0
        self._started = self._listed_at = self._counted_at = time.monotonic()

    def look(self) -> None:
        """Listing processes and counting shared pages take time from the command, so both wait for a reason."""
        now = time.monotonic()
        try:
            if now - self._listed_at > min(_RELIST_SECONDS, (now - self._started) / 5):
                self._tree, self._listed_at = [self._root, *self._root.children(recursive=True)], now
            resident = sum(process.memory_info().rss for process in self._tree)
            if resident > self._resident * _GROWTH or now > self._counted_at + _RECOUNT_SECONDS:
                sizes = [process.memory_full_info() for process in self._tree]
                self.megabytes = max(self.megabytes, sum(getattr(size, "pss", size.rss) for size in sizes) / 1e6)
                self._resident, self._counted_at = max(resident, self._resident), now
        except psutil.NoSuchProcess:
            self._listed_at = self._started


def timed(
    command: Sequence[object], environment: Mapping[str, str] = {}, *, memory: bool = True, server: int | None = None
) -> Timing:
    """`server` is the pid of a database, whose memory is counted apart."""
    # A user's own settings must not point a timed command at their databases.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CTREG_")}
    ended = threading.Event()
    cpu_before, started = _children_cpu_seconds(), time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), cwd=ROOT, env={**inherited, **environment}, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
    ) as process:  # fmt: skip
        peaks = [_Peak(pid) for pid in (process.pid, server) if pid and memory]
        watcher = threading.Thread(target=_watch, args=(peaks, ended))
        watcher.start()
        try:
            printed, said = process.communicate()
            seconds = time.perf_counter() - started
        finally:
            process.kill()
            ended.set()
            watcher.join()
    if process.returncode:
        raise BadResultError(f"exit status {process.returncode}: {said.strip().rpartition(chr(10))[2]}")
    own, servers, *_ = [*(peak.megabytes for peak in peaks), None, None]
    return Timing(seconds, _children_cpu_seconds() - cpu_before, own, servers, printed)


def median(timings: Iterable[Timing]) -> Timing:
    by_seconds = {timing.seconds: timing for timing in timings}
    return by_seconds[statistics.median_high(by_seconds)]


def _watch(peaks: list[_Peak], ended: threading.Event) -> None:
    wait, longest = _POLL_SECONDS
    while peaks and not ended.wait(wait):
        for peak in peaks:
            peak.look()
        wait = min(longest, wait * 1.05)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
