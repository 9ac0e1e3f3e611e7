"""The cores that a run may use, and what its figures were measured on."""

import os
import platform
import re
import subprocess
from datetime import date
from importlib.metadata import distributions, version
from pathlib import Path

import psutil

from benchmarks.speed.timing import ROOT
from extractor.registry.binaries import major_version, server_programs


def keep_to_cores(count: int) -> int:
    """Every process started from here on inherits the limit, PostgreSQL too. Only Linux can set one."""
    if not hasattr(os, "sched_setaffinity"):
        return psutil.cpu_count() or 1
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    return len(os.sched_getaffinity(0))


def description(cores: int, peers: Path) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    theirs = distributions(path=[str(path) for path in peers.glob("lib/*/site-packages")])
    versions = [
        f"Python {platform.python_version()}",
        f"PostgreSQL {major_version(server_programs())}",
        *(f"{name} {version(name)}" for name in ("onnxruntime", "torch")),
        *sorted(f"{each.name} {each.version}" for each in theirs if each.name in ("spacy", "medspacy")),
    ]
    return (
        f"{date.today()}, ctreg {commit.stdout.strip() or version('ctreg')}, on {cores} cores of "
        f"{found[1] if found else platform.machine()} with {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}; {', '.join(versions)}. Load average at the start: {psutil.getloadavg()[0]:.1f}."
    )
