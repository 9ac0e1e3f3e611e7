import pytest

from extractor.history.growth import doubling_days, growth_mm, recist_like
from tests.site import lesion


@pytest.mark.parametrize(
    ("then", "now", "days", "expected"),
    [
        ({"long_mm": 5}, {"long_mm": 10}, 300, 100),
        ({"long_mm": 6, "short_mm": 4}, {"long_mm": 11, "short_mm": 9}, 300, 100),
        ({"long_mm": 5}, {"long_mm": 6.5}, 300, None),
        ({"long_mm": 10}, {"long_mm": 5}, 300, None),
        ({"long_mm": 5}, {"long_mm": 10}, 0, None),
        ({}, {"long_mm": 10}, 300, None),
        ({"volume_mm3": 100}, {"volume_mm3": 125}, 100, 310.6),
        ({"volume_mm3": 100}, {"volume_mm3": 124}, 100, None),
    ],
)
def test_doubling_time(then, now, days, expected):
    assert doubling_days(lesion(**then), lesion(**now), days) == expected


def test_a_mean_is_not_compared_with_a_long_axis():
    assert growth_mm(lesion(long_mm=10, short_mm=4), lesion(long_mm=10)) == 0


@pytest.mark.parametrize(
    ("earlier", "now", "expected"),
    [
        ([30], 21, "partial_response"),
        ([30], 21.1, "stable"),
        ([30], 36, "progression"),
        ([30], 35.9, "stable"),
        ([30, 10], 14, "partial_response"),
        ([30, 10], 15, "progression"),
        ([9], 20, None),
    ],
)
def test_recist_like_on_both_sides_of_each_bound(earlier, now, expected):
    assert recist_like(earlier, now) == expected
