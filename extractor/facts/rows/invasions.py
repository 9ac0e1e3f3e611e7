"""Invasion rows: the structures that a lung tumour reaches by direct extension."""

from typing import Any

from extractor.facts.linking.attachment import is_far_from_lung
from extractor.facts.linking.relations import objects
from extractor.facts.mention import Mention
from extractor.facts.scope.hedging import surest
from extractor.facts.terms import ANATOMY, Place, Statement, has
from extractor.records.rows import Invasion, merged_spans
from extractor.resources import schema

_STRUCTURES = schema("anatomy")["structures"]
_REACH = 12  # mentions


def invasion_rows(mentions: list[Mention], tumours: set[Mention]) -> list[Invasion]:
    """`tumours` are the mentions of lung lesions."""
    told: dict[tuple[str, str | None], list[Mention]] = {}
    for index, mention in enumerate(mentions if tumours else []):
        if mention.what in ("invasion", "obstruction", "finding") and mention.head.holds:
            before, after = mentions[max(0, index - _REACH) : index], mentions[index + 1 : index + 3]
            for place in _reached(mention, before):
                structure = _STRUCTURES.get(place.kind, {}).get(place.name)
                if structure and _is_by_tumour(mention, place, before, after, tumours):
                    nerve = place.name if structure == "nerve" and place.name != "nerve" else None
                    told.setdefault((structure, nerve), []).append(mention)
    return [_row(structure, nerve, own) for (structure, nerve), own in told.items()]


def _row(structure: str, nerve: str | None, told: list[Mention]) -> Invasion:
    fields: dict[str, Any] = {"structure": structure, "assertion": surest(each.head.assertion for each in told)}
    return Invasion(**fields, nerve=nerve, evidence=merged_spans(span for each in told for span in each.evidence))


def _reached(mention: Mention, before: list[Mention]) -> list[Place]:
    head, statement, subject = mention.head, mention.statement, mention.subject
    if mention.what == "invasion":
        places = objects(mention)
        if not statement.places:  # "It abuts the chest wall. Invasion is likely."
            places = next((each.places for each in reversed(before[-3:]) if each.what == "contact"), [])
        if any(place.name == "phrenic" for place in places):  # a raised diaphragm is only that nerve's sign
            places = [each for each in places if each.name != "diaphragm" or _is_listed(statement, each)]
        return [place for place in places if head.codes != ("reaches",) or place.kind == "airway"]
    if mention.what == "obstruction":
        pressed = any("compression" in term.codes for term in statement.clause(head.clause))
        return [place for place in objects(mention) if place.name == "main_bronchus" and not pressed]
    if "destruction" not in head.codes or mention.verdict("metastasis"):
        return []
    beside_tumour = subject and subject.statement is statement and subject.what in ("lesion", "malignancy")
    by_mass = any(term.kind == "mass" and "by" in term.links for term in statement.ahead(head))
    adjoining = beside_tumour or by_mass or mention.has("relative", "adjacent")
    return [place for place in mention.places if place.name in ("rib", "vertebra") and adjoining]


def _is_listed(statement: Statement, place: Place) -> bool:
    neighbours = [statement.previous(place.first), statement.next(place.last)]
    return has(neighbours, "invasion", *ANATOMY)


def _is_by_tumour(
    relation: Mention, place: Place, before: list[Mention], after: list[Mention], tumours: set[Mention]
) -> bool:
    """Nodes, clots and other organs' tumours invade and encase too."""
    statement, head = relation.statement, relation.head
    agents = [each for each in after if each.head.shares_clause(head) and each.what in ("node", "lesion", "organ")]
    subject = next((each for each in agents if "by" in statement.links_between(head, each.head)), relation.subject)
    if subject is None or subject in tumours:
        return True
    if subject.what == "malignancy":
        return not has(subject.places, "organ") and "other" not in subject.head.codes
    tumour_here = any(each in tumours and each.evidence[-1][0] >= statement.sentence.start for each in before)
    own_sentence = subject.evidence[-1][0] >= statement.sentence.start
    other_organ = is_far_from_lung(subject.places) or any(
        each.name in ("esophagus", "unknown") for each in subject.places
    )
    if subject.what == "finding" and other_organ:
        is_its_sign = place.name in ("phrenic", "recurrent_laryngeal")  # as a fixed vocal cord is
        return is_its_sign or tumour_here or subject.section != relation.section
    if not own_sentence:
        could_do_it = subject.what == "organ" or (subject.what == "node" and place.kind in ("vessel", "airway"))
        return not (could_do_it and _drops_subject(relation))
    if subject.what == "effusion":  # fluid too extends into a fissure
        return tumour_here
    if subject.what in ("node", "metastasis"):
        return tumour_here and _passes_over_nodes(relation, subject, place)
    if subject.what == "finding":
        return tumour_here or (not has([place, *subject.places], "vessel") and not has(subject.places, "pleura"))
    return subject.what not in ("organ", "pleural") or (tumour_here and subject.inherited)


def _drops_subject(relation: Mention) -> bool:
    sentence, first = relation.statement.sentence, relation.statement.terms[0]
    return sentence.continues or "the" in first.links or (first.kind == "invasion" and not sentence.opens_line)


def _passes_over_nodes(relation: Mention, nodes: Mention, place: Place) -> bool:
    """Whether the tumour is still the subject, though nodes were named since."""
    merged = nodes.has("enlargement", "fused") or ("with" in nodes.lead and "and" in relation.head.links)
    merged = merged or has(nodes.statement.behind(nodes.head), "contact")  # "inseparable from the nodes"
    concluded = nodes.what == "metastasis" or bool(nodes.verdicts) or place.kind not in ("vessel", "airway")
    return merged or (concluded and nodes.head.clause != relation.head.clause)
