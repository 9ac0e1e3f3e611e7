import pytest
import torch
from torchcrf import CRF

from extractor.tagging.columns import Columns
from extractor.tagging.crf import Crf


@pytest.mark.parametrize("path", [[1], [0, 1, 2, 3, 4, 4, 0], [2, 2, 0] * 100])
def test_the_loss_and_its_gradient_are_pytorch_crfs_with_illegal_transitions_barred(path):
    torch.manual_seed(0)
    ours, theirs = Crf(*Columns(["a", "b"], 1, discontinuous=False).constraints()), CRF(5, batch_first=True)
    ours.load_state_dict(theirs.state_dict())
    theirs.transitions.data += ours.illegal_transitions
    emissions, tags = (3 * torch.randn(2, len(path), 5)).requires_grad_(), torch.tensor([path, path])
    losses = ours.loss(emissions, tags), -theirs(emissions, tags, torch.ones_like(tags).bool())
    assert losses[0].item() == pytest.approx(losses[1].item(), rel=1e-4)
    assert torch.allclose(*(torch.autograd.grad(loss, emissions)[0] for loss in losses), atol=1e-3)


def test_the_loss_is_finite_when_only_an_illegal_path_is_likely():
    emissions = 500 * torch.eye(3)[[0, 2, 0, 2]][None]
    assert (
        Crf(*Columns(["a"], 1, discontinuous=False).constraints()).loss(emissions, torch.zeros(1, 4).long()).isfinite()
    )
