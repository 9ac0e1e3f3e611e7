"""From the pairs of records in each stratum to estimates for the whole registry."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from extractor.audit.estimates import NOTHING, Stratum, Tally, estimate, ratio
from extractor.audit.measures import MEASURES, SURE, Pair, Rated, major_stage
from extractor.audit.results import Band, Cell, Scores

_ROW_BANDS = (0, 0.7, 0.85, SURE, 0.99, 1)
_STAGE_BANDS = (0, 0.7, 0.85, SURE, 1)


class Sample(NamedTuple):
    """Of one stratum. A report that has left the registry stands for the others that have, and adds to no total."""

    population: int
    pairs: Sequence[Pair]
    left: int = 0


def score(samples: Sequence[Sample], versions: list[str]) -> Scores:
    return Scores(
        versions=versions,
        measures={name: estimate(tallied(samples, each.tally, each.hides_errors)) for name, each in MEASURES.items()},
        row_confidence=list(_bands(samples, lambda pair: pair.rated_rows, _ROW_BANDS)),
        stage_confidence=list(_bands(samples, lambda pair: pair.rated_stages, _STAGE_BANDS)),
        stage_confusion=_confusion(samples),
    )


def tallied(samples: Sequence[Sample], tally: Callable[[Pair], Tally], hides_errors: bool = False) -> list[Stratum]:
    return [
        Stratum(each.population, Counter([*map(tally, each.pairs), *[NOTHING] * each.left]), hides_errors)
        for each in samples
    ]


def _bands(samples: Sequence[Sample], answers: Callable[[Pair], Rated], edges: Sequence[float]) -> Iterator[Band]:
    def tallies(lowest: float, highest: float, pair: Pair) -> dict[str, Tally]:
        rated = answers(pair)
        own = [each for each in rated if lowest <= each[0] < highest or each[0] == highest == 1]
        confidence, right = (sum(each[side] for each in own) for side in (0, 1))
        return {"share": (len(own), len(rated)), "confidence": (confidence, len(own)), "right": (right, len(own))}

    def strata(name: str, of: Callable[[Pair], dict[str, Tally]]) -> list[Stratum]:
        return tallied(samples, lambda pair: of(pair)[name])

    for lowest, highest in pairwise(edges):
        of = partial(tallies, lowest, highest)
        if right := estimate(strata("right", of)):
            share, confidence = (ratio(strata(name, of)) or 0 for name in ("share", "confidence"))
            yield Band(lowest=lowest, highest=highest, share=share, confidence=confidence, right=right)


def _confusion(samples: Sequence[Sample]) -> list[Cell]:
    cells: dict[tuple[str, str], Cell] = {}
    for population, pairs, left in samples:
        for pair in pairs:
            truth, stage = major_stage(pair.truth), major_stage(pair.stage)
            cell = cells.setdefault((truth, stage), Cell(registrar=truth, extractor=stage, sampled=0, estimated=0))
            cell.sampled += 1
            cell.estimated += population / (len(pairs) + left)
    return [cells[key] for key in sorted(cells)]
