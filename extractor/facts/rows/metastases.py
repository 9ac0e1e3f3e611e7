"""Metastasis rows: one for each site, with whether it holds one deposit or several."""

from typing import Any, NamedTuple

from extractor.facts.linking.measurements import measurements
from extractor.facts.mention import Mention
from extractor.facts.scope.hedging import surest
from extractor.facts.terms import Place
from extractor.records.report_facts import Deposit
from extractor.records.rows import Assertion, Metastasis, Span, merged_spans
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_SITES, _ORGANS = schema("anatomy")["sites"], schema("anatomy")["organs"]
_SURE_OF_ORGAN = 0.9

Site = tuple[str, str | None]  # the contract's site, and the organ where that is "other"


class _Told(NamedTuple):
    site: Site
    assertion: Assertion
    evidence: list[Span]
    number: str | None = None
    rough_size: int | None = None  # two sizes are two deposits


def metastasis_rows(mentions: list[Mention], deposits: list[Deposit], lexicon: Lexicon) -> list[Metastasis]:
    told = [_Told(("lung", None), each.assertion, each.evidence) for each in deposits if each.kind != "satellite"]
    told += [each for mention in mentions if mention.head.holds for each in _tell(mention, lexicon)]
    sites = dict.fromkeys(each.site for each in told)
    return [_row(site, [each for each in told if each.site == site], mentions) for site in sites]


def _row(site: Site, told: list[_Told], mentions: list[Mention]) -> Metastasis:
    counted = [each for each in told if each.assertion != "possible"] or told
    # Often the impression makes the call, and the findings have the count.
    numbers = {each.number for each in counted if each.number} or _described(site, mentions)
    several = "multiple" in numbers or len({each.rough_size for each in counted if each.rough_size}) > 1
    fields: dict[str, Any] = {"site": site[0], "assertion": surest(each.assertion for each in told)}
    return Metastasis(
        **fields,
        organ=site[1],
        number="multiple" if several else "single" if "single" in numbers else None,
        evidence=merged_spans(span for each in told for span in each.evidence),
    )


def _described(site: Site, mentions: list[Mention]) -> set[str | None]:
    findings = [
        each
        for each in mentions
        if each.what == "finding" and (site[0] == "adrenal" or "destruction" in each.head.codes)
    ]
    lesions = [each for each in mentions if each.what == "organ"] + findings
    return {
        _number(each, own)
        for each in lesions
        if each.head.holds and not each.verdict("benign") and (own := [p for p in each.places if _site(p) == site])
    }


def _site(place: Place) -> Site | None:
    if place.kind == "pleura":
        return "pleura", None
    if place.kind != "organ" or place.name in _ORGANS["landmarks"]:
        return None
    site = _SITES.get(place.name, "other")
    return site, place.name if site == "other" and place.name not in ("other", "unknown") else None


def _tell(mention: Mention, lexicon: Lexicon) -> list[_Told]:
    assertion = _assertion(mention)
    if not assertion:
        return []
    places = _places(mention)
    sizes = [round(size.millimetres[0] / 2) for size in measurements(mention, lexicon) if not size.prior]
    by_site = {site: [place for place in places if _site(place) == site] for site in filter(None, map(_site, places))}
    return [
        _Told(
            site,
            assertion,
            mention.evidence,
            _agreed_number(own, lexicon) or _number(mention, own),
            next(iter(sizes), None),
        )
        for site, own in by_site.items()
    ]


def _is_serous(place: Place) -> bool:
    return place.kind == "pleura" or place.name == "pericardium"


def _assertion(mention: Mention) -> Assertion | None:
    if mention.what == "metastasis":
        return mention.head.assertion
    if not mention.verdicts or mention.what == "node":
        return None
    if any(each.head.means("malignancy", "other") for each in mention.verdicts) and not mention.verdict("metastasis"):
        return None  # a mesothelioma is no metastasis
    # In the pleura and the pericardium, whatever is malignant has spread there.
    if mention.what in ("effusion", "pleural") or (mention.what != "lesion" and any(map(_is_serous, mention.places))):
        return mention.verdict("metastasis", "malignancy")
    return mention.verdict("metastasis") if mention.what in ("lesion", "organ", "finding", "opacity") else None


def _places(mention: Mention) -> list[Place]:
    head, places = mention.head, mention.places
    if mention.what == "effusion":
        # A verdict over a mixed list does not make its effusion malignant.
        fellows = {each.what for verdict in mention.verdicts for each in verdict.subjects}
        spaces = list(filter(_is_serous, places)) or [Place("pleura")] * ("pleural" in head.codes)
        return spaces if fellows <= {"effusion", "pleural", "finding"} else []
    if mention.what == "lesion":  # one noun for the lungs and other organs
        places = [place for place in places if "and" in place.first.links and place.name != "fissural"]
    if head.means("metastasis", "pleural"):  # "carcinomatous pleurisy"
        places = [*places, Place("pleura")]
    direct = not (head.aside or mention.inherited or "lymphangitic" in head.codes)
    places = [each for each in places if each.name != "unknown" or (direct and each.first.confidence > _SURE_OF_ORGAN)]
    exact = [place for place in places if _site(place) and place.name not in _ORGANS["vague"]]
    return exact or places or [Place("organ", "bone")] * mention.has("density", "bone")


def _agreed_number(places: list[Place], lexicon: Lexicon) -> str | None:
    """In "metástasis hepáticas" only the adjective shows the plural."""
    plural = lexicon.pattern("sentence", "plural_adjective")
    return "multiple" if any(plural.fullmatch(place.first.text) for place in places) else None


def _number(mention: Mention, places: list[Place]) -> str | None:
    if mention.has("degree", "single"):
        return "single"
    both_sides = places[0].name != "liver" and any(place.side == "bilateral" for place in places)
    sizes = sum(term.kind == "size" for term in mention.modifiers)
    if mention.plural or both_sides or sizes > 1 or sum(place.count for place in places) > 1:
        return "multiple"
    if mention.what != "metastasis":
        return "single"
    codes = mention.head.codes
    # A plural that serves several sites does not count any one of them.
    if "plural" in codes and len({_site(place) for place in mention.places}) == 1 and len(mention.subjects) <= 1:
        return "multiple"
    one_gland = places[0].name == "adrenal" and places[0].side
    return "single" if ("one" in codes and "a" in mention.lead) or sizes or one_gland or places[0].count else None
