"""Lesion rows, and the spread of tumour within the lungs."""

from typing import Any

from extractor.facts.anatomy.places import Atlas, Place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.evidence import described, evidence
from extractor.facts.rows.tellings import Telling
from extractor.facts.terms import SURENESS, Term
from extractor.records.report_facts import Deposit
from extractor.records.rows import Assertion, Lesion

_PRECEDENCE = ("benign", "satellite", "primary", "metastasis")  # between equally sure calls, the later wins


def lesion_row(graph: Graph, lesion: Telling, other_cancer: bool) -> Lesion:
    calls = [(name, each) for each in lesion.verdicts if (name := _suspicion(each, lesion, other_cancer))]
    suspicion, verdict = max(calls, key=lambda call: _weight(call[0], call[1], lesion), default=(None, None))
    nouns = {code for each in lesion.tellings for code in graph.lexicon.codes("mass", each.head.text)}
    remarks = {
        "only_called_malignant": suspicion == "primary"
        and all("bare" in each.codes for name, each in calls if name == "primary"),
        "unmeasured_mass": not lesion.long_mm and bool(nouns & {"mass", "tumour"}) and "nodule" not in nouns,
        "hilar": not lesion.lobe and _is_hilar(graph, lesion),
        "spans_lobes": not (lesion.lobe or lesion.multiple)
        and len({each.lobe for each in lesion.places} - {None}) > 1
        and lesion.side != "bilateral",
    }
    segments = {place.segment for place in lesion.places if place.segment}
    fields: dict[str, Any] = {"side": lesion.side, "lobe": lesion.lobe, "suspicion": suspicion, **lesion.values}
    return Lesion(
        **fields,
        segment=segments.pop() if len(segments) == 1 and lesion.lobe else None,
        multiple=lesion.multiple,
        suspicion_assertion=_assertion(verdict) if verdict else None,
        traits=sorted(lesion.traits | {trait for trait, holds in remarks.items() if holds}),
        evidence=evidence(graph, [*(term for each in lesion.tellings for term in each.terms), *lesion.verdicts]),
    )


def _is_hilar(graph: Graph, lesion: Telling) -> bool:
    """At the hilum or in a main bronchus. A perihilar lesion is only near them."""
    places = [term for each in lesion.tellings for term in each.head.said("L", "Br")]
    return any(
        "main_bronchus" in graph.lexicon.codes("airway", term.text)
        if term.tag == "Br"
        else "hilum" in dict(graph.lexicon.scan("place", term.text))
        for term in places
    )


def _assertion(verdict: Term) -> Assertion:
    """A cancer that is known from before is still the lesion's."""
    return verdict.assertion if verdict.holds else "present"


def _suspicion(verdict: Term, lesion: Telling, other_cancer: bool) -> str | None:
    if verdict.tag == "Ben":
        return "benign"
    if verdict.tag == "Met":
        return "satellite" if "satellite" in verdict.codes else "metastasis"
    if "other" in verdict.codes:
        return "metastasis" if verdict.counts and "lung" not in verdict.codes else None
    if any("satellite" in each.codes for each in lesion.head.said("Met")):
        return "satellite"
    is_bare = "bare" in verdict.codes
    may_be_spread = (is_bare and lesion.multiple) or (
        other_cancer and (is_bare or lesion.multiple or not verdict.holds)
    )
    is_spread = may_be_spread and not verdict.names_lung
    return "primary" if "lung" in verdict.codes and not is_spread else None


def _weight(name: str, verdict: Term, lesion: Telling) -> tuple[int, ...]:
    counts = _assertion(verdict) != "possible"
    own_cancer = counts and name == "primary" and not lesion.multiple and "bare" not in verdict.codes
    sureness = SURENESS["present" if counts and name == "metastasis" else _assertion(verdict)]
    return own_cancer, counts, sureness, _PRECEDENCE.index(name)


def lung_deposits(graph: Graph, atlas: Atlas, lesions: list[Telling], rows: list[Lesion]) -> list[Deposit]:
    deposits = [each for lesion, row in zip(lesions, rows, strict=True) for each in _of_lesion(lesion, row)]
    passed = {verdict for lesion in lesions for verdict in lesion.verdicts}
    for head in graph.holding("Met"):
        # Lymphangitic spread, and lung metastases that are only thought possible, are no lesion.
        if "lymphangitic" in head.codes or ("lung" in head.codes and head not in passed):
            kind = next((code for code in ("lymphangitic", "satellite") if code in head.codes), "metastasis")
            placed = [head] if atlas.side(head) else head.targets
            places = [place for each in placed for place in atlas.lung_places(each) if place.side]
            spans = evidence(graph, described(head))
            deposits += [Deposit(each.side, each.lobe, kind, head.assertion, spans) for each in places or [Place(head)]]
    return deposits


def _of_lesion(lesion: Telling, row: Lesion) -> list[Deposit]:
    if row.suspicion not in ("metastasis", "satellite") or not row.suspicion_assertion:
        is_open = any(each.tag == "Met" and each.holds for each in lesion.verdicts) and row.suspicion != "primary"
        return [Deposit(row.side, row.lobe, "metastasis", "possible", row.evidence)] * is_open
    told = [place for each in lesion.tellings if each.multiple or each is lesion for place in each.extent]
    places = [place for place in [*lesion.places, *told] if place.side or place.relative]
    kind = "diffuse" if "diffuse" in lesion.traits else row.suspicion
    told_by_kind = "same_lobe" if kind == "satellite" else None  # a satellite is in the same lobe anyway
    where = [
        (each.side, each.lobe, each.relative if each.relative not in (None, told_by_kind) else kind) for each in places
    ]
    where = where or [(None, None, kind)]
    return [Deposit(*each, row.suspicion_assertion, row.evidence) for each in dict.fromkeys(where)]
