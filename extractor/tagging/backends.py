"""What runs the network: ONNX Runtime on a CPU, with no torch imported, or torch on CUDA."""

import os
import shutil
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.errors import ConfigError
from extractor.tagging.folder import GRAPH
from extractor.tagging.viterbi import Scores

Backend = Callable[[NDArray[np.int64]], list[Scores]]
_MOST_WORKERS = 8  # each holds a model, and a container can see more cores than it may use
_MOST_GPU_WORKERS = 4  # each holds torch and a CUDA context too


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(device: str) -> int:
    """Processes to extract with. A GPU needs several too, since it scores far faster than one core links."""
    return min(usable_cores(), _MOST_GPU_WORKERS if _runs_on_cuda(device) else _MOST_WORKERS)


def batch_tokens(device: str) -> int:
    """On a CPU, what stays in the cache."""
    return 65_536 if _runs_on_cuda(device) else 1024


def torch_device(device: str) -> str:
    if device not in ("auto", "cpu", "cuda"):
        raise ConfigError(f"Unknown device {device!r}. Use auto, cpu or cuda.")
    if _runs_on_cuda(device):
        return "cuda"
    if device == "cuda":
        raise ConfigError("CUDA is not available. Install the `train` extra on a machine with a GPU, or use the CPU.")
    return "cpu"


def open_backend(folder: Path, device: str, threads: int | None = None) -> Backend:
    if torch_device(device) == "cuda":
        import torch

        return torch_backend(folder, "cuda", half=torch.cuda.is_bf16_supported(including_emulation=False))
    # A teacher is never exported.
    return onnx_backend(folder, threads) if (folder / GRAPH).exists() else torch_backend(folder, "cpu")


def _runs_on_cuda(device: str) -> bool:
    if device == "cpu" or not (shutil.which("nvidia-smi") and find_spec("torch")):
        return False
    import torch

    return torch.cuda.is_available()


def onnx_backend(folder: Path, threads: int | None = None) -> Backend:
    session = onnx_session(folder / GRAPH, threads)
    return lambda tokens: session.run(None, {"tokens": tokens})


def onnx_session(graph: Path, threads: int | None = None) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it is planned anew for every shape, and shapes seldom repeat
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel takes six times as long as its two parts
    )


def torch_backend(folder: Path, device: str, half: bool = False) -> Backend:
    import torch

    from extractor.tagging.network import Network

    network = Network.load(folder).to(device)

    def run(tokens: NDArray[np.int64]) -> list[Scores]:
        with torch.inference_mode(), torch.autocast(device, torch.bfloat16, enabled=half):
            return [scores.float().cpu().numpy() for scores in network(torch.from_numpy(tokens).to(device))]

    return within_memory(run, torch.OutOfMemoryError)


def within_memory(backend: Backend, out_of_memory: type[Exception]) -> Backend:
    """Halves a batch that the device has no room for, and keeps later ones as small."""
    most_tokens = sys.maxsize

    def run(tokens: NDArray[np.int64]) -> list[Scores]:
        nonlocal most_tokens
        if tokens.size <= most_tokens or len(tokens) == 1:
            try:
                return backend(tokens)
            except out_of_memory:
                if len(tokens) == 1:
                    raise ConfigError("The GPU has no memory left for one sentence. Free it, or use the CPU.") from None
                most_tokens = tokens.size // 2
        halves = [run(half) for half in np.array_split(tokens, 2)]
        return [np.concatenate(scores) for scores in zip(*halves, strict=True)]

    return run
