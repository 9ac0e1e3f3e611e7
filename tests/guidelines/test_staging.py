from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.guidelines.primary import primaries
from extractor.guidelines.staging import derive_stage, edition_on
from extractor.guidelines.tnm import TNM
from extractor.records.report_facts import Deposit, ReportFacts, Stated
from extractor.records.rows import Finding, Invasion, Lesion, Metastasis, Node


def tumour(long_mm=15, **fields):
    defaults = {"side": "right", "lobe": "RUL", "suspicion": "primary", "suspicion_assertion": "present"}
    return Lesion(long_mm=long_mm, evidence=[(0, 5)], **(defaults | fields))


def node(region, side=None, **fields):
    return Node(region=region, side=side, evidence=[(5, 9)], **fields)


def invasion(structure, **fields):
    return Invasion(structure=structure, evidence=[(9, 12)], **fields)


def spread(site, number=None, **fields):
    return Metastasis(site=site, number=number, evidence=[(12, 15)], **fields)


def stage(lesion=None, edition=8, **facts):
    found = ReportFacts(**({"lesions": [lesion or tumour()], "context": {"nodes_mentioned"}} | facts))
    return derive_stage(found, primaries(found, "staging"), edition)


@pytest.mark.parametrize(
    ("bound", "up_to", "above"),
    [
        (10, "T1a", "T1b"),
        (20, "T1b", "T1c"),
        (30, "T1c", "T2a"),
        (40, "T2a", "T2b"),
        (50, "T2b", "T3"),
        (70, "T3", "T4"),
    ],
)
def test_t_on_both_sides_of_each_size(bound, up_to, above):
    assert (stage(tumour(bound)).t, stage(tumour(bound + 0.1)).t) == (up_to, above)
    assert stage(tumour(bound, traits=["larger_than_stated"])).t == above


@pytest.mark.parametrize(
    ("density", "total", "solid", "t"),
    [
        ("ground_glass", 30, None, "Tis"),
        ("ground_glass", 31, None, "T1a"),
        ("part_solid", 30, 5, "T1mi"),
        ("part_solid", 31, 5, "T1a"),
        ("part_solid", 45, 12, "T1b"),
        ("part_solid", 25, None, "T1c"),
        (None, None, None, "TX"),
    ],
)
def test_t_of_subsolid_and_unmeasured_tumours(density, total, solid, t):
    assert stage(tumour(total, density=density, solid_mm=solid)).t == t


@pytest.mark.parametrize(
    ("size", "invaded", "t"),
    [
        (15, invasion("visceral_pleura"), "T2a"),
        (45, invasion("main_bronchus"), "T2b"),
        (15, invasion("hilar_vessel"), "T1b"),
        (15, invasion("chest_wall"), "T3"),
        (15, invasion("nerve", nerve="phrenic"), "T3"),
        (15, invasion("nerve", nerve="recurrent_laryngeal"), "T4"),
        (None, invasion("great_vessel"), "T4"),
    ],
)
def test_t_by_invasion(size, invaded, t):
    assert stage(tumour(size), invasions=[invaded]).t == t


@pytest.mark.parametrize(
    ("side", "obstructive", "t"), [("right", True, "T2a"), ("right", None, "T1b"), ("left", True, "T1b")]
)
def test_only_obstructive_collapse_on_the_tumours_side_counts(side, obstructive, t):
    assert stage(findings=[Finding(finding="atelectasis", side=side, obstructive=obstructive, evidence=[])]).t == t


@pytest.mark.parametrize(
    ("deposit", "expected"),
    [
        (("right", "RUL", "metastasis"), ("T3", "M0")),
        ((None, None, "satellite"), ("T3", "M0")),
        (("right", "RLL", "metastasis"), ("T4", "M0")),
        (("left", "LUL", "metastasis"), ("T1b", "M1a")),
        (("bilateral", None, "metastasis"), ("T3", "M1a")),
        (("bilateral", None, "diffuse"), ("T4", "M1a")),
    ],
)
def test_separate_nodules(deposit, expected):
    found = stage(deposits=[Deposit(*deposit, "present", [])])
    assert (found.t, found.m) == expected


@pytest.mark.parametrize(
    ("nodes", "eighth", "ninth"),
    [
        ([], "N0", "N0"),
        ([node("axillary", "right")], "N0", "N0"),
        ([node("hilar")], "N1", "N1"),
        ([node("hilar", "left")], "N3", "N3"),
        ([node("mediastinal")], "N2", "N2"),
        ([node("mediastinal", "right", stations=["4R"])], "N2", "N2a"),
        ([node("mediastinal", "right", stations=["4R"]), node("subcarinal", stations=["7"])], "N2", "N2b"),
        ([node("mediastinal", stations=["5"])], "N3", "N3"),
        ([node("supraclavicular", "right")], "N3", "N3"),
    ],
)
def test_n_of_a_right_tumour(nodes, eighth, ninth):
    assert (stage(nodes=nodes).n, stage(nodes=nodes, edition=9).n) == (eighth, ninth)


@pytest.mark.parametrize(
    ("context", "n"), [(set(), "NX"), ({"full_report"}, "N0"), ({"nodes_mentioned", "nodes_unassessable"}, "NX")]
)
def test_n_with_no_counted_node(context, n):
    assert stage(context=context).n == n


@pytest.mark.parametrize(
    ("facts", "eighth", "ninth", "group"),
    [
        ({"metastases": [spread("pleura")]}, "M1a", "M1a", "IVA"),
        ({"metastases": [spread("pleura"), spread("liver", "single")]}, "M1b", "M1b", "IVA"),
        ({"metastases": [spread("liver")]}, "M1", "M1", "IV"),
        ({"metastases": [spread("bone", "multiple")]}, "M1c", "M1c1", "IVB"),
        ({"metastases": [spread("bone"), spread("brain")]}, "M1c", "M1c2", "IVB"),
        ({"nodes": [node("axillary", "left", metastatic="probable")]}, "M1b", "M1b", "IVA"),
        ({"nodes": [node("axillary", "left")]}, "M0", "M0", "IA2"),
    ],
)
def test_m(facts, eighth, ninth, group):
    assert (stage(**facts).m, stage(edition=9, **facts).m, stage(**facts).group) == (eighth, ninth, group)


def test_each_part_names_its_rule_and_what_rests_on_a_hedge():
    found = stage(invasions=[invasion("chest_wall", assertion="probable"), invasion("vertebra", assertion="possible")])
    assert (found.t, found.upper_bound.t, found.upper_bound.group) == ("T3", "T4", "IIIA")
    assert found.t_reason.model_dump() == {"rule": "invades_chest_wall", "evidence": [(9, 12)], "hedged": True}
    assert found.flags == ["possible_upstage", "uses_probable"]


def test_a_stated_stage_fills_or_raises_and_a_difference_is_flagged():
    stated = {"t": Stated("T2", []), "n": Stated("N1", [])}
    found = stage(tumour(None), stated_tnm=stated)
    assert (found.t, found.n, found.stated.n) == ("T2", "N1", "N1")
    assert "stated_stage_differs" in found.flags
    found = stage(tumour(45), stated_tnm={"t": Stated("T1c", [])})
    assert (found.t, found.stated.t, found.flags) == ("T2b", "T1c", ["stated_stage_differs"])


def test_two_primaries_do_not_upstage_each_other():
    found = stage(lesions=[tumour(12), tumour(26, side="left", lobe="LLL")])
    assert (found.t, found.m, found.primary, found.flags) == ("T1c", "M0", 1, ["multiple_primaries"])


@pytest.mark.parametrize(
    ("suspicion", "context"), [("benign", set()), ("metastasis", {"other_cancer"}), (None, {"resected"})]
)
def test_no_stage_whatever_the_indication(suspicion, context):
    assert primaries(ReportFacts(lesions=[tumour(suspicion=suspicion)], context=context), "staging") is None


@pytest.mark.parametrize(("day", "edition"), [(date(2024, 12, 31), 8), (date(2025, 1, 1), 9), (None, 9)])
def test_edition_follows_the_exam_date(day, edition):
    assert edition_on(day) == edition


HEDGES = st.sampled_from(["present", "probable", "possible"])
SIDES = st.sampled_from(["left", "right", "bilateral", None])


@settings(derandomize=True, max_examples=200)
@given(
    st.floats(1, 120),
    st.lists(st.builds(invasion, st.sampled_from(sorted(TNM["t_by_structure"])), assertion=HEDGES), max_size=3),
    st.lists(st.builds(node, st.sampled_from(sorted(TNM["n_by_region"])), SIDES, assertion=HEDGES), max_size=3),
    st.lists(st.builds(spread, st.sampled_from(["pleura", "bone", "liver"]), assertion=HEDGES), max_size=3),
    st.sampled_from([8, 9]),
)
def test_stage_has_a_group_ignores_order_and_lies_under_its_upper_bound(size, invasions, nodes, metastases, edition):
    found = stage(tumour(size), edition, invasions=invasions, nodes=nodes, metastases=metastases)
    turned = stage(tumour(size), edition, invasions=invasions[::-1], nodes=nodes[::-1], metastases=metastases[::-1])
    assert found.group is not None
    for part, order in TNM["order"].items():
        assert getattr(found, part) == getattr(turned, part)
        assert order.index(getattr(found, part)) <= order.index(getattr(found.upper_bound, part))
