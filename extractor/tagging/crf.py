"""A linear-chain CRF over the legal tag sequences alone."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_LEAST_SCORE = -30.0  # below the best tag's; keeps each step's total above zero in float32


class Crf(nn.Module):
    """pytorch-crf gives the same loss when every transition is legal, but takes as long as the BiLSTM to do so."""

    illegal_starts: Tensor
    illegal_transitions: Tensor

    def __init__(self, illegal_starts: NDArray[np.float32], illegal_transitions: NDArray[np.float32]) -> None:
        super().__init__()
        count = len(illegal_starts)
        self.start_transitions = nn.Parameter(torch.zeros(count))
        self.end_transitions = nn.Parameter(torch.zeros(count))
        self.transitions = nn.Parameter(torch.zeros(count, count))
        self.register_buffer("illegal_starts", torch.from_numpy(illegal_starts), persistent=False)
        self.register_buffer("illegal_transitions", torch.from_numpy(illegal_transitions), persistent=False)

    def scores(self) -> tuple[Tensor, Tensor, Tensor]:
        """For starting on each tag, for going from each to each, and for ending on each."""
        starts = self.start_transitions + self.illegal_starts
        return starts, self.transitions + self.illegal_transitions, self.end_transitions

    def loss(self, emissions: Tensor, tags: Tensor) -> Tensor:
        """The batch's negative log likelihood. A window may open inside an entity, so any first tag is legal here."""
        _, transitions, ends = self.scores()
        emissions = (emissions - emissions.detach().amax(dim=-1, keepdim=True)).clamp(min=_LEAST_SCORE)
        path = emissions.gather(2, tags[..., None]).sum() + transitions[tags[:, :-1], tags[:, 1:]].sum()
        path = path + self.start_transitions[tags[:, 0]].sum() + ends[tags[:, -1]].sum()
        # The forward algorithm on probabilities, scaled at each step: one small product a token.
        first, *others = emissions.exp().unbind(dim=1)
        shares, moves, totals = first * self.start_transitions.exp(), transitions.exp(), []
        for emission in others:
            totals.append(shares.detach().sum(dim=1, keepdim=True))
            shares = shares @ moves * (emission / totals[-1])
        totals.append(shares @ ends.exp()[:, None])
        return torch.cat(totals).log().sum() - path
