"""What runs the network: ONNX Runtime on a CPU, with no torch imported, or torch on CUDA."""

import os
import re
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
        raise ConfigError(
            "CUDA is not available. It needs a GPU, and the `train` extra with a torch that is built for that card."
        )
    return "cpu"


def open_backend(folder: Path, device: str, threads: int | None = None) -> Backend:
    if torch_device(device) == "cuda":
        return torch_backend(folder, "cuda", half=True)
    # A teacher is never exported.
    return onnx_backend(folder, threads) if (folder / GRAPH).exists() else torch_backend(folder, "cpu")


def can_use_cuda() -> bool:
    """Torch calls a card available even if it was built with no kernels for it, as for a GTX 1080 with CUDA 13."""
    import torch

    if not torch.cuda.is_available():
        return False
    card = torch.cuda.get_device_capability()
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))  # none on ROCm
    # A binary (sm) serves later cards of its own generation, and PTX (compute) all later ones.
    return not built or any(
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in built
    )


def _runs_on_cuda(device: str) -> bool:
    return device != "cpu" and bool(shutil.which("nvidia-smi") and find_spec("torch")) and can_use_cuda()


def onnx_backend(folder: Path, threads: int | None = None) -> Backend:
    session = onnx_session(folder / GRAPH, threads)
    return lambda tokens: session.run(None, {"tokens": tokens})


def onnx_session(graph: Path, threads: int | None = None) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before ctreg could set its switch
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
    """`half` asks for bfloat16, where the device has it."""
    import torch

    from extractor.tagging.network import Network, has_bfloat16

    network = Network.load(folder).to(device)
    half = half and has_bfloat16(device)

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
