"""Prepares and times the programs in peers/."""

import json
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.speed.checks import check_file
from benchmarks.speed.figures import Figure
from benchmarks.speed.inputs import Inputs, fingerprint
from benchmarks.speed.timing import Timing, timed

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


@dataclass(frozen=True)
class Peer:
    title: str
    module: str
    sample: int  # the most reports that it is given
    short_sample: int
    own_environment: bool = False
    only_language: str | None = None
    model_by_language: bool = True
    variables: dict[str, str] = field(default_factory=dict)


PEERS = {
    "spacy": Peer("spaCy NER", "spacy_ner", 10_000, 1000, own_environment=True),
    "spacy-numpy": Peer(
        "spaCy NER on NumPy's BLAS", "spacy_ner", 10_000, 1000, own_environment=True, variables={"SPACY_BLAS": "numpy"}
    ),
    "medspacy": Peer("medspaCy", "medspacy_rules", 1000, 300, own_environment=True, only_language="en"),
    "bert-int8": Peer("One BERT-base, int8 ONNX", "bert_int8", 320, 48, model_by_language=False),
    "papers": Peer("The two papers, fp32", "papers", 32, 4),
}


class Rivals:
    def __init__(self, inputs: Inputs, environment: Path, cores: int, short: bool) -> None:
        self.python = environment / "bin" / "python"
        self._inputs, self._cores, self._short = inputs, cores, short
        self._runs: dict[tuple[str, str, int], tuple[Timing, float]] = {}

    def sample(self, peer: Peer, count: int) -> int:
        return min(count, peer.short_sample if self._short else peer.sample)

    def figure(self, peer: Peer, language: str, count: int) -> Figure:
        """Beyond its sample, a peer's start-up counts once and its tagging grows with the characters."""
        sample = self.sample(peer, count)
        if (key := (peer.title, language, sample)) not in self._runs:
            self._runs[key] = self._run(peer, language, sample)
        timing, found = self._runs[key]
        if sample == count:
            return Figure.of(timing, found=found)
        spent = json.loads(timing.printed.splitlines()[-1])
        scale = self._inputs.characters(language, count) / self._inputs.characters(language, sample)
        seconds = timing.seconds - spent["tagging"] + spent["busy"] * scale
        return Figure.of(timing, seconds=seconds, cpu_seconds=None, sample=sample, found=found)

    def model(self, peer: Peer, language: str) -> Path:
        """Trained, downloaded or exported on first use."""
        version = fingerprint(Path(__file__).with_name("peers") / f"{peer.module}.py")
        folder = self._inputs.folder / f"{peer.module}-{language if peer.model_by_language else 'all'}-{version}"
        if not folder.exists():
            print(f"Preparing {peer.title} in {folder}", file=sys.stderr, flush=True)
            draft = folder.with_suffix(".part")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            self._call(peer, language, draft, "prepare", self._inputs.labelled_sentences(language))
            draft.rename(folder)
        return folder

    def _run(self, peer: Peer, language: str, count: int) -> tuple[Timing, float]:
        reports, output = self._inputs.reports(language, count), self._inputs.output
        output.unlink(missing_ok=True)
        model = self.model(peer, language)
        timing = self._call(peer, language, model, "tag", reports, "--output", output, "--cores", self._cores)
        return timing, check_file(reports, output).found

    def _call(self, peer: Peer, language: str, model: Path, *arguments: object) -> Timing:
        program = [self.python if peer.own_environment else sys.executable, "-m", f"{__package__}.peers.{peer.module}"]
        return timed([*program, *arguments, "--model", model, "--language", language], _ONE_THREAD | peer.variables)
