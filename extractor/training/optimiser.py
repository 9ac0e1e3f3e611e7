"""AdamW, with Muon for a network's matrices where a rate is given for them. On a CPU, it is steps that are scarce."""

from typing import Any

import torch
from torch.nn import Embedding, Module, Parameter

Rates = list[tuple[list[Parameter], float]]  # the weights that learn, each group with its peak learning rate
_SMALLEST_MATRIX = 64


class Optimiser:
    def __init__(self, model: Module, rates: Rates, weight_decay: float, matrix_rate: float = 0.0) -> None:
        self.weights = [weight for weights, _ in rates for weight in weights]
        tables = {id(each.weight) for each in model.modules() if isinstance(each, Embedding)}
        own = {id(each) for each in model.parameters()} - tables if matrix_rate else set()
        matrices = {
            id(each): each
            for each in self.weights
            if id(each) in own and each.ndim == 2 and min(each.shape) >= _SMALLEST_MATRIX
        }
        groups: list[dict[str, Any]] = [
            {"params": [each for each in weights if id(each) not in matrices], "peak": rate} for weights, rate in rates
        ]
        self._parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)]
        if matrices:
            group: dict[str, Any] = {"params": list(matrices.values()), "peak": matrix_rate}
            self._parts.append(torch.optim.Muon([group], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"))

    def step(self, share_of_peak: float) -> None:
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = group["peak"] * share_of_peak
            part.step()
            part.zero_grad()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def share_of_peak(progress: float, warm_up: float) -> float:
    """Up in a straight line, and then down to nothing."""
    return min(progress / warm_up, (1 - progress) / (1 - warm_up))
