from datetime import date

import pytest

from extractor.guidelines.fleischner import fleischner
from extractor.guidelines.lung_rads import lung_rads
from extractor.records.report_facts import ReportFacts, Stated
from extractor.records.rows import Lesion, Node

EXAM = date(2025, 8, 31)


def nodule(long_mm, short_mm=None, density="solid", **fields):
    return Lesion(long_mm=long_mm, short_mm=short_mm, density=density, evidence=[(0, 1)], **fields)


def category(*lesions, **facts):
    return lung_rads(ReportFacts(lesions=list(lesions), **facts), True, EXAM).category


@pytest.mark.parametrize(
    ("bound", "fields", "below", "at"),
    [
        (6, {}, "2", "3"),
        (8, {}, "3", "4A"),
        (15, {}, "4A", "4B"),
        (4, {"change": "new"}, "2", "3"),
        (6, {"change": "new"}, "3", "4A"),
        (8, {"change": "new"}, "4A", "4B"),
        (8, {"change": "growing"}, "4A", "4B"),
        (6, {"density": "part_solid", "solid_mm": 3}, "2", "3"),
        (6, {"density": "part_solid", "solid_mm": 3, "change": "new"}, "3", "4A"),
        (30, {"density": "ground_glass"}, "2", "3"),
        (10, {"traits": ["perifissural", "oval", "smooth"]}, "2", "4A"),
    ],
)
def test_lung_rads_on_both_sides_of_each_size(bound, fields, below, at):
    assert (category(nodule(bound - 0.1, **fields)), category(nodule(bound, **fields))) == (below, at)


@pytest.mark.parametrize(
    ("lesion", "facts", "expected"),
    [
        (nodule(9, 6), {}, "3"),
        (nodule(20, density="part_solid", solid_mm=6), {}, "4A"),
        (nodule(20, density="part_solid", solid_mm=8), {}, "4B"),
        (nodule(12, density="part_solid", solid_mm=4, traits=["solid_part_changed"]), {}, "4B"),
        (nodule(5.5, prior_long_mm=4, change="growing"), {}, "2"),
        (nodule(5.6, prior_long_mm=4), {}, "4A"),
        (nodule(7, prior_long_mm=4), {"months_since_prior": 36}, "4B"),
        (nodule(7, change="stable"), {}, "2"),
        (nodule(10, change="stable"), {"months_since_prior": 3}, "3"),
        (nodule(20, density="calcified"), {}, "1"),
        (nodule(None, volume_mm3=300), {}, "4A"),
        (nodule(None, traits=["tiny"]), {}, "2"),
        (nodule(5, traits=["airway"]), {}, "4A"),
        (nodule(5, margin="spiculated"), {}, "2"),
        (nodule(7, margin="spiculated"), {}, "4X"),
        (nodule(7), {"nodes": [Node(region="hilar", evidence=[])]}, "4X"),
        (nodule(9), {"context": {"infection"}}, "0"),
        (nodule(16), {"context": {"infection"}}, "4B"),
    ],
)
def test_lung_rads(lesion, facts, expected):
    assert category(lesion, **facts) == expected


def test_a_stated_category_wins_and_sets_the_due_date():
    found = lung_rads(ReportFacts(lesions=[nodule(16)], stated_lung_rads=Stated("3S", [])), True, EXAM)
    assert (found.category, found.s_modifier, found.derived_category) == ("3", True, "4B")
    assert (found.due_date, found.flags) == (date(2026, 2, 28), ["stated_category_differs"])


def test_no_category_outside_screening_or_for_an_unmeasured_nodule():
    assert lung_rads(ReportFacts(lesions=[nodule(9)]), False, EXAM) is None
    assert lung_rads(ReportFacts(lesions=[nodule(None)]), True, EXAM) is None


@pytest.mark.parametrize(
    ("lesions", "rule", "due"),
    [
        ([nodule(5.4)], "solid_single_from_0_mm", None),
        ([nodule(6, 5)], "solid_single_from_6_mm", date(2026, 8, 31)),
        ([nodule(9, 8)], "solid_single_from_9_mm", date(2025, 11, 30)),
        ([nodule(9), nodule(3)], "solid_multiple_from_6_mm", date(2026, 2, 28)),
        ([nodule(7, density="ground_glass")], "ground_glass_single_from_6_mm", date(2026, 8, 31)),
        ([nodule(4, density="ground_glass", multiple=True)], "subsolid_multiple_from_0_mm", date(2026, 2, 28)),
        ([nodule(15, density="part_solid", solid_mm=9)], "large_solid_part_from_9_mm", date(2025, 11, 30)),
    ],
)
def test_fleischner(lesions, rule, due):
    found = fleischner(ReportFacts(lesions=lesions), 60, EXAM)
    assert (found.rule, found.due_date) == (rule, due)


@pytest.mark.parametrize(
    ("lesion", "context", "age"),
    [(nodule(7), set(), 34), (nodule(7), {"other_cancer"}, 60), (nodule(7, density="calcified"), set(), 60)],
)
def test_fleischner_does_not_apply(lesion, context, age):
    assert fleischner(ReportFacts(lesions=[lesion], context=context), age, EXAM) is None
