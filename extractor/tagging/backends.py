"""What runs the network: ONNX Runtime on a CPU, with no torch imported, or torch on CUDA."""

import os
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractor.errors import ConfigError
from extractor.tagging.folder import GRAPH
from extractor.tagging.viterbi import Scores

Backend = Callable[[NDArray[np.int64]], list[Scores]]
_MOST_WORKERS = 8  # each holds a model, and a container can see more cores than it may use


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(device: str) -> int:
    """Processes to extract with: one a core, or one for a GPU."""
    return 1 if _runs_on_cuda(device) else min(usable_cores(), _MOST_WORKERS)


def open_backend(folder: Path, device: str, threads: int | None = None) -> Backend:
    if device not in ("auto", "cpu", "cuda"):
        raise ConfigError(f"Unknown device {device!r}. Use auto, cpu or cuda.")
    if _runs_on_cuda(device):
        return torch_backend(folder, "cuda")
    if device == "cuda":
        raise ConfigError("CUDA is not available. Install the `train` extra on a machine with a GPU, or use the CPU.")
    # A teacher is never exported.
    return onnx_backend(folder, threads) if (folder / GRAPH).exists() else torch_backend(folder, "cpu")


def _runs_on_cuda(device: str) -> bool:
    if device == "cpu" or not (shutil.which("nvidia-smi") and find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def onnx_backend(folder: Path, threads: int | None = None) -> Backend:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
    return lambda tokens: session.run(None, {"tokens": tokens})


def torch_backend(folder: Path, device: str, half: bool = False) -> Backend:
    import torch

    from extractor.tagging.network import Network

    network = Network.load(folder).to(device)

    def run(tokens: NDArray[np.int64]) -> list[Scores]:
        with torch.inference_mode(), torch.autocast(device, torch.bfloat16, enabled=half):
            return [scores.float().cpu().numpy() for scores in network(torch.from_numpy(tokens).to(device))]

    return run
