"""A report's provisional stage: its parts, group, upper bound, stated stage and flags."""

import csv
from dataclasses import replace
from datetime import date
from functools import cache

from extractor.facts.report_facts import Deposit, ReportFacts
from extractor.facts.rows import Lesion
from extractor.guidelines.primary import is_called
from extractor.guidelines.results import Edition, Reason, Stage, Tnm
from extractor.guidelines.tnm import TNM, Call, highest, m_calls, n_calls, t_by_size, t_calls
from extractor.resources import SCHEMAS

_COUNTED = ("present", "probable")
_UNTOLD = ("TX", "NX", "M1")
_NINTH_ONLY = {"N2a": "N2", "N2b": "N2", "M1c1": "M1c", "M1c2": "M1c"}


def edition_on(exam_date: date | None) -> Edition:
    return 8 if exam_date and exam_date < TNM["ninth_edition_from"] else 9


@cache
def _groups(edition: int) -> dict[tuple[str, ...], str]:
    with (SCHEMAS / "guidelines" / f"tnm{edition}_stage_groups.csv").open(encoding="utf-8", newline="") as table:
        return {(row["t"], row["n"], row["m"]): row["group"] for row in csv.DictReader(table)}


def stage_group(edition: int, t: str, n: str, m: str) -> str | None:
    return _groups(edition).get((t, n, m)) or None


def derive_stage(facts: ReportFacts, tumours: list[Lesion], edition: Edition) -> Stage:
    tumour = max(
        tumours, key=lambda each: (not each.multiple, TNM["order"]["t"].index(t_by_size(each).category)), default=None
    )
    facts = _with_malignant_nodules(facts, tumour, tumours)
    calls, flags = _calls(facts, tumour, edition, _COUNTED)
    upper, _ = _calls(facts, tumour, edition, (*_COUNTED, "possible"))
    stated = {
        part: each.value if edition == 9 else _NINTH_ONLY.get(each.value, each.value)
        for part, each in facts.stated_tnm.items()
    }
    for part, call in list(calls.items()):
        if part not in stated:
            continue
        if call.category in _UNTOLD and (part != "m" or stated[part].startswith("M1")):
            calls[part] = Call(stated[part], "stated", facts.stated_tnm[part].evidence)
            upper[part] = highest(part, [upper[part], calls[part]])
        elif not (
            call.category.startswith(stated[part])
            or stated[part].startswith(call.category)
            or stated[part] in _UNTOLD[:2]
        ):
            flags.add("stated_stage_differs")
    t, n, m = (call.category for call in calls.values())
    bound = [call.category for call in upper.values()]
    flags |= _flags(facts, tumour, m) | {call.flag for call in calls.values() if call.flag}
    flags |= {"uses_probable"} if any(call.assertion == "probable" for call in calls.values()) else set()
    flags |= {"possible_upstage"} if bound != [t, n, m] else set()
    flags |= (
        {"multiple_primaries"}
        if any(each is not tumour and not _is_spread(each, tumour) for each in tumours)
        else set()
    )
    flags |= {"group_is_minimum"} if m == "M0" and (t == "T2" or (edition == 9 and n == "N2")) else set()
    t_reason, n_reason, m_reason = (
        Reason(rule=call.rule, evidence=call.evidence, hedged=call.assertion == "probable") for call in calls.values()
    )
    return Stage(
        edition=edition, t=t, n=n, m=m, group=stage_group(edition, t, n, m),
        primary=next((index for index, lesion in enumerate(facts.lesions) if lesion is tumour), None),
        t_reason=t_reason, n_reason=n_reason, m_reason=m_reason,
        upper_bound=Tnm(t=bound[0], n=bound[1], m=bound[2], group=stage_group(edition, *bound)),
        stated=Tnm(t=stated.get("t"), n=stated.get("n"), m=stated.get("m"), group=stated.get("group")) if stated else None,
        flags=sorted(flags),
    )  # fmt: skip


def _is_spread(lesion: Lesion, tumour: Lesion | None) -> bool:
    """Another nodule that is only called malignant is a separate tumour nodule, unless it is called a primary."""
    return (
        lesion is not tumour
        and "only_called_malignant" in lesion.traits
        and lesion.density not in ("ground_glass", "part_solid")
    )


def _with_malignant_nodules(facts: ReportFacts, tumour: Lesion | None, tumours: list[Lesion]) -> ReportFacts:
    deposits = [
        Deposit(each.side, each.lobe, "metastasis", each.suspicion_assertion or "present", each.evidence)
        for each in tumours if _is_spread(each, tumour)
    ]  # fmt: skip
    return replace(facts, deposits=facts.deposits + deposits) if deposits else facts


def _calls(
    facts: ReportFacts, tumour: Lesion | None, edition: int, counted: tuple[str, ...]
) -> tuple[dict[str, Call], set[str]]:
    parts = {
        "t": t_calls(facts, tumour),
        "n": n_calls(facts, tumour, edition, counted),
        "m": m_calls(facts, tumour, edition, counted),
    }
    calls = {part: [call for call in found if call.assertion in counted] for part, found in parts.items()}
    flags = {call.flag for call in calls["t"] if call.flag in ("possible_m1a", "lymphangitic_spread") and call.flag}
    return {part: highest(part, found) for part, found in calls.items()}, flags


def _flags(facts: ReportFacts, tumour: Lesion | None, m: str) -> set[str]:
    suspect = ("pleural_effusion", "pericardial_effusion", "pleural_nodule")
    checks = {
        "treated": bool(facts.context & {"treated", "resected"}),
        "possible_m1a": m == "M0" and any(row.finding in suspect for row in facts.findings),
        "nonregional_nodes": any(node.region not in TNM["n_by_region"] and node.metastatic not in _COUNTED for node in facts.nodes),
        "indeterminate_nodules": any(
            lesion is not tumour and lesion.density != "calcified" and not is_called(lesion, "benign", "metastasis", "satellite", "primary")
            for lesion in facts.lesions
        ),
    }  # fmt: skip
    return {flag for flag, holds in checks.items() if holds}
