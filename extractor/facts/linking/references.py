"""Which earlier thing a noun such as "the mass" or "the largest nodule" refers back to."""

from extractor.facts.linking.attachment import is_minor
from extractor.facts.mention import Mention
from extractor.facts.terms import RELATIONS, has
from extractor.text.lexicon import Lexicon

_MASSES = ("lesion", "node", "pleural", "organ")
_OWN_PLACES = {"lesion": "lung", "node": "station"}


def antecedent(mention: Mention, recent: list[Mention], lexicon: Lexicon) -> Mention | None:
    """Of a mass or a node. `recent` runs from the latest mention back."""
    head = mention.head
    if head.assertion == "absent" or head.time not in ("now", "gone"):
        return None
    held = (each for each in recent if each.head.holds)
    if (latest := next(held, None)) is None or _names_it_again(latest, mention):
        return latest
    if head.time == "gone" and latest.has("change", "new"):
        return None
    largest = mention.opens_with("largest")
    if mention.is_another or not (largest or _is_definite(mention, lexicon)):
        return None
    kinds = ("node",) if head.kind == "lymph" else _MASSES
    candidates = [
        each for each in (latest, *held) if each.what in kinds and (each.what == "node" or not is_minor(each.head))
    ]
    if not candidates:
        return None
    if largest:
        return candidates[0] if _is_member(mention, candidates[0]) else None
    if head.kind == "lymph":
        return candidates[0] if "the" in mention.lead and candidates[0] is mention.subject else None
    return next(iter(_alike(mention, candidates)), None)


def _names_it_again(previous: Mention, mention: Mention) -> bool:
    """As in "mass lesion" and "nodules and masses": two nouns for one thing."""
    first, second = previous.head, mention.head
    if first.kind != second.kind or not first.shares_clause(second):
        return False
    links, between = mention.statement.links_between(first, second), mention.statement.between(first, second)
    if not links and not has(between, "place", "organ", "size"):
        return True
    both_measured = previous.has("size") and mention.has("size")
    return links <= {"and", "or"} and all(term.kind == "degree" for term in between) and not both_measured


def _is_member(mention: Mention, group: Mention) -> bool:
    allowed = {"side", _OWN_PLACES.get(group.what), *(place.kind for place in group.places)}
    near = group is mention.subject or group.statement is mention.statement
    has_largest = group.has("size") and group.has("largest")
    return group.plural and near and not has_largest and all(place.kind in allowed for place in mention.places)


def _is_definite(mention: Mention, lexicon: Lexicon) -> bool:
    lead = mention.lead
    introduced = "a" in lead or (lexicon.head_last and "verb" in lead) or mention.has("change", "new")
    beside = mention.opens_with("relative") and "the" not in lead
    following = mention.statement.next(mention.head)
    is_landmark = lexicon.head_last and "back_reference" in mention.nouns and following.means("relative", "adjacent")
    if is_landmark and not (introduced or following.gap):  # 病灶旁
        return True
    if mention.places or introduced or beside or mention.has("multiple") or _follows_bare_lobe(mention):
        return False
    acts = following.kind in RELATIONS and not following.links and not mention.modifiers
    bare_subject = lexicon.head_last and "with" not in lead  # Chinese has no article
    return bool(lead & {"the", "by"} or mention.nouns & {"back_reference", "tumour"}) or acts or bare_subject


def _follows_bare_lobe(mention: Mention) -> bool:
    """As in the list item "Right upper lobe, solid nodule"."""
    statement = mention.statement
    opens = statement.places and statement.places[0].lobe and all(term.kind == "place" for term in statement.clause(0))
    return bool(opens) and mention.head.clause == 1


def _alike(mention: Mention, candidates: list[Mention]) -> list[Mention]:
    """The candidates that the noun could name, the likeliest first."""
    masses = [each for each in candidates if each.head.kind == "mass"]
    if mention.nouns & {"mass", "tumour"}:
        tumours = [
            each for each in masses if each.what == "lesion" or (each is mention.subject and each.what != "node")
        ]
        tumours = [each for each in tumours if not each.nouns & {"tiny", "plural"}]
        return sorted(tumours, key=lambda each: "nodule" in each.nouns)
    if "nodule" in mention.nouns:
        return [each for each in masses if "mass" not in each.nouns]
    return (masses or candidates) if mention.nouns & {"back_reference", "vague"} else candidates
