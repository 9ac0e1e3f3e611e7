import pytest

from extractor.facts.terms import terms_of
from extractor.tagging.entities import Entity
from extractor.text.sentences import Sentence

NODES, LARGE = "Lymph", "Finding.enlargement"


@pytest.mark.parametrize(
    ("text", "found", "expected"),
    [
        ("node swelling", [(NODES, 0, 13, 0.3), (LARGE, 5, 13, 0.8)], [("node", "Ly"), ("swelling", "Big")]),
        ("swollen nodes", [(NODES, 0, 13, 0.9), (LARGE, 0, 7, 0.6)], [("swollen", "Big"), ("nodes", "Ly")]),
        ("adenomegaly", [(NODES, 0, 11, 0.9), (LARGE, 0, 11, 0.6)], [("adenomegaly", "Ly")]),
    ],
)
def test_a_noun_is_not_lost_to_a_word_that_it_overlaps(text, found, expected):
    entities = [Entity(label, ((start, end),), confidence) for label, start, end, confidence in found]
    terms = terms_of(text, [Sentence(0, len(text), "body", True, False)], [entities])
    assert [(term.text, term.tag) for term in terms] == expected
