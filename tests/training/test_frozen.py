import torch
from transformers import AutoModel

from extractor.training.frozen import FrozenStates


def test_padding_repeats_the_last_state_and_changes_no_other(encoder):
    states = FrozenStates(AutoModel.from_pretrained(encoder))
    short, whole = [2, 7, 7, 3], [2, 5, 6, 8, 9, 3]
    padded = states(torch.tensor([[*short, 3, 3], whole]))
    alone = FrozenStates(AutoModel.from_pretrained(encoder))
    assert torch.equal(padded[0], alone(torch.tensor([short]))[0, [0, 1, 2, 3, 3, 3]])
    assert torch.equal(padded[1], alone(torch.tensor([whole]))[0])
