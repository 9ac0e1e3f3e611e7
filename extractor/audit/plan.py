"""How many reports to take from each stratum, in what order to read them, and what precision that gives."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from extractor.audit.estimates import NOTHING, Estimate, Stratum, Tally, estimate
from extractor.audit.measures import MEASURES


class Share(NamedTuple):
    title: str
    of_sample: float


# By the extractor's own answer. registry/audits.py sorts the reports into them.
STRATA = {
    "staged": Share("Staged, not flagged", 0.25),
    "staged_flagged": Share("Staged and flagged", 0.15),
    "suspect": Share("No stage, but flagged or with a lesion of 8 mm or more", 0.15),
    "screened": Share("Other exams with a Lung-RADS category", 0.10),
    "nodule": Share("Other exams with a lung lesion", 0.15),
    "clear": Share("No lung lesion", 0.20),
}
SUPPOSED_RIGHT = 0.9
_STAGED = ("staged", "staged_flagged")
_FORECAST_FROM = {
    "sensitivity": _STAGED,
    "ppv": _STAGED,
    "tnm": _STAGED,
    "lesion_f1": (*_STAGED, "suspect", "screened", "nodule"),
    "lung_rads": ("screened",),
}


def reading_order(populations: Mapping[str, int], size: int) -> list[str]:
    """The stratum of each report in turn. Wherever the reading stops, the strata have their shares of what was read.

    A stratum that runs out leaves its places to the others.
    """
    turns = [
        (rank / share.of_sample, name)
        for name, share in STRATA.items()
        for rank in range(min(populations.get(name, 0), size))
    ]
    return [name for _, name in sorted(turns)[:size]]


def forecast(populations: Mapping[str, int], sampled: Mapping[str, int]) -> dict[str, Estimate | None]:
    """The intervals that the sample will give if it shows no missed cancer, and SUPPOSED_RIGHT of all else is right."""

    def supposed(measure: str, name: str) -> Stratum:
        right = 1 if measure == "sensitivity" else SUPPOSED_RIGHT
        shares: dict[Tally, float] = {(1, 1): right, (0, 1): 1 - right}
        shares = shares if name in _FORECAST_FROM[measure] else {NOTHING: 1}
        tallies = +Counter({tally: share * sampled[name] for tally, share in shares.items()})
        return Stratum(populations[name], tallies, MEASURES[measure].hides_errors)

    return {measure: estimate([supposed(measure, name) for name in sampled]) for measure in _FORECAST_FROM}
