"""A report's provisional stage: its parts, group, upper bound, stated stage and flags."""

import csv
from dataclasses import replace
from datetime import date
from functools import cache

from extractor.guidelines.primary import is_spread
from extractor.guidelines.tnm import TNM, Call, highest, m_calls, n_calls, rank, t_by_size, t_calls
from extractor.records.course import may_be_at
from extractor.records.guideline_results import Edition, Reason, Stage, Tnm
from extractor.records.report_facts import Deposit, ReportFacts
from extractor.records.rows import Lesion, merged_spans
from extractor.resources import SCHEMAS

_COUNTED = ("present", "probable")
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
    """`tumours` are the lesions that could be the primary. The one with the highest T is staged."""
    tumour = max(tumours, key=lambda each: (not each.multiple, rank("t", t_by_size(each))), default=None)
    facts = _with_malignant_nodules(facts, tumour, tumours)
    calls, flags = _calls(facts, tumour, edition, _COUNTED)
    upper, _ = _calls(facts, tumour, edition, (*_COUNTED, "possible"))
    stated = {part: each.value for part, each in facts.stated_tnm.items()}
    for part in calls.keys() & stated.keys():
        value = stated[part] if edition == 9 else _NINTH_ONLY.get(stated[part], stated[part])
        if _disagrees(value, calls[part].category) and not _fills(value, calls[part].category):
            flags.add("stated_stage_differs")
        if _fills(value, calls[part].category) or _raises(part, value, calls[part]):
            calls[part] = Call(value, "stated", facts.stated_tnm[part].evidence)
            upper[part] = highest(part, [upper[part], calls[part]])
    t, n, m = (call.category for call in calls.values())
    upper_t, upper_n, upper_m = (call.category for call in upper.values())
    checks = _checks(facts, tumour, m) | {
        "uses_probable": any(call.assertion == "probable" for call in calls.values()),
        "possible_upstage": (upper_t, upper_n, upper_m) != (t, n, m),
        "multiple_primaries": any(each is not tumour and not _is_spread(each, tumour) for each in tumours),
        "group_is_minimum": m == "M0" and (t == "T2" or (edition == 9 and n == "N2")),
    }
    flags |= {flag for flag, holds in checks.items() if holds} | {call.flag for call in calls.values() if call.flag}
    return Stage(
        edition=edition,
        t=t,
        n=n,
        m=m,
        group=stage_group(edition, t, n, m),
        primary=next((index for index, lesion in enumerate(facts.lesions) if lesion is tumour), None),
        t_reason=_reason(calls["t"]),
        n_reason=_reason(calls["n"]),
        m_reason=_reason(calls["m"]),
        upper_bound=Tnm(t=upper_t, n=upper_n, m=upper_m, group=stage_group(edition, upper_t, upper_n, upper_m)),
        stated=Tnm(**(dict.fromkeys(Tnm.model_fields) | stated)) if stated else None,
        flags=sorted(flags),
    )


def lesser_stage(main: Stage, lesions: list[Lesion], position: int) -> Stage:
    """Of a primary beside the one that the report stages. A report does not say whose any spread is, so it is NX."""
    size = t_by_size(lesions[position])
    is_local = main.m == "M0" and main.n == "N0"
    n, n_reason = (main.n, main.n_reason) if is_local else ("NX", Reason(rule="spread_of_either_primary", evidence=[]))
    m_reason = main.m_reason if main.m == "M0" else n_reason
    tnm = Tnm(t=size.category, n=n, m="M0", group=stage_group(main.edition, size.category, n, "M0"))
    flags = {"multiple_primaries", *filter(None, [size.flag]), *{"treated", "nodes_not_mentioned"} & {*main.flags}}
    return Stage(
        edition=main.edition, **tnm.model_dump(), primary=position, t_reason=_reason(size), n_reason=n_reason,
        m_reason=m_reason, upper_bound=tnm, stated=None, flags=sorted(flags),
    )  # fmt: skip


def untreated(stage: Stage) -> Stage:
    return stage.model_copy(update={"flags": [flag for flag in stage.flags if flag != "treated"]})


def _fills(stated: str, derived: str) -> bool:
    """A written category fills a part that the findings leave untold."""
    return derived in ("TX", "NX") or (derived == "M1" and stated.startswith("M1"))


def _raises(part: str, stated: str, derived: Call) -> bool:
    """The radiologist saw more than was written. A written category never lowers one."""
    return _disagrees(stated, derived.category) and rank(part, Call(stated, "stated", [])) > rank(part, derived)


def _disagrees(stated: str, derived: str) -> bool:
    return stated not in ("TX", "NX") and not (derived.startswith(stated) or stated.startswith(derived))


def _reason(call: Call) -> Reason:
    return Reason(rule=call.rule, evidence=merged_spans(call.evidence), hedged=call.assertion == "probable")


def _is_spread(lesion: Lesion, tumour: Lesion | None) -> bool:
    return lesion is not tumour and is_spread(lesion)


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
    flags = {call.flag for call in calls["t"] if call.flag and call.flag in ("possible_m1a", "lymphangitic_spread")}
    return {part: highest(part, found) for part, found in calls.items()}, flags


def _is_new_primary(facts: ReportFacts, tumour: Lesion | None) -> bool:
    """A second primary has had none of the first one's treatment, unless the report names it as treated."""
    there = [each for each in facts.statements if tumour and may_be_at(each, tumour)]
    is_treated = any(each.kind == "recurrence" or (each.kind == "treated" and each.lobe) for each in there)
    is_later = "resected" in facts.context or (tumour is not None and tumour.change == "new")
    return is_later and not is_treated and any(each.kind == "second_primary" for each in there)


def _checks(facts: ReportFacts, tumour: Lesion | None, m: str) -> dict[str, bool]:
    serous = ("pleural_effusion", "pericardial_effusion", "pleural_nodule")
    others = [lesion for lesion in facts.lesions if lesion is not tumour and lesion.density != "calcified"]
    nonregional = [node for node in facts.nodes if node.region not in TNM["n_by_region"]]
    return {
        "treated": bool(facts.context & {"treated", "resected"}) and not _is_new_primary(facts, tumour),
        "possible_m1a": m == "M0" and any(row.finding in serous for row in facts.findings),
        "nonregional_nodes": any(node.metastatic not in _COUNTED for node in nonregional),
        "indeterminate_nodules": any(lesion.suspicion_assertion not in _COUNTED for lesion in others),
    }
