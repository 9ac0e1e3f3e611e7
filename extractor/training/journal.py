"""What one stage of training has done so far: for early stopping, and for resuming after an interruption."""

import random
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import Module

from extractor.training.optimiser import Optimiser


@dataclass
class History:
    losses: list[float] = field(default_factory=list)
    dev_f1: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0


class Journal:
    """Saved at `path` after each epoch. `validate` gives the model's F1 on the dev set."""

    def __init__(self, path: Path | None = None, validate: Callable[[], float] | None = None) -> None:
        self.history = History()
        self._path = path
        self._validate = validate
        self._best: dict[str, Tensor] = {}
        self._clock = time.process_time()

    def resume(self, model: Module, optimiser: Optimiser) -> None:
        self._clock = time.process_time()
        if self._path and self._path.exists():
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
            model.load_state_dict(saved["weights"], strict=False)
            optimiser.load_state_dict(saved["optimiser"])
            random.setstate(saved["random"])
            torch.set_rng_state(saved["torch_random"])
            self.history, self._best = History(**saved["history"]), saved["best"]

    def record(self, model: Module, optimiser: Optimiser, loss: float) -> float | None:
        """Closes an epoch, and returns its dev F1."""
        self.history.losses.append(loss)
        if (f1 := self._validate() if self._validate else None) is not None:
            self.history.dev_f1.append(f1)
            if f1 == max(self.history.dev_f1):
                self._best = {name: weight.clone() for name, weight in _changing(model, optimiser).items()}
        self.history.cpu_seconds += time.process_time() - self._clock
        self._clock = time.process_time()
        if self._path:
            state = {"weights": _changing(model, optimiser), "optimiser": optimiser.state_dict(), "best": self._best}
            rest = {"history": asdict(self.history), "random": random.getstate(), "torch_random": torch.get_rng_state()}
            draft = self._path.with_suffix(".part")
            draft.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state | rest, draft)
            draft.replace(self._path)
        return f1

    def has_stalled(self, patience: int) -> bool:
        """A model that finds nothing yet has not stalled: it has not begun."""
        scores = self.history.dev_f1
        return 0 < patience < len(scores) and 0 < max(scores[:-patience]) >= max(scores[-patience:])

    def restore_best(self, model: Module) -> None:
        model.load_state_dict(self._best, strict=False)


def _changing(model: Module, optimiser: Optimiser) -> dict[str, Tensor]:
    learning = {id(weight) for weight in optimiser.weights}
    fixed = {name for name, weight in model.named_parameters() if id(weight) not in learning}
    return {name: weight for name, weight in model.state_dict().items() if name not in fixed}
