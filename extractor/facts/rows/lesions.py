"""Lesion rows, and the spread of tumour within the lungs."""

from typing import Any

from extractor.facts.mention import Mention
from extractor.facts.rows.lesion_drafts import Draft
from extractor.facts.scope.hedging import SURENESS
from extractor.facts.terms import has
from extractor.records.report_facts import Deposit
from extractor.records.rows import Lesion, merged_spans

_PRECEDENCE = ("benign", "satellite", "primary", "metastasis")  # between equally sure calls, the later wins
_RELATIVE_LOBES = ("same_lobe", "other_lobe")


def lesion_row(lesion: Draft, other_cancer: bool) -> Lesion:
    calls = [(name, each) for each in lesion.verdicts if (name := _suspicion(each, lesion, other_cancer))]
    suspicion, verdict = max(calls, key=lambda call: _weight(call[0], call[1], lesion), default=(None, None))
    cancers = [each for name, each in calls if name == "primary"]
    unnamed = suspicion == "primary" and all(each.head.codes == ("malignant",) and not each.places for each in cancers)
    remarks = {"only_called_malignant": unnamed, "unmeasured_mass": lesion.is_mass and not lesion.long_mm}
    fields: dict[str, Any] = {"side": lesion.side, "lobe": lesion.lobe, "suspicion": suspicion, **lesion.values}
    return Lesion(
        **fields,
        segment=min(lesion.segments) if len(lesion.segments) == 1 and lesion.lobe else None,
        multiple=lesion.multiple,
        suspicion_assertion=verdict.head.assertion if verdict else None,
        traits=sorted(lesion.traits | {trait for trait, holds in remarks.items() if holds}),
        evidence=merged_spans(span for each in lesion.tellings for span in each.mention.evidence),
    )


def _suspicion(verdict: Mention, lesion: Draft, other_cancer: bool) -> str | None:
    kind, codes = verdict.head.kind, set(verdict.head.codes)
    if kind == "benign":
        return "benign"
    if kind == "metastasis":
        return "satellite" if "satellite" in codes else "metastasis"
    if "other" in codes or has(verdict.places, "organ"):
        return None if verdict.head.assertion == "possible" else "metastasis"
    of_lung = codes & {"lung", "primary", "several"} or has(verdict.places, "lung")
    return "metastasis" if other_cancer and lesion.multiple and not of_lung else "primary"


def _weight(name: str, verdict: Mention, lesion: Draft) -> tuple[int, ...]:
    head = verdict.head
    counts = head.time == "now" and head.assertion != "possible"
    # "Lung cancer with metastases" reaches back to the tumour too, and does not make it a metastasis.
    own_cancer = counts and name == "primary" and not lesion.multiple
    sureness = SURENESS["present" if counts and name == "metastasis" else head.assertion]
    return own_cancer, counts, sureness, _PRECEDENCE.index(name)


def lung_deposits(lesions: list[Draft], rows: list[Lesion], mentions: list[Mention]) -> list[Deposit]:
    deposits = [each for lesion, row in zip(lesions, rows, strict=True) for each in _of_lesion(lesion, row)]
    passed = {verdict for lesion in lesions for verdict in lesion.verdicts}
    for mention in mentions:
        if mention.what == "metastasis" and mention.head.holds and mention not in passed:
            deposits += _of_no_lesion(mention)
    return deposits


def _of_lesion(lesion: Draft, row: Lesion) -> list[Deposit]:
    if row.suspicion == "benign" and has((each.head for each in lesion.verdicts), "metastasis"):
        return [Deposit(row.side, row.lobe, "metastasis", "possible", row.evidence)]
    if row.suspicion not in ("metastasis", "satellite") or not row.suspicion_assertion:
        return []
    told = [place for each in lesion.tellings if each.multiple == lesion.multiple for place in each.extent]
    own = lesion.extent + told if lesion.multiple else lesion.places
    places = [place for place in own if place.side] or [place for place in told if place.name in _RELATIVE_LOBES]
    kind = "diffuse" if "diffuse" in lesion.traits else row.suspicion
    relative = ("other_lobe",) if kind == "satellite" else _RELATIVE_LOBES  # a satellite is in the same lobe anyway
    where = [(place.side, place.lobe, place.name if place.name in relative else kind) for place in places]
    return [Deposit(*each, row.suspicion_assertion, row.evidence) for each in where or [(None, None, kind)]]


def _of_no_lesion(mention: Mention) -> list[Deposit]:
    """Lymphangitic spread, and lung metastases that are named and not described."""
    head = mention.head
    places = [place for each in [mention, *mention.subjects] for place in each.places]
    if "lymphangitic" in head.codes:
        where = [(place.side, place.lobe) for place in places if place.kind in ("lung", "side")] or [(None, None)]
        return [Deposit(side, lobe, "lymphangitic", head.assertion, mention.evidence) for side, lobe in where]
    unseen = head.assertion == "possible" or all(each.what == "opacity" for each in mention.subjects)
    lungs = [place for place in places if place.kind == "lung" and unseen]
    return [Deposit(place.side, place.lobe, "metastasis", head.assertion, mention.evidence) for place in lungs]
