"""Finding rows: effusions, collapse, obstruction, emphysema, and the signs of a lung lesion."""

from typing import Any, NamedTuple

from extractor.facts.linking.relations import objects
from extractor.facts.mention import Mention
from extractor.facts.rows.lesion_drafts import Draft
from extractor.facts.scope.hedging import surest
from extractor.facts.terms import Place, has, has_side
from extractor.records.rows import Assertion, Finding, Span, merged_spans
from extractor.text.lexicon import Lexicon

_SIGNS = ("spiculation", "lobulation", "cavitation")
_TUMOURS = ("lesion", "malignancy")


class _Told(NamedTuple):
    name: str
    side: str | None
    assertion: Assertion
    evidence: Span
    obstructive: bool | None = None


def finding_rows(mentions: list[Mention], lesions: list[Draft], lexicon: Lexicon) -> list[Finding]:
    told = [each for mention in mentions if mention.head.holds for each in _tell(mention, lexicon)]
    told += [each for lesion in lesions for each in _signs(lesion, lexicon)]
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in sorted(told, key=lambda each: (each.side is None, each.side != "bilateral")):
        sides = [side for name, side in rows if name == each.name]
        side = "bilateral" if "bilateral" in sides else each.side or next(iter(sides), None)
        rows.setdefault((each.name, side), []).append(each)
    return sorted((_row(name, side, own) for (name, side), own in rows.items()), key=lambda row: row.evidence)


def _row(name: str, side: str | None, told: list[_Told]) -> Finding:
    fields: dict[str, Any] = {"finding": name, "side": side, "assertion": surest(each.assertion for each in told)}
    obstructive = max((each.obstructive for each in told if each.obstructive is not None), default=None)
    return Finding(**fields, obstructive=obstructive, evidence=merged_spans(each.evidence for each in told))


def _signs(lesion: Draft, lexicon: Lexicon) -> list[_Told]:
    mentions = dict.fromkeys(each.mention for each in lesion.tellings)
    shapes = [term for each in mentions for term in [each.head, *each.modifiers] if term.kind in ("shape", "mass")]
    return [
        _Told(code, lesion.side, term.assertion, term.span)
        for term in shapes
        for code in lexicon.codes("shape", term.text)
        if term.holds and code in _SIGNS
    ]


def _tell(mention: Mention, lexicon: Lexicon) -> list[_Told]:
    head = mention.head
    tumour = mention.subject.places if mention.subject and mention.subject.what in _TUMOURS else []
    found: dict[str, list[Place]] = {}
    obstructive = None
    match mention.what:
        case "effusion":
            found = _effusions(mention)
        case "paop" | "benign":
            names, obstructive = _collapse(mention, lexicon)
            own = [place for place in mention.places if place.kind in ("lung", "side", "airway") and place.side]
            found = dict.fromkeys(names, own or tumour)
        case "finding" if head.codes[:1] == ("emphysema",):
            if not any(place.kind == "organ" or place.name == "mediastinum" for place in head.places):
                found = {"emphysema": head.places}
        case "obstruction" if not _is_surgical(mention):
            bronchi = [
                each for each in objects(mention) if each.kind == "airway" and each.name not in ("trachea", "carina")
            ]
            if bronchi or "airway" in head.codes:
                found = {"bronchial_obstruction": bronchi if has_side(bronchi) else tumour}
        case "retraction":
            if "pleural" in head.codes or any(
                each.kind == "pleura" or each.name == "fissural" for each in objects(mention)
            ):
                found = {"pleural_retraction": tumour}
        case "pleural" | "lesion" if pleura := _pleura_with_nodules(mention):
            found = {"pleural_nodule": pleura}
        case _:
            return []
    return [
        _Told(name, side, head.assertion, mention.evidence[0], obstructive)
        for name, places in found.items()
        for side in _sides(places)
    ]


def _sides(places: list[Place]) -> list[str | None]:
    return list(dict.fromkeys(place.side for place in places if place.side)) or [None]


def _is_surgical(obstruction: Mention) -> bool:
    """A bronchus that a surgeon cut off is not obstructed."""
    statement, number = obstruction.statement, obstruction.head.clause
    operated = any(term.means("gone", "resected") for term in statement.clause(number - 1) + statement.clause(number))
    return operated or any(place.name == "stump" for place in statement.places)


def _pleura_with_nodules(mention: Mention) -> list[Place]:
    """Where a mass is in the pleura: alone, or listed beside the lung."""
    if not mention.nouns & {"nodule", "mass", "tiny"} or (mention.head.aside and mention.inherited):
        return []
    pleura = [place for place in mention.places if place.kind == "pleura" and place.name != "fissural"]
    if mention.what == "pleural":
        return [place for place in pleura if place.name != "cavity" or "nodule" in mention.nouns]
    return [place for place in pleura if "and" in place.first.links and place.name != "fissure"]


def _effusions(mention: Mention) -> dict[str, list[Place]]:
    codes, places = mention.head.codes, mention.places
    pleura = [place for place in places if place.kind == "pleura" or place.name == "fissural"]
    by_default = codes == ("effusion",) and not has(places, "organ", "station", "vessel")
    found: dict[str, list[Place]] = {}
    if pleura or "pleural" in codes or by_default:
        found["pleural_effusion"] = pleura + [place for place in places if place.kind in ("side", "lung")]
    if "pericardial" in codes or any(place.name == "pericardium" for place in places):
        found["pericardial_effusion"] = []
    return found


def _collapse(mention: Mention, lexicon: Lexicon) -> tuple[list[str], bool | None]:
    """Which of atelectasis and obstructive pneumonia it is, and whether an obstruction is its cause."""
    codes = mention.head.codes
    if mention.what == "benign":
        shared = "infection" in codes and _shares_obstruction(mention, lexicon)
        return ["obstructive_pneumonia"] * shared, True
    obstructive = _is_obstructive(mention, lexicon)
    in_lung = mention.inherited or not has(mention.places, "organ")
    names = ["atelectasis"] * ("atelectasis" in codes and in_lung)
    if "pneumonia" in codes and (obstructive or (mention.subject and mention.subject.what in _TUMOURS)):
        return [*names, "obstructive_pneumonia"], obstructive is not False
    return names, obstructive


def _is_obstructive(mention: Mention, lexicon: Lexicon) -> bool | None:
    head, statement, subject = mention.head, mention.statement, mention.subject
    if lexicon.pattern("sentence", "not_to_hilum").search(statement.text):
        return False
    if "obstructive" in head.codes or _shares_obstruction(mention, lexicon):
        return True
    effusions = [term for term in statement.terms[: head.index][-6:] if term.kind == "effusion" and term.holds]
    if "passive" in head.codes or any("with" in statement.links_between(term, head) for term in effusions):
        return False
    blocked = any(term.kind == "obstruction" and term.holds and has(term.places, "airway") for term in statement.terms)
    by_tumour = subject and subject.statement is statement and subject.what in _TUMOURS
    caused = subject and by_tumour and "causing" in statement.links_between(subject.head, head)
    return True if blocked or caused or mention.has("relative", "distal") else None


def _shares_obstruction(mention: Mention, lexicon: Lexicon) -> bool:
    """In "obstructive collapse and pneumonia" one adjective serves both."""
    statement, head = mention.statement, mention.head
    neighbour = statement.previous(head) if lexicon.side_first else statement.next(head)
    later = head if lexicon.side_first else neighbour
    return neighbour.means("paop", "obstructive") and later.links <= {"and", "or", "with"}
