from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.facts.anatomy.numbers import numbered_stations
from extractor.facts.sizes import read_size, read_volume
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon


@pytest.mark.parametrize(
    ("language", "text", "millimetres"),
    [
        ("zh", "2.1×3.0CM", [30, 21]),
        ("zh", "3cm×21mm", [30, 21]),
        ("zh", "4.26*3.18CM", [42.6, 31.8]),
        ("zh", "7至4毫米", [7]),
        ("zh", "５㎜", [5]),
        ("zh", "11.5×7.2", []),
        ("en", "3x2 cm x 2.5 cm", [30, 25, 20]),
        ("en", "8 by 6 centimeters", [80, 60]),
        ("en", "twenty-four millimetres", [24]),
        ("en", "one point five cm", [15]),
        ("es", "3,2 por 4 cm", [40, 32]),
        ("es", "un centímetro", [10]),
    ],
)
def test_sizes(language, text, millimetres):
    assert read_size(fold(text), lexicon(language)).millimetres(None) == millimetres


@settings(derandomize=True)
@given(
    st.lists(st.integers(1, 1500), min_size=1, max_size=3),
    st.sampled_from(["x", " × ", "*", "cm X "]),
    st.sampled_from(".,"),
)
def test_centimetres_convert_exactly(tenths_of_mm, times, point):
    text = times.join(str(Decimal(each) / 100).replace(".", point) for each in tenths_of_mm) + "cm"
    expected = sorted((each / 10 for each in tenths_of_mm), reverse=True)
    assert read_size(fold(text), lexicon("es")).millimetres(None) == expected


@pytest.mark.parametrize(("text", "volume"), [("268 mm3", 268), ("1,767 mm³", 1767), ("0.5 cm3", 500), ("36 hu", None)])
def test_volumes(text, volume):
    assert read_volume(text, lexicon("en")) == volume


@pytest.mark.parametrize(
    ("language", "text", "stations"),
    [
        ("zh", "纵隔2R、4L、7区", "2/right 4/left 7/None"),
        ("zh", "4R/L组", "4/bilateral"),
        ("zh", "4-6组", "4/None 5/None 6/None"),
        ("en", "stations 10L and 11R", "10/left 11/right"),
    ],
)
def test_numbered_stations(language, text, stations):
    assert [f"{number}/{side}" for number, side in numbered_stations(fold(text), lexicon(language))] == stations.split()
