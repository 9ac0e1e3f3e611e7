"""What a word of invasion, obstruction or retraction acts on."""

from extractor.facts.anatomy.places import last_list
from extractor.facts.mention import Mention
from extractor.facts.terms import RELATIONS, Place


def objects(relation: Mention) -> list[Place]:
    """With none of its own it takes the structure named nearest, as in "it abuts the aorta, and may invade"."""
    if own := [place for place in relation.places if place.kind != "side"]:
        return own
    statement, head = relation.statement, relation.head
    earlier = [place for place in statement.places if place.start < head.start]
    tubes = [place for place in earlier if place.kind in ("airway", "vessel")]
    following = statement.next(head)
    if head.kind == "obstruction" and tubes and not (following.kind in RELATIONS and following.places):
        return last_list(tubes)
    partners = [term for term in statement.terms if term.places and term.kind in (*RELATIONS, "finding")]
    if partners := [term for term in partners if term is not head and term.at - head.at < 2.5]:
        return min(partners, key=lambda term: abs(term.at - head.at) - 3 * (term is following)).places
    return [place for place in earlier if place.kind in ("airway", "vessel", "pleura", "organ")][-1:]
