"""Finding rows: effusions, collapse, obstruction, emphysema, and the signs of a lung lesion."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extractor.facts.lesion_drafts import Draft
from extractor.facts.lesions import merged_spans
from extractor.facts.mentions import Mention, last_list
from extractor.facts.places import Place
from extractor.facts.rows import Assertion, Finding, Span
from extractor.facts.scope import SURENESS
from extractor.facts.terms import RELATIONS
from extractor.text.lexicon import Lexicon

_SIGNS = ("spiculation", "lobulation", "cavitation")


class _Told(NamedTuple):
    name: str
    side: str | None
    assertion: Assertion
    evidence: list[Span]
    obstructive: bool | None = None


def finding_rows(mentions: list[Mention], lesions: list[Draft], lexicon: Lexicon) -> list[Finding]:
    told = [each for mention in mentions if mention.head.holds for each in _tell(mention, mentions, lexicon)]
    for lesion in lesions:
        for mention in dict.fromkeys(each.mention for each in lesion.tellings):
            told += [
                _Told(code, lesion.side, term.assertion, [term.span])
                for term in mention.modifiers if term.kind == "shape" and term.holds for code in term.codes if code in _SIGNS
            ]  # fmt: skip
            if "cavitation" in lexicon.codes("shape", mention.head.text):
                told.append(_Told("cavitation", lesion.side, "present", [mention.head.span]))
    rows: dict[tuple[str, str | None], list[_Told]] = {}
    for each in sorted(told, key=lambda each: (each.side is None, each.side != "bilateral")):
        sides = [side for name, side in rows if name == each.name]
        side = "bilateral" if "bilateral" in sides else sides[0] if sides and not each.side else each.side
        rows.setdefault((each.name, side), []).append(each)
    return sorted((_row(name, side, own) for (name, side), own in rows.items()), key=lambda row: row.evidence)


def _row(name: str, side: str | None, told: list[_Told]) -> Finding:
    causes = {each.obstructive for each in told}
    fields: dict[str, Any] = {"finding": name, "side": side}
    return Finding(
        **fields,
        assertion=max((each.assertion for each in told), key=SURENESS.__getitem__),
        obstructive=True if True in causes else False if False in causes else None,
        evidence=merged_spans([span for each in told for span in each.evidence]),
    )


def objects(relation: Mention) -> list[Place]:
    """What a relation acts on. With nothing of its own it takes the structure named nearest: "abuts it, and invades"."""
    own = [place for place in relation.places if place.kind != "side"]
    if own:
        return own
    statement, head = relation.statement, relation.head
    tubes = [place for place in statement.places if place.start < head.start and place.kind in ("airway", "vessel")]
    following = statement.terms[head.index + 1 : head.index + 2]
    if head.kind == "obstruction" and tubes and not any(term.kind in RELATIONS and term.places for term in following):
        return last_list(tubes)
    partners = [
        term
        for term in statement.terms
        if term is not head and term.places and (term.kind in RELATIONS or term.kind == "finding")
    ]
    partners = [term for term in partners if term.index < head.index or term.at - head.at < 2.5]
    if partners:
        return min(partners, key=lambda term: abs(term.at - head.at) - 3 * (term.index == head.index + 1)).places
    return [
        place
        for place in statement.places
        if place.start < head.start and place.kind in ("airway", "vessel", "pleura", "organ")
    ][-1:]


def _sides(places: list[Place]) -> list[str | None]:
    return list(dict.fromkeys(place.side for place in places if place.side)) or [None]


def _tell(mention: Mention, mentions: list[Mention], lexicon: Lexicon) -> Iterator[_Told]:
    head = mention.head
    names: list[tuple[str, list[Place]]] = []
    obstructive = None
    nearby = mention.subject.places if mention.subject and mention.subject.what in ("lesion", "malignancy") else []
    in_lung = [place for place in mention.places if place.kind in ("lung", "side", "airway") and place.side] or nearby
    if mention.what == "effusion":
        names = _effusions(mention)
    elif mention.what == "paop":
        obstructive = _is_obstructive(mention, lexicon)
        if "atelectasis" in head.codes and not any(
            place.kind == "organ" and not mention.inherited for place in mention.places
        ):
            names.append(("atelectasis", in_lung))
        if "pneumonia" in head.codes and (
            obstructive or (mention.subject and mention.subject.what in ("lesion", "malignancy"))
        ):
            names.append(("obstructive_pneumonia", in_lung))
            obstructive = obstructive is not False
    elif mention.what == "benign" and "infection" in head.codes and _shares_obstruction(mention, lexicon):
        names, obstructive = [("obstructive_pneumonia", in_lung)], True
    elif mention.what == "finding" and head.codes[:1] == ("emphysema",):
        if not any(place.kind == "organ" or place.name == "mediastinum" for place in head.places):
            names = [("emphysema", head.places)]
    elif mention.what == "obstruction":
        if any(place.name == "stump" for place in mention.statement.places) or any(
            term.kind == "gone" and "resected" in term.codes and head.clause - term.clause in (0, 1)
            for term in mention.statement.terms
        ):
            return  # cut off by a surgeon
        if airways := [
            place for place in objects(mention) if place.kind == "airway" and place.name not in ("trachea", "carina")
        ]:
            names = [("bronchial_obstruction", airways if any(place.side for place in airways) else nearby)]
        elif "airway" in head.codes:
            names = [("bronchial_obstruction", nearby)]
    elif mention.what == "retraction":
        if "pleural" in head.codes or any(
            place.kind == "pleura" or place.name == "fissural" for place in objects(mention)
        ):
            names = [("pleural_retraction", nearby)]
    elif mention.what in ("pleural", "lesion") and head.kind == "mass" and (pleura := pleural_places(mention)):
        nodular = mention.nouns & {"nodule", "mass", "tiny"} and not (head.aside and mention.inherited)
        names = [("pleural_nodule", pleura)] if nodular else []
    for name, places in names:
        yield from (_Told(name, side, head.assertion, mention.evidence[:1], obstructive) for side in _sides(places))


def pleural_places(mention: Mention) -> list[Place]:
    """Where a mass is in the pleura: alone, or listed beside the lung."""
    pleura = [place for place in mention.places if place.kind == "pleura" and place.name != "fissural"]
    if mention.what == "pleural":
        return [place for place in pleura if place.name != "cavity" or "nodule" in mention.nouns]
    return [place for place in pleura if place.first and "and" in place.first.links and place.name != "fissure"]


def _effusions(mention: Mention) -> list[tuple[str, list[Place]]]:
    codes, places = mention.head.codes, mention.places
    pleural = [place for place in places if place.kind == "pleura" or place.name == "fissural"]
    sided = [place for place in places if place.kind in ("side", "lung")]
    elsewhere = [place for place in places if place.kind in ("organ", "station", "vessel")]
    names = []
    if (
        pleural
        or "pleural" in codes
        or ("effusion" in codes and not elsewhere and "other" not in codes and "pericardial" not in codes)
    ):
        names.append(("pleural_effusion", pleural + sided))
    if "pericardial" in codes or any(place.name == "pericardium" for place in elsewhere):
        names.append(("pericardial_effusion", []))
    return names


def _is_obstructive(mention: Mention, lexicon: Lexicon) -> bool | None:
    head, statement = mention.head, mention.statement
    if "not_to_hilum" in lexicon.codes("sentence", statement.text):
        return False
    if "obstructive" in head.codes or _shares_obstruction(mention, lexicon):
        return True
    earlier = statement.terms[: head.index]
    if "passive" in head.codes or any(
        term.kind == "effusion" and term.holds and "with" in statement.links_between(term, head)
        for term in earlier[-6:]
    ):
        return False
    blocked = any(
        term.kind == "obstruction" and term.holds and any(place.kind == "airway" for place in term.places)
        for term in statement.terms
    )
    subject = mention.subject
    caused = bool(
        subject
        and subject.statement is statement
        and subject.what in ("lesion", "malignancy")
        and "causing" in statement.links_between(subject.head, head)
    )
    return True if blocked or caused or mention.has("relative", "distal") else None


def _shares_obstruction(mention: Mention, lexicon: Lexicon) -> bool:
    """ "Obstructive collapse and pneumonia": one adjective serves both."""
    terms, head = mention.statement.terms, mention.head
    neighbour = head.index - 1 if lexicon.side_first else head.index + 1
    if (
        not 0 <= neighbour < len(terms)
        or terms[neighbour].kind != "paop"
        or "obstructive" not in terms[neighbour].codes
    ):
        return False
    return terms[max(neighbour, head.index)].links <= {"and", "or", "with"}
