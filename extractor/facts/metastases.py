"""Metastasis rows: one for each site, with whether it holds one deposit or several."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.facts.lesions import merged_spans
from extractor.facts.measurements import measurements
from extractor.facts.mentions import Mention
from extractor.facts.places import Place
from extractor.facts.report_facts import Deposit
from extractor.facts.rows import Assertion, Metastasis, Span
from extractor.facts.scope import SURENESS
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_SITES = schema("anatomy")["sites"]
_VAGUE = ("unknown", "soft_tissue", "chest_wall")
_NEVER_SITES = schema("anatomy")["landmarks"]["organs"]


class _Told(NamedTuple):
    site: str
    organ: str | None
    assertion: Assertion
    number: str | None
    evidence: list[Span]
    size: tuple[str | None, float] | None = None  # two sizes, or two sides, are two deposits


def metastasis_rows(mentions: list[Mention], deposits: list[Deposit], lexicon: Lexicon) -> list[Metastasis]:
    told = [_Told("lung", None, each.assertion, None, each.evidence) for each in deposits if each.kind != "satellite"]
    told += [each for mention in mentions if mention.head.holds for each in _tell(mention, lexicon)]
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in told:
        rows.setdefault((each.site, each.organ), []).append(each)
    return [_row(site, organ, own, mentions) for (site, organ), own in rows.items()]


def _row(site: str, organ: str | None, told: list[_Told], mentions: list[Mention]) -> Metastasis:
    assertion = max((each.assertion for each in told), key=SURENESS.__getitem__)
    numbers = {each.number for each in told if each.assertion != "possible" or assertion == "possible"}
    if len({each.size for each in told if each.size and each.assertion != "possible"}) > 1:
        numbers.add("multiple")
    if not numbers - {None}:  # the impression calls it, and the findings count it
        described = [
            each
            for each in mentions
            if each.head.holds and each.what in ("organ", "finding") and not each.verdict("benign")
        ]
        numbers = {
            _number(each, own) for each in described
            if (own := [place for place in each.places if _site(place) == (site, organ)]) and (each.what == "organ" or "destruction" in each.head.codes)
        }  # fmt: skip
    fields: dict[str, Any] = {
        "site": site,
        "number": next((each for each in ("multiple", "single") if each in numbers), None),
    }
    return Metastasis(
        **fields,
        organ=organ,
        assertion=assertion,
        evidence=merged_spans([span for each in told for span in each.evidence]),
    )


def _site(place: Place) -> tuple[str, str | None] | None:
    if place.kind == "pleura":
        return "pleura", None
    if place.kind != "organ" or place.name in _NEVER_SITES:
        return None
    site = _SITES.get(place.name, "other")
    return site, place.name if site == "other" and place.name not in ("other", "unknown") else None


def _tell(mention: Mention, lexicon: Lexicon) -> Iterator[_Told]:
    head, places = mention.head, mention.places
    if mention.what == "metastasis":
        assertion: Assertion | None = head.assertion
    elif mention.what == "lesion":  # one noun for the lungs and other organs
        assertion = mention.verdict("metastasis")
        places = [place for place in places if place.first and "and" in place.first.links and place.name != "fissural"]
    elif mention.what in ("effusion", "pleural") or any(
        place.kind == "pleura" or place.name == "pericardium" for place in mention.places
    ):
        assertion = mention.verdict("metastasis", "malignancy") if mention.what != "node" else None
    else:
        assertion = mention.verdict("metastasis") if mention.what in ("organ", "finding", "opacity") else None
    if not assertion:
        return
    if mention.what == "effusion":
        places = [place for place in places if place.kind == "pleura" or place.name == "pericardium"] or (
            [Place("pleura")] if "pleural" in head.codes else []
        )
        others = [each for verdict in mention.verdicts for each in verdict.subjects if each is not mention]
        if any(each.what not in ("effusion", "pleural", "finding") for each in others):
            return
    sure = not (head.aside or mention.inherited or "lymphangitic" in head.codes)
    places = [
        place for place in places if place.name != "unknown" or (sure and place.first and place.first.confidence > 0.9)
    ]
    if any(_site(place) and place.name not in _VAGUE for place in places):
        places = [place for place in places if place.name not in _VAGUE]
    if not places and mention.has("density", "bone"):
        places = [Place("organ", "bone")]
    for site, organ in dict.fromkeys(filter(None, map(_site, places))):
        own = [place for place in places if _site(place) == (site, organ)]
        sizes = [each.millimetres[0] for each in measurements(mention, lexicon) if not each.prior]
        size = (own[0].side if site == "adrenal" else None, round(sizes[0] / 2)) if sizes else None
        yield _Told(site, organ, assertion, _number(mention, own), mention.evidence, size)


def _number(mention: Mention, places: list[Place]) -> str | None:
    calls = [mention] if mention.what == "metastasis" else mention.verdicts
    sides = {place.side for place in places}
    counted = sum(place.count for place in places) > 1
    if mention.has("degree", "single"):
        return "single"
    shared = len({_site(place) for place in mention.places}) > 1 or any(len(each.subjects) > 1 for each in calls)
    if (
        mention.plural
        or counted
        or ("bilateral" in sides and places[0].name != "liver")
        or sum(term.kind == "size" for term in mention.modifiers) > 1
    ):
        return "multiple"
    if mention.what != "metastasis":
        return "single"
    if "plural" in mention.head.codes and not shared:
        return "multiple"
    one = "one" in mention.head.codes and "a" in mention.lead
    return (
        "single"
        if one or mention.has("size") or (places[0].name == "adrenal" and places[0].side) or places[0].count == 1
        else None
    )
