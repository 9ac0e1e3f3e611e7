"""A ratio of two totals in a stratified population, from a sample, with its 95% interval.

The interval comes from filling in the unread reports of each stratum many times over, by Pólya's urn (the Bayesian
bootstrap of a finite population). One more report goes into the urns: all wrong for the lower end, and all right for
the upper. So a sample with no error still leaves room for one, and for a single stratum this is Clopper and Pearson's
interval. Fay and Feuer (Stat Med 1997) widen the interval of a weighted sum in the same way.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.records.rows import Model

Tally = tuple[float, float]  # what one report adds to the numerator and to the denominator
NOTHING: Tally = (0, 0)

_FILLINGS = 4000
_TAIL = 0.025


class Stratum(NamedTuple):
    population: int
    tallies: Mapping[Tally, float]  # how many of the sampled reports have each
    hides_errors: bool = False  # it may hold errors although none of its sampled reports is in the denominator

    @property
    def sampled(self) -> int:
        return round(sum(self.tallies.values()))

    @property
    def weight(self) -> float:
        """How many reports each sampled one stands for."""
        return self.population / self.sampled

    def total(self, side: int) -> float:
        return sum(tally[side] * count for tally, count in self.tallies.items())


class Estimate(Model):
    value: float
    low: float
    high: float
    reports: int  # of the sample, those that it rests on


def ratio(strata: Sequence[Stratum]) -> float | None:
    """None where nothing in the sample is in the denominator."""
    right, among = (sum(each.weight * each.total(side) for each in strata) for side in (0, 1))
    return right / among if among else None


def estimate(strata: Sequence[Stratum], fillings: int = _FILLINGS) -> Estimate | None:
    """Every stratum must have a sampled report."""
    if (value := ratio(strata)) is None:
        return None
    reports = sum(count for each in strata for (_, among), count in each.tallies.items() if among)
    typical = sum(each.total(1) for each in strata) / reports
    seen = [each.total(1) > 0 for each in strata]
    exposed = [is_seen or each.hides_errors for is_seen, each in zip(seen, strata, strict=True)]
    low = np.quantile(_filled(strata, (0, typical), exposed, fillings), _TAIL)
    high = np.quantile(_filled(strata, (typical, typical), seen, fillings), 1 - _TAIL)
    return Estimate(value=value, low=min(low, value), high=max(high, value), reports=round(reports))


def _filled(strata: Sequence[Stratum], extra: Tally, takers: Sequence[bool], fillings: int) -> NDArray[np.float64]:
    """The ratio in each filling. The strata that take the extra report share it by how much it could matter."""
    random = np.random.default_rng(0)  # so that one sample always gives one interval
    shares = np.array([(each.weight - 1) * takes for each, takes in zip(strata, takers, strict=True)])
    shares = shares / (shares.sum() or 1)
    totals = np.zeros((fillings, 2))
    for each, share in zip(strata, shares, strict=True):
        tallies, counts = zip(*sorted(each.tallies.items()), strict=True)
        unread = random.multinomial(each.population - each.sampled, random.dirichlet([*counts, share], fillings))
        totals += (unread + np.array([*counts, 0])) @ np.array([*tallies, extra])
    ratios: NDArray[np.float64] = totals[:, 0] / totals[:, 1]
    return ratios
