"""T, N and M, each as the highest that any rule gives, with that rule and its evidence."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from extractor.records.report_facts import Deposit, ReportFacts
from extractor.records.rows import Lesion, Node, Span
from extractor.resources import schema

TNM = schema("guidelines/tnm")


class Call(NamedTuple):
    """A category that one rule gives."""

    category: str
    rule: str
    evidence: list[Span]
    assertion: str = "present"
    flag: str | None = None


def rank(part: str, call: Call) -> int:
    return int(TNM["order"][part].index(call.category))


def highest(part: str, calls: list[Call]) -> Call:
    """Of equal calls, one that rests on no hedge."""
    return max(calls, key=lambda call: (rank(part, call), call.assertion == "present"))


def t_by_size(tumour: Lesion) -> Call:
    total, solid = tumour.long_mm, tumour.solid_mm
    if total and "larger_than_stated" in tumour.traits:  # "over 7 cm"
        total = math.nextafter(total, math.inf)
    small = total is not None and total <= TNM["subsolid"]["total_mm"]
    if tumour.density == "ground_glass" and total:
        return Call("Tis" if small else "T1a", "ground_glass_size", tumour.evidence)
    if tumour.density == "part_solid" and solid:
        if solid <= TNM["subsolid"]["solid_part_mm"]:
            return Call("T1mi" if small else "T1a", "solid_part_size", tumour.evidence)
        return Call(_size_table(solid), "solid_part_size", tumour.evidence)
    if total is None:
        return Call("TX", "no_size", tumour.evidence)
    return Call(
        _size_table(total),
        "size",
        tumour.evidence,
        flag="solid_size_unknown" if tumour.density == "part_solid" else None,
    )


def _size_table(long_mm: float) -> str:
    return next(str(t) for t, up_to_mm in TNM["t_by_size"].items() if long_mm <= up_to_mm)


def t_calls(facts: ReportFacts, tumour: Lesion | None) -> Iterator[Call]:
    if tumour:
        yield t_by_size(tumour)
    else:
        yield (
            Call("T0", "no_primary_seen", [])
            if "no_primary" in facts.context
            else Call("TX", "no_primary_described", [])
        )
    for invasion in facts.invasions:
        if t := TNM["t_by_nerve"].get(invasion.nerve) or TNM["t_by_structure"].get(invasion.structure):
            yield Call(t, f"invades_{invasion.nerve or invasion.structure}", invasion.evidence, invasion.assertion)
    side = tumour.side if tumour else None
    blocked = any(row.finding == "bronchial_obstruction" and _same_side(row.side, side) for row in facts.findings)
    for row in facts.findings:
        collapse = row.finding in ("atelectasis", "obstructive_pneumonia") and tumour and _same_side(row.side, side)
        if collapse and (row.obstructive or (row.obstructive is None and blocked)):
            yield Call(
                "T2a",
                f"obstructive_{row.finding.removeprefix('obstructive_')}",
                row.evidence,
                row.assertion,
                "hilar_extent_assumed",
            )
    for deposit in facts.deposits:
        if tumour and (call := _t_by_deposit(deposit, tumour)):
            yield call
        elif not tumour and deposit.kind in ("satellite", "same_lobe"):  # the word implies the primary
            yield Call("T3", "nodule_in_same_lobe", deposit.evidence, deposit.assertion)


def _same_side(first: str | None, second: str | None) -> bool:
    return {first, second} != {"left", "right"}


def _t_by_deposit(deposit: Deposit, tumour: Lesion) -> Call | None:
    def call(t: str, rule: str, flag: str | None = None) -> Call:
        return Call(
            t,
            rule,
            deposit.evidence,
            deposit.assertion,
            "lymphangitic_spread" if deposit.kind == "lymphangitic" else flag,
        )

    if not _same_side(deposit.side, tumour.side):
        return None
    if deposit.kind == "diffuse":
        return call("T4", "nodules_in_all_lobes", "nodule_lobes_unknown")
    if deposit.kind == "other_lobe" or (deposit.lobe and tumour.lobe and deposit.lobe != tumour.lobe):
        return call("T4", "nodule_in_other_ipsilateral_lobe")
    if deposit.kind in ("same_lobe", "satellite") or (deposit.lobe and deposit.lobe == tumour.lobe):
        return call("T3", "nodule_in_same_lobe")
    return call("T3", "nodule_in_unknown_lobe", "nodule_lobes_unknown" if deposit.side else "possible_m1a")


def n_calls(facts: ReportFacts, tumour: Lesion | None, edition: int, counted: tuple[str, ...]) -> Iterator[Call]:
    if "nodes_unassessable" in facts.context:
        yield Call("NX", "nodes_not_assessable", [])
    elif "nodes_mentioned" in facts.context:
        yield Call("N0", "no_counted_node", [])
    else:
        yield Call(
            "N0" if "full_report" in facts.context else "NX", "nodes_not_mentioned", [], flag="nodes_not_mentioned"
        )
    side = tumour.side if tumour and tumour.side != "bilateral" else None
    regional = [node for node in facts.nodes if node.region in TNM["n_by_region"] and node.assertion in counted]
    n2_nodes = []
    for node in regional:
        sides = _sides(node)
        in_region = {each for other in regional if other.region == node.region for each in _sides(other)}
        across = "bilateral" in sides or (bool(sides - {side}) if side else len(in_region) > 1)
        near, far = TNM["n_by_region"][node.region]
        rule = f"contralateral_{node.region}_node" if across and near != far else f"{node.region}_node"
        n = far if across else near
        yield Call(n, rule, node.evidence, node.assertion, "tumour_side_unknown" if sides and not side else None)
        n2_nodes += [node] if n == "N2" else []
    if edition == 9 and n2_nodes:
        yield from _n2_by_stations(n2_nodes)


def _n2_by_stations(nodes: list[Node]) -> Iterator[Call]:
    """Where the stations are not told, plain N2 stands."""
    stations = {station.rstrip("RL") for node in nodes for station in node.stations}
    untold = any(not node.stations for node in nodes)
    evidence = [span for node in nodes for span in node.evidence]
    assertion = "present" if all(node.assertion == "present" for node in nodes) else "probable"
    if len(stations) > 1 or (stations == {"7"} and untold):
        yield Call("N2b", "several_n2_stations", evidence, assertion)
    elif not untold:
        yield Call("N2a", "one_n2_station", evidence, assertion)


def _sides(node: Node) -> set[str]:
    return ({node.side} if node.side else set()) | (
        {"left"} if set(node.stations) & set(TNM["stations"]["always_left"]) else set()
    )


class _Distant(NamedTuple):
    system: str
    number: str | None
    evidence: list[Span]
    assertion: str


def m_calls(facts: ReportFacts, tumour: Lesion | None, edition: int, counted: tuple[str, ...]) -> Iterator[Call]:
    yield Call("M0", "no_metastasis_seen", [])
    sides = {deposit.side for deposit in facts.deposits if deposit.assertion in counted}
    for deposit in facts.deposits:
        both = (
            deposit.side == "bilateral"
            or {"left", "right"} <= sides
            or (deposit.kind, deposit.side) == ("diffuse", None)
        )
        if both or not _same_side(deposit.side, tumour.side if tumour else None):
            yield Call("M1a", "nodule_in_other_lung", deposit.evidence, deposit.assertion)
    distant = []
    for row in facts.metastases:
        if row.site in TNM["m"]["inside_chest"]:
            yield Call("M1a", f"{row.site}_metastasis", row.evidence, row.assertion)
        elif row.site != "lung" and row.assertion in counted:
            distant.append(_Distant(row.organ or row.site, row.number, row.evidence, row.assertion))
    for node in facts.nodes:
        if node.region not in TNM["n_by_region"] and node.metastatic and node.metastatic in counted:
            number = "multiple" if node.multiple or node.side == "bilateral" else "single"
            distant.append(_Distant("nodes", number, node.evidence, node.metastatic))
    if distant:
        yield _m_by_count(distant, edition)
    elif "distant_spread" in facts.context:
        yield Call("M1", "spread_to_unnamed_site", [])


def _m_by_count(distant: list[_Distant], edition: int) -> Call:
    evidence = [span for each in distant for span in each.evidence]
    assertion = "present" if all(each.assertion == "present" for each in distant) else "probable"
    if len(distant) > 1 or distant[0].number == "multiple":
        ninth = "M1c1" if len({each.system for each in distant}) == 1 else "M1c2"
        return Call("M1c" if edition == 8 else ninth, "several_distant_metastases", evidence, assertion)
    if distant[0].number == "single":
        return Call("M1b", "one_distant_metastasis", evidence, assertion)
    return Call("M1", "distant_metastases_of_unknown_number", evidence, assertion)
