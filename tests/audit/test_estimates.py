"""The arithmetic of an audit, against populations whose true accuracy is known."""

import random
from collections import Counter

import pytest
from scipy.stats import binomtest

from extractor.audit.estimates import Stratum, estimate
from extractor.audit.measures import MEASURES, Pair
from extractor.audit.plan import STRATA, forecast, reading_order
from extractor.audit.scoring import Sample, score
from tests.audit.population import GOOD, HIDDEN, POOR, SIZES, audit, coverage, invent, record
from tests.site import cancer, lesion, screen, stage


@pytest.mark.parametrize(("errors", "size"), [(GOOD, 60), (POOR, 300), (HIDDEN, 300)])
def test_the_intervals_hold_the_truth(errors, size):
    covered = coverage(errors, size, 60, ["sensitivity", "tnm", "lesion_f1"])
    assert min(covered.values()) >= 0.9  # of 60 audits, which a true 95% misses one time in thirty


@pytest.mark.parametrize("right", [0, 31, 40])
def test_one_large_stratum_has_the_exact_binomial_interval(right):
    found = estimate([Stratum(10**6, +Counter({(1, 1): right, (0, 1): 40 - right}))])
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(right, 40).proportion_ci()), abs=0.01)


def test_reading_every_report_leaves_no_doubt():
    found = estimate([Stratum(4, {(1, 1): 3, (0, 1): 1}), Stratum(2, {(0, 0): 2}, hides_errors=True)])
    assert (found.low, found.value, found.high, found.reports) == (0.75, 0.75, 0.75, 4)


def test_each_report_stands_for_its_share_of_its_stratum():
    def staged(group, **fields):
        return record(cancer("RUL", 20, confidence=0.97), stage=stage(group, **fields))

    right, other_n = Pair(staged("IB"), staged("IB")), Pair(staged("IB"), staged("IIB", n="N1"))
    invented, missed = Pair(staged("IB"), record()), Pair(record(), staged("IB"))
    screens = [Pair(*(record(lesion(), lung_rads=each and screen(each)) for each in both))
               for both in (("2", "2"), ("2", "3"), (None, "2"))]  # fmt: skip
    samples = [Sample(50, [right, right, other_n, invented], left=1), Sample(400, [missed, *screens])]
    scores = score(samples, [])
    assert {name: each.value for name, each in scores.measures.items()} == pytest.approx({
        "sensitivity": 30 / 130, "ppv": 3 / 4, "t": 1, "n": 2 / 3, "m": 1, "tnm": 2 / 3, "lesion_f1": 660 / 770,
        "lung_rads": 1 / 2, "lung_rads_found": 2 / 3, "unflagged_stages": 2 / 4, "sure_rows": 3 / 4,
    })  # fmt: skip
    assert [tuple(dict(cell).values()) for cell in scores.stage_confusion] == [
        ("I", "I", 2, 20), ("I", "no cancer", 1, 100), ("II", "I", 1, 10), ("no cancer", "I", 1, 10),
        ("no cancer", "no cancer", 3, 300),
    ]  # fmt: skip
    ((band,), stages) = scores.row_confidence, scores.stage_confidence
    assert (band.title, band.share, band.confidence, stages) == ("0.95 to 0.99", 1, pytest.approx(0.97), [])


def test_stages_are_compared_in_one_edition():
    eighth, ninth = stage("IIIA", n="N2"), stage("IIB", edition=9, n="N2a")
    assert Pair(record(stage=eighth, other_edition_stage=ninth), record(stage=ninth)).agrees_on("tnm")


def test_every_stretch_of_the_reading_has_the_shares_and_a_small_stratum_is_read_whole():
    order = reading_order(SIZES, 300)
    assert set(order[:6]) == set(STRATA)
    for stop in (100, 300):
        assert Counter(order[:stop]) == pytest.approx({name: stop * of for name, (_, of) in STRATA.items()}, abs=1)
    assert Counter(reading_order({"staged": 3, "clear": 900}, 50)) == {"staged": 3, "clear": 47}


def test_the_forecast_is_as_wide_as_an_audit_turns_out():
    nine_in_ten = dict.fromkeys(SIZES, (0, 0.1))
    scores = score(audit(invent(nine_in_ten), 300, random.Random(0)), [])
    expected = forecast(SIZES, Counter(reading_order(SIZES, 300)))
    for name in ("sensitivity", "tnm"):
        found = scores.measures[name]
        assert found.high - found.low == pytest.approx(expected[name].high - expected[name].low, abs=0.04)
    assert set(expected) <= set(MEASURES)
