"""Invented registries whose true accuracy is known, and audits of them."""

import random
from collections import Counter
from collections.abc import Mapping

from extractor.audit.estimates import estimate, ratio
from extractor.audit.measures import MEASURES, Pair
from extractor.audit.plan import reading_order
from extractor.audit.scoring import Sample, tallied
from extractor.records.record import Record
from tests.site import cancer, lesion, screen, stage

Population = dict[str, list[Pair]]
SIZES = {"staged": 500, "staged_flagged": 200, "suspect": 600, "screened": 900, "nodule": 2500, "clear": 5300}
# How often the extractor is wrong in each stratum: about whether there is a cancer, and about anything else.
GOOD = {
    "staged": (0.01, 0.05), "staged_flagged": (0.08, 0.35), "suspect": (0.03, 0.1), "screened": (0, 0.06),
    "nodule": (0.002, 0.05), "clear": (0.001, 0.005),
}  # fmt: skip
POOR = {name: (4 * cancers, min(4 * others, 0.6)) for name, (cancers, others) in GOOD.items()}
# The misses that a sample most easily lacks: a few, all in the largest stratum.
HIDDEN = {name: (0.015 * (name == "clear"), others) for name, (_, others) in GOOD.items()}
_GROUPS = ("IA2", "IB", "IIA", "IIIB", "IVA")
_LESIONS = ((9,), (9,), (9, 5), (9, 5, 4, 3))  # sizes


def record(*lesions, **parts) -> Record:
    return Record(report_id="r", lesions=list(lesions), **parts)


def pair(stratum: str, group: str, sizes: tuple[int, ...], cancer_is_wrong: bool, rest_is_wrong: bool) -> Pair:
    is_staged, is_flagged = stratum.startswith("staged"), stratum == "staged_flagged"
    sure = 0.65 if is_flagged else 0.9 if stratum == "suspect" else 0.96
    found = [] if stratum == "clear" else [lesion("RUL", size, confidence=sure) for size in sizes]
    given = stage(group).model_copy(update={"confidence": sure}) if is_staged else None
    categories = [screen(each) if stratum == "screened" else None for each in ("2", "3" if rest_is_wrong else "2")]
    truth = [cancer("RUL", 99), *found[1:]] if rest_is_wrong else found
    true_stage = stage("IIIA" if rest_is_wrong else group) if is_staged != cancer_is_wrong else None
    return Pair(
        record(*found, stage=given, lung_rads=categories[0], needs_review=is_flagged),
        record(*truth, stage=true_stage, lung_rads=categories[1]),
    )


def invent(errors: Mapping[str, tuple[float, float]]) -> Population:
    chance, made, population = random.Random(0), {}, {}
    for name, size in SIZES.items():
        kinds = [
            (name, chance.choice(_GROUPS), chance.choice(_LESIONS), *(chance.random() < rate for rate in errors[name]))
            for _ in range(size)
        ]
        made |= {kind: pair(*kind) for kind in set(kinds)}
        population[name] = [made[kind] for kind in kinds]
    return population


def audit(population: Population, size: int, chance: random.Random) -> list[Sample]:
    sizes = Counter(reading_order(SIZES, size))
    return [Sample(len(pairs), chance.sample(pairs, sizes[name])) for name, pairs in population.items()]


def coverage(
    errors: Mapping[str, tuple[float, float]], size: int, audits: int, measures: list[str]
) -> dict[str, float]:
    """The share of the audits whose interval holds the true value."""
    population, chance, covered = invent(errors), random.Random(1), Counter()
    whole = [Sample(len(pairs), pairs) for pairs in population.values()]
    truths = {name: ratio(tallied(whole, MEASURES[name].tally)) for name in measures}
    for _ in range(audits):
        samples = audit(population, size, chance)
        for name, truth in truths.items():
            found = estimate(tallied(samples, MEASURES[name].tally, MEASURES[name].hides_errors), fillings=400)
            covered[name] += found.low <= truth <= found.high
    return {name: covered[name] / audits for name in measures}


if __name__ == "__main__":
    for title, rates in {"good": GOOD, "poor": POOR, "hidden misses": HIDDEN}.items():
        for reports in (60, 300):
            print(title, reports, coverage(rates, reports, 1000, list(MEASURES)))
