"""Lesion rows, and the spread of tumour within the lungs."""

from typing import Any

from extractor.facts.lesion_drafts import Draft
from extractor.facts.mentions import Mention
from extractor.facts.report_facts import Deposit
from extractor.facts.rows import Lesion, Span
from extractor.facts.scope import SURENESS

_PRECEDENCE = ("benign", "satellite", "primary", "metastasis")  # between equally sure calls, the later wins


def merged_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def lesion_row(lesion: Draft, other_cancer: bool) -> Lesion:
    segments = {place.segment for place in lesion.places if place.segment}
    calls = [(_suspicion(verdict, lesion, other_cancer), verdict) for verdict in lesion.verdicts]
    calls = [
        (name, verdict)
        for name, verdict in calls
        if name != "metastasis"
        or verdict.head.kind == "metastasis"
        or "other" not in verdict.head.codes
        or verdict.head.assertion != "possible"
    ]
    called_cancer = any(name == "primary" and verdict.head.assertion != "possible" for name, verdict in calls)

    def weight(call: tuple[str, Mention]) -> tuple[bool, bool, int, int]:
        name, head = call[0], call[1].head
        # "Lung cancer with metastases" reaches back to the tumour too, and does not make it a metastasis.
        own_cancer = name == "primary" and called_cancer and not lesion.multiple and head.time == "now"
        return (
            head.assertion != "possible" and own_cancer,
            head.time == "now" and head.assertion != "possible",
            3 if name == "metastasis" and head.assertion == "probable" else SURENESS[head.assertion],
            _PRECEDENCE.index(name),
        )

    suspicion, verdict = max(calls, key=weight) if calls else (None, None)
    fields: dict[str, Any] = {"side": lesion.side, "lobe": lesion.lobe, "suspicion": suspicion, **lesion.values}
    unnamed = suspicion == "primary" and all(
        "malignant" in each.head.codes and len(each.head.codes) == 1 and not each.places
        for name, each in calls
        if name == "primary"
    )
    return Lesion(
        **fields,
        segment=next(iter(segments)) if len(segments) == 1 and lesion.lobe else None,
        multiple=lesion.multiple,
        suspicion_assertion=verdict.head.assertion if verdict else None,
        traits=sorted(lesion.traits | ({"only_called_malignant"} if unnamed else set())),
        evidence=merged_spans([span for each in lesion.tellings for span in each.mention.evidence]),
    )


def _suspicion(verdict: Mention, lesion: Draft, other_cancer: bool) -> str:
    kind, codes = verdict.head.kind, set(verdict.head.codes)
    if kind == "benign":
        return "benign"
    if kind == "metastasis":
        return "satellite" if "satellite" in codes else "metastasis"
    named = bool(codes & {"lung", "primary", "several"}) or any(place.kind == "lung" for place in verdict.places)
    foreign = "other" in codes or any(place.kind == "organ" for place in verdict.places)
    return "metastasis" if foreign or (other_cancer and lesion.multiple and not named) else "primary"


def lung_deposits(lesions: list[Draft], rows: list[Lesion], mentions: list[Mention]) -> list[Deposit]:
    deposits = []
    for lesion, row in zip(lesions, rows, strict=True):
        doubted = row.suspicion == "benign" and any(each.head.kind == "metastasis" for each in lesion.verdicts)
        if doubted:
            deposits.append(Deposit(row.side, row.lobe, "metastasis", "possible", row.evidence))
        elif row.suspicion in ("metastasis", "satellite") and row.suspicion_assertion:
            told = [place for each in lesion.tellings if each.multiple == lesion.multiple for place in each.extent]
            places = [
                place
                for place in (lesion.extent + told if lesion.multiple else lesion.places)
                if place.side or place.name in ("same_lobe", "other_lobe")
            ]
            places = places or [place for place in told if place.name in ("same_lobe", "other_lobe")]
            kind = "diffuse" if "diffuse" in lesion.traits else row.suspicion
            deposits += [
                Deposit(
                    place.side,
                    place.lobe,
                    place.name if place.name.endswith("_lobe") else kind,
                    row.suspicion_assertion,
                    row.evidence,
                )
                for place in places
            ]
            deposits += [] if places else [Deposit(None, None, kind, row.suspicion_assertion, row.evidence)]
    for mention in mentions:
        head = mention.head
        if mention.what != "metastasis" or not head.holds:
            continue
        unseen = (
            head.assertion == "possible"
            or not mention.subjects
            or any(each.what == "opacity" for each in mention.subjects)
        )
        if "lymphangitic" in head.codes or (unseen and not any(mention in lesion.verdicts for lesion in lesions)):
            own = [
                place
                for each in [mention, *mention.subjects]
                for place in each.places
                if place.kind == "lung" or (place.kind == "side" and "lymphangitic" in head.codes)
            ]
            kind = "lymphangitic" if "lymphangitic" in head.codes else "metastasis"
            deposits += [Deposit(place.side, place.lobe, kind, head.assertion, mention.evidence) for place in own]
            deposits += (
                [Deposit(None, None, kind, head.assertion, mention.evidence)]
                if not own and kind == "lymphangitic"
                else []
            )
    return deposits
