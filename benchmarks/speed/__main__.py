"""Times ctreg and its peers, and prints Markdown tables. docs/benchmarks.md has the method."""

import argparse
import signal
import sys
from datetime import datetime
from pathlib import Path

from benchmarks.speed import machine, single_reports, stored, tables, throughput
from benchmarks.speed.figures import Figure, Figures, Key
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.rivals import PEERS, Rivals
from benchmarks.speed.texts import CHARACTERS
from benchmarks.speed.timing import ROOT, BadResultError

SECTIONS = ("start", "length", "throughput", "stored", "export")


def _path(written: str) -> Path:
    return Path(written).absolute()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--sections", nargs="*", choices=SECTIONS, default=SECTIONS, help="none only prints the tables of --figures")
    add("--languages", nargs="+", choices=CHARACTERS, default=list(CHARACTERS))
    add("--sizes", nargs="+", type=int, default=[1, 1000, 10_000, 100_000], metavar="REPORTS")
    add("--programs", nargs="+", choices=throughput.PROGRAMS, default=throughput.PROGRAMS)
    add("--stored", type=int, default=1_000_000, metavar="REPORTS", help="the size of the full registry")
    add("--short", action="store_true", help="smaller samples, and above 10,000 reports only Chinese `ctreg run`")
    add("--cores", type=int, default=2)
    add("--prepare", action="store_true", help="make the texts, the peers' models and --postgres; time nothing")
    add("--figures", type=_path, metavar="FILE", help="where figures are saved; those in it are not measured again")
    add("--folder", type=_path, default=ROOT / "build" / "bench", help="where texts and the peers' models are kept")
    add("--peers", type=_path, default=ROOT / "build" / "peers", metavar="FOLDER", help="the environment of peers.txt")
    add("--postgres", type=_path, metavar="FOLDER", help="keep the full registry here, for later runs")
    given = parser.parse_args()
    if min(*given.sizes, given.stored, given.cores) < 1:
        parser.error("--sizes, --stored and --cores must be at least 1")
    needs_peers = any(PEERS[name].own_environment for name in given.programs if name in PEERS)
    if "throughput" in given.sections and needs_peers and not (given.peers / "bin" / "python").exists():
        parser.error(f"{given.peers} is no virtual environment. Use `make bench`, or name one with --peers")
    return given


def measure(given: argparse.Namespace, figures: Figures) -> None:
    cores, inputs = machine.keep_to_cores(given.cores), Inputs(given.folder)
    rivals = Rivals(inputs, given.peers, cores, given.short)
    cases = throughput.cases(given.programs, given.languages, given.sizes, given.short)
    if given.prepare:
        if "throughput" in given.sections:
            throughput.prepare(cases, inputs, rivals)
        if given.postgres and {"stored", "export"} & set(given.sections):
            with stored.full_site(inputs, given.stored, given.postgres):
                pass
        return
    if given.sections:  # a run that is taken up again adds a line, since the code may have changed
        about = Figure(note=machine.description(cores, given.peers))
        figures.measure(Key("about", datetime.now().isoformat(timespec="seconds")), lambda: about)
    if "start" in given.sections:
        single_reports.measure_start(given.languages, inputs, figures)
    if "length" in given.sections:
        single_reports.measure_length(given.languages, inputs, figures)
    if "throughput" in given.sections:
        throughput.measure(cases, inputs, rivals, figures)
    if {"stored", "export"} & set(given.sections):
        with stored.full_site(inputs, given.stored, given.postgres) as site:
            if "stored" in given.sections:
                stored.measure_stored(site, figures)
            if "export" in given.sections:
                stored.measure_export(site, inputs, figures)


def main() -> None:
    given = parse()
    given.folder.mkdir(parents=True, exist_ok=True)
    path = given.figures or given.folder / f"figures-{datetime.now():%Y%m%d-%H%M%S}.jsonl"
    figures = Figures(path)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that PostgreSQL is stopped
    try:
        measure(given, figures)
    except KeyboardInterrupt:
        sys.exit(f"Stopped. To go on, run it again with --figures {path}")
    except BadResultError as error:
        sys.exit(f"The set-up failed: {error}")
    finally:
        print(tables.markdown(figures))
    sys.exit(any(figure.failure for figure in figures.values()))


if __name__ == "__main__":
    main()
