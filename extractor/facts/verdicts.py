"""Which things each call of cancer, metastasis or benignity is passed on."""

from extractor.facts.attachment import is_minor
from extractor.facts.mentions import Mention, classify
from extractor.facts.terms import HEDGES, NOUNS, VERDICTS
from extractor.text.lexicon import Lexicon

_REACH = 12  # mentions


def pass_verdicts(mentions: list[Mention], lexicon: Lexicon) -> None:
    for index, verdict in enumerate(mentions):
        if verdict.head.kind == "invasion" and _is_nodal(verdict, mentions[max(0, index - 1) : index + 2]):
            verdict.head.kind = verdict.what = "metastasis"
        if verdict.head.kind not in VERDICTS or verdict.head.time in ("question", "advice"):
            continue
        before = [each for each in mentions[max(0, index - _REACH) : index][::-1] if each.head.kind in NOUNS | VERDICTS]
        after = [each for each in mentions[index + 1 : index + 4] if each.statement is verdict.statement]
        verdict.subjects = _subjects(verdict, before, after, lexicon)
        _hand_over(verdict)
        for subject in verdict.subjects:
            if (
                verdict.head.assertion != "absent"
                and verdict.head.time != "gone"
                and (verdict.head.time == "now" or subject.statement is verdict.statement)
            ):
                subject.verdicts.append(verdict)
                subject.evidence += verdict.evidence
            elif verdict.head.assertion == "absent" and after and subject is after[0]:
                subject.head.assertion = "absent"


def _hand_over(verdict: Mention) -> None:
    """What follows a verdict on one thing, such as "the largest in the lingula", is said of that thing."""
    if (
        len(verdict.subjects) != 1
        or (thing := verdict.subjects[0]).statement is not verdict.statement
        or thing.head.kind != "mass"
    ):
        return
    if verdict.places and (thing.inherited or not thing.places):
        thing.places, thing.inherited = list(verdict.places), False
        thing.what = classify(thing)
    elif verdict.has("largest") or (
        verdict.head.kind == "metastasis" and not any(place.side for place in thing.places) and thing.what == "lesion"
    ):
        thing.places += [place for place in verdict.places if place.kind == "lung"]
    thing.modifiers += verdict.modifiers


def _is_nodal(invasion: Mention, neighbours: list[Mention]) -> bool:
    """ "Nodal involvement" is metastasis."""
    return not invasion.places and any(
        each.head.kind == "lymph"
        and each.statement is invasion.statement
        and abs(each.head.at - invasion.head.at) < 0.3
        for each in neighbours
    )


def names_origin(cancer: Mention) -> bool:
    """ "Metastases from a cancer", "metastatic carcinoma": the cancer is not what is seen."""
    head = cancer.head
    earlier = [term for term in cancer.statement.terms[: head.index] if term.kind == "metastasis"]
    if not earlier or earlier[-1].clause != head.clause:
        return False
    links = cancer.statement.links_between(earlier[-1], head)
    return "from" in links or (links <= {"in", "the", "a"} and not any(place.side for place in cancer.places))


def _subjects(verdict: Mention, before: list[Mention], after: list[Mention], lexicon: Lexicon) -> list[Mention]:
    head, statement = verdict.head, verdict.statement
    if head.kind == "malignancy" and head.time != "now" and not before[:1] == [verdict.subject]:
        return []
    if head.kind == "malignancy" and names_origin(verdict):
        return []
    here = [each for each in before if each.statement is statement]
    if "lymphangitic" in head.codes:
        here = [
            each for each in here[:1] if each.what in ("opacity", "finding") and not _is_another_item(verdict, each)
        ]
        return here
    if here and all(place.kind == "side" and place.start > head.start for place in verdict.places):
        verdict.places = []
    noun = next((each for each in after if each.head.kind in NOUNS), None)
    described = noun and noun.head.at - head.at < 0.25 and not statement.links_between(head, noun.head) - {"in"}
    follows_noun = here and here[0].head.kind in NOUNS and head.at - here[0].head.at < 0.25
    if noun and described and (lexicon.side_first or not follows_noun or noun.head.kind == "lymph"):
        return [noun, *_listed_nodes(verdict, [], after[after.index(noun) + 1 :])]
    if head.kind == "benign" and (verdict.places or verdict.has("relative", "adjacent", "distal")):
        return [each for each in _restated(verdict, here) if each.inherited or not each.places]
    if (
        head.kind == "malignancy"
        and here
        and here[0].what == "node"
        and verdict.places
        and all(place.kind == "station" for place in verdict.places)
    ):
        here[0].places, verdict.places = verdict.places + ([] if here[0].inherited else here[0].places), []
    placed = [place for place in verdict.places if place.kind != "lung" or place.side or place.name.endswith("_lobe")]
    if placed:
        return _listed_nodes(verdict, here, after) if head.kind == "metastasis" else _restated(verdict, here)
    if (
        not here and head.kind == "metastasis" and not verdict.places
    ):  # "A hypodense area in the liver, likely metastatic"
        verdict.places = [place for place in statement.places if place.start < head.start and place.kind == "organ"][:1]
        if verdict.places:
            verdict.modifiers += [term for term in statement.terms[: head.index] if term.kind in ("size", "multiple")]
            return []
    if not here:
        previous = [each for each in before if before and each.statement is before[0].statement]
        topic = verdict.subject
        if not topic or topic.statement.sentence.section != statement.sentence.section or not topic.head.holds:
            return []
        if statement.sentence.opens_line and statement.sentence.section == "impression":
            return []
        here = previous if topic in previous else [topic]
    elif _is_another_item(verdict, here[0]):
        return _listed_nodes(verdict, here, after)
    return _reach_back(verdict, here, lexicon)


def _is_another_item(verdict: Mention, previous: Mention) -> bool:
    """ "A mass with metastases" and "nodules and pneumonia" name two things, where a hedge would call one the other."""
    statement = verdict.statement
    between = statement.terms[previous.head.index + 1 : verdict.head.index]
    if any(term.kind in HEDGES and "trailing" not in term.codes for term in between[-3:]):
        return False
    opening = next(
        (term for term in reversed([*between, verdict.head]) if term.links - {"in", "a", "the"}), verdict.head
    )
    if verdict.head.kind == "malignancy" and previous.what == "lesion":
        return False
    return (
        bool(opening.links & {"with", "and"})
        and not opening.links & {"verb", "because", "all"}
        and previous.head.kind != verdict.head.kind
    )


def _listed_nodes(verdict: Mention, before: list[Mention], after: list[Mention]) -> list[Mention]:
    """In "hilar node, liver and bone metastases" the nodes are one item of the list."""
    if verdict.head.kind != "metastasis":
        return []
    subjects = []
    for neighbours in (before, after):
        edge = verdict
        for each in neighbours:
            first, last = sorted((each.head, edge.head), key=lambda term: term.index)
            between = verdict.statement.terms[first.index + 1 : last.index]
            links = verdict.statement.links_between(first, last)
            if each.head.kind != "lymph" or links & {"but", "verb"} or (each.has("size") and "with" in links):
                break
            if first.clause != last.clause and any(term.kind == "size" for term in between):
                break
            if first.clause != last.clause and each.has("enlargement"):
                break
            subjects.append(edge := each)
    return subjects or _restated(verdict, before)


def _restated(verdict: Mention, before: list[Mention]) -> list[Mention]:
    """ "A liver lesion, probably a liver metastasis" is one thing."""
    if not before or not before[0].head.holds:
        return []
    previous = before[0]
    unplaced = (
        previous.head.kind == "mass"
        and (previous.inherited or not previous.places)
        and previous.head.clause >= verdict.head.clause - 1
    )
    if unplaced and not _is_another_item(verdict, previous) and not previous.head.aside:
        return [previous]
    for place in verdict.places:
        for other in previous.places:
            same = (place.kind, place.name if place.kind == "organ" else "") == (
                other.kind,
                other.name if other.kind == "organ" else "",
            )
            same |= place.kind == "side"
            near = place.kind != "lung" or not (place.lobe and other.lobe) or place.lobe == other.lobe
            if (
                same
                and near
                and place.side in (other.side, None, "ipsilateral", "contralateral")
                and previous.head.kind in NOUNS
                and not _is_another_item(verdict, previous)
            ):
                return [previous]
    return []


def _reach_back(verdict: Mention, before: list[Mention], lexicon: Lexicon) -> list[Mention]:
    kind = verdict.head.kind
    statement = before[0].statement
    alive = [each for each in before if each.head.assertion != "absent" and each.head.time in ("now", "past")]
    alive = [
        each
        for each in alive
        if not (each.head.kind == "malignancy" and each.head.time == "past" and kind != "malignancy")
    ]
    nearest = alive[0] if alive else None
    if nearest is None:
        return []
    if nearest.head.kind in VERDICTS and not (kind == "malignancy" and nearest.head.kind != kind and nearest.places):
        if nearest.subjects or not nearest.places:
            return nearest.subjects
        if nearest.head.kind == "malignancy":
            return [nearest] if kind == "malignancy" else []
        if "satellite" in nearest.head.codes:
            return [nearest]
    touching = nearest.statement is verdict.statement and verdict.head.at - nearest.head.at < 0.6
    if kind == "malignancy" and not touching:
        lung = bool(verdict.places) or bool({"lung", "primary", "several"} & set(verdict.head.codes))
        lesions = [each for each in alive if each.what == "lesion" and not is_minor(each.head)]
        if lesions and (
            lung
            or nearest.what not in ("node", "organ", "effusion")
            or (nearest.what == "node" and "with" in nearest.lead)
        ):
            several = "several" in verdict.head.codes
            return (
                lesions
                if several
                else [
                    max(
                        lesions[::-1],
                        key=lambda each: (not each.plural, "nodule" not in each.nouns, not each.is_another),
                    )
                ]
            )
        if lung:
            return [
                each for each in alive[:1] if each.what in ("opacity", "node") and each.statement is verdict.statement
            ]
    things = [
        each
        for each in alive
        if each.head.kind in NOUNS
        and (touching or not is_minor(each.head) or (each.what in ("effusion", "finding") and each.places))
    ]
    if kind == "metastasis" and verdict.places:
        things = [each for each in things if each.what in ("lesion", "opacity")]
    subjects = things[:1]
    everything = "all" in statement.links_between(things[0].head, statement.terms[-1]) if things else False
    for each in things[1:]:
        last = subjects[-1]
        between = statement.terms[each.head.index + 1 : last.head.index]
        links = statement.links_between(each.head, last.head)
        if each.verdicts or any(term.kind in VERDICTS for term in between) or "but" in links:
            break
        listed = (
            "and" in links and (each.head.clause == last.head.clause or not lexicon.head_last) and "verb" not in links
        )
        listed = listed or (links & {"comma"} and len(subjects) > 1 and lexicon.comma_lists)
        accompanied = "with" in links and last.what not in ("lesion", "node") and each.what != "lesion"
        if (
            not (listed or everything or accompanied)
            or (touching and "and" not in links)
            or (last.is_another and not everything)
        ):
            break
        if (
            kind == "metastasis"
            and each.what == "lesion"
            and not each.plural
            and each.nouns & {"mass", "tumour"}
            and not (last.what == "lesion" and each.head.clause == last.head.clause and not last.plural)
        ):
            break
        if touching and each.what != last.what and kind != "metastasis":
            break
        subjects.append(each)
    return subjects
