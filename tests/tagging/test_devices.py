"""Which device and precision are chosen. The cards are described to torch, since the tests have none."""

import numpy as np
import pytest
import torch

from extractor.errors import ConfigError
from extractor.resources import SHIPPED_MODEL
from extractor.tagging.backends import torch_backend, torch_device
from extractor.training.trainer import training_device

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]


@pytest.mark.parametrize(
    ("card", "built", "device"),
    [
        ((6, 1), CUDA_13, "cpu"),
        ((7, 0), CUDA_13, "cpu"),
        ((7, 5), CUDA_13, "cuda"),
        ((8, 9), CUDA_13, "cuda"),
        ((12, 0), ["sm_80", "sm_90"], "cpu"),
        ((12, 0), ["sm_80", "compute_90"], "cuda"),
    ],
)
def test_auto_takes_a_card_only_if_torch_has_kernels_for_it(monkeypatch, card, built, device):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: card)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: built)
    assert torch_device("auto") == training_device() == device
    if device == "cpu":
        with pytest.raises(ConfigError, match="built for that card"):
            torch_device("cuda")


def test_a_teacher_keeps_full_precision_on_a_device_without_bfloat16(monkeypatch):
    monkeypatch.setattr("extractor.tagging.network.has_bfloat16", lambda _: False)
    tokens = np.arange(1, 9).reshape(1, 8)
    asked, full = (torch_backend(SHIPPED_MODEL, "cpu", half)(tokens) for half in (True, False))
    assert all(map(np.array_equal, asked, full))
