"""Invasion rows: the structures that a lung tumour reaches by direct extension."""

from typing import Any

from extractor.facts.attachment import FAR_ORGANS
from extractor.facts.findings import objects
from extractor.facts.lesions import merged_spans
from extractor.facts.mentions import Mention
from extractor.facts.places import Place
from extractor.facts.rows import Invasion
from extractor.facts.scope import surer
from extractor.resources import schema

_STRUCTURES = schema("anatomy")["structures"]


def invasion_rows(mentions: list[Mention], tumours: set[Mention]) -> list[Invasion]:
    """`tumours` are the mentions of lung lesions."""
    rows: dict[tuple[str, str | None], Invasion] = {}
    for index, mention in enumerate(mentions):
        if not (mention.head.holds and tumours):
            continue
        for place in _reached(mention, mentions[max(0, index - 12) : index]):
            structure = _STRUCTURES.get(place.kind, {}).get(place.name)
            if structure and _is_by_tumour(mention, place, mentions[max(0, index - 12) : index + 3], tumours):
                nerve = place.name if structure == "nerve" and place.name != "nerve" else None
                fields: dict[str, Any] = {"structure": structure}
                row = rows.setdefault(
                    (structure, nerve), Invasion(**fields, nerve=nerve, assertion="possible", evidence=[])
                )
                row.assertion = surer(row.assertion, mention.head.assertion)
                row.evidence = merged_spans(row.evidence + mention.evidence)
    return list(rows.values())


def _reached(mention: Mention, before: list[Mention]) -> list[Place]:
    head = mention.head
    if mention.what == "invasion":
        places = objects(mention)
        if not places and not mention.statement.places:  # "It abuts the chest wall. Invasion is likely."
            places = next((each.places for each in reversed(before[-3:]) if each.what == "contact"), [])
        if "reaches" in head.codes and len(head.codes) == 1:
            return [place for place in places if place.kind == "airway"]
        return places
    if mention.what == "obstruction":
        clause = mention.statement.clause(head.clause)
        pressed = "compression" in head.codes or any(
            term.kind == "contact" and "compression" in term.codes for term in clause
        )
        return [] if pressed else [place for place in objects(mention) if place.name == "main_bronchus"]
    if mention.what == "finding" and "destruction" in head.codes and not mention.verdict("metastasis"):
        subject = mention.subject
        adjoining = mention.has("relative", "adjacent") or (
            subject and subject.statement is mention.statement and subject.what in ("lesion", "malignancy")
        )
        return [place for place in mention.places if place.name in ("rib", "vertebra") and adjoining]
    return []


def _is_by_tumour(relation: Mention, place: Place, around: list[Mention], tumours: set[Mention]) -> bool:
    statement, head = relation.statement, relation.head
    here = [each for each in around if each.statement is statement]
    agents = [
        each
        for each in here
        if each.head.index > head.index
        and each.head.clause == head.clause
        and "by" in statement.links_between(head, each.head)
        and each.what in ("node", "lesion", "organ")
    ]
    subject = agents[0] if agents else relation.subject
    if subject is None or subject in tumours:
        return True
    own_sentence = subject.statement is statement or any(
        start >= statement.sentence.start for start, _ in subject.evidence[-1:]
    )
    if subject.what == "finding" and any(
        each.kind == "organ" and each.name in (*FAR_ORGANS, "esophagus", "unknown") for each in subject.places
    ):
        return (not own_sentence and subject.statement.sentence.section != statement.sentence.section) or any(
            each in tumours for each in here
        )
    if subject.what == "malignancy":
        return not any(each.kind == "organ" for each in subject.places) and "other" not in subject.head.codes
    if not own_sentence:
        # A sentence with no subject goes on about nodes only if they could do this.
        return not (
            subject.what in ("node", "organ")
            and (place.kind in ("vessel", "airway") or subject.what == "organ")
            and (
                statement.sentence.continues
                or "the" in statement.terms[0].links
                or (not statement.sentence.opens_line and statement.terms[0].kind == "invasion")
            )
        )
    tumour_here = any(each in tumours for each in here if each.head.index < head.index)
    if subject.what in ("node", "metastasis"):
        goes_on = "with" in subject.lead and "and" in head.links  # "the mass merges with nodes and encases"
        return tumour_here and (
            goes_on
            or subject.has("enlargement", "fused")
            or (
                (place.kind not in ("vessel", "airway") or bool(subject.verdicts) or subject.what == "metastasis")
                and subject.head.clause != head.clause
            )
        )
    if subject.what == "finding":
        return tumour_here or (
            not any(each.kind in ("vessel", "pleura") for each in subject.places) and place.kind != "vessel"
        )
    return subject.what not in ("organ", "pleural") or (tumour_here and subject.inherited)
