"""Which things each call of cancer, metastasis or benignity is passed on."""

from extractor.facts.linking.attachment import is_minor
from extractor.facts.mention import Mention
from extractor.facts.terms import HEDGES, NOUNS, VERDICTS, Place, has, has_side
from extractor.text.lexicon import Lexicon

_THINGS = NOUNS | VERDICTS
_REACH = 12  # mentions
_ADJECTIVE = 0.25  # the distance between an adjective and its noun
_TOUCHING = 0.6
_SOURCES = ("other", "unknown", "kidney", "thyroid")


def pass_verdicts(mentions: list[Mention], lexicon: Lexicon) -> None:
    for index, verdict in enumerate(mentions):
        head = verdict.head
        if head.kind == "invasion" and _is_nodal(verdict, mentions[max(0, index - 1) : index + 2]):
            verdict.statement.recast(head, "metastasis")
            verdict.what = head.kind
        if head.kind not in VERDICTS or head.time in ("question", "advice"):
            continue
        before = [each for each in mentions[max(0, index - _REACH) : index][::-1] if each.head.kind in _THINGS]
        after = [each for each in mentions[index + 1 : index + 4] if each.statement is verdict.statement]
        verdict.subjects = _subjects(verdict, before, after, lexicon)
        _hand_over(verdict)
        for subject in verdict.subjects:
            if head.assertion == "absent":
                if subject in after[:1]:  # "no metastatic nodule"
                    subject.head.assertion = "absent"
            elif head.time == "now" or (head.time == "past" and subject.statement is verdict.statement):
                subject.verdicts.append(verdict)
                subject.evidence += verdict.evidence


def names_origin(cancer: Mention) -> bool:
    """In "metastases from a cancer" and "metastatic carcinoma" the cancer is not what is seen."""
    spread = [term for term in cancer.statement.behind(cancer.head) if term.kind == "metastasis"]
    if not spread:
        return False
    links = cancer.statement.links_between(spread[-1], cancer.head)
    mass = cancer.subject
    if not links and mass and mass.what == "lesion" and "mass" in mass.nouns and not mass.plural:
        return not (has(cancer.places, "lung") or "lung" in cancer.head.codes)  # "metastatic lung cancer" is that mass
    return "from" in links or (links <= {"in", "the", "a"} and not has_side(cancer.places))


def _is_nodal(invasion: Mention, neighbours: list[Mention]) -> bool:
    """As in "nodal involvement"."""
    near = [each.head for each in neighbours if each.statement is invasion.statement]
    return not invasion.places and any(head.kind == "lymph" and abs(head.at - invasion.head.at) < 0.3 for head in near)


def _hand_over(verdict: Mention) -> None:
    """What follows a verdict on one thing, such as "the largest in the lingula", is said of that thing."""
    if len(verdict.subjects) != 1:
        return
    thing = verdict.subjects[0]
    if thing.statement is not verdict.statement or thing.head.kind != "mass":
        return
    if thing.what == "pleural" and "perifissural_node" in verdict.head.codes:
        thing.what = "lesion"  # an intrapulmonary node is in the lung
    unsided = verdict.head.kind == "metastasis" and thing.what == "lesion" and not has_side(thing.places)
    only_lung = all(place.kind == "lung" and not place.side for place in verdict.places)
    if verdict.places and thing.unplaced and not (only_lung and thing.what == "lesion" and has_side(thing.places)):
        thing.places, thing.inherited = list(verdict.places), False
        thing.classify()
    elif unsided or verdict.has("largest"):
        thing.places += [place for place in verdict.places if place.kind == "lung"]
    thing.modifiers += verdict.modifiers


def _subjects(verdict: Mention, before: list[Mention], after: list[Mention], lexicon: Lexicon) -> list[Mention]:
    head = verdict.head
    here = [each for each in before if each.statement is verdict.statement]
    if head.kind == "malignancy" and (
        names_origin(verdict) or (head.time != "now" and verdict.subject not in before[:1])
    ):
        return []
    if "lymphangitic" in head.codes:
        return [
            each for each in here[:1] if each.what in ("opacity", "finding") and not _is_another_item(verdict, each)
        ]
    _settle_places(verdict, here)
    if noun := _described_noun(verdict, here, after, lexicon):
        renamed = [each for each in here[:1] if each.what == noun.what == "node" and noun.unplaced and each.head.holds]
        return [noun, *renamed, *_listed_nodes(verdict, after[after.index(noun) + 1 :])]
    if head.kind == "benign" and (verdict.places or verdict.has("relative", "adjacent", "distal")):
        return [each for each in _restated(verdict, here) if each.unplaced]
    placed = any(place.kind != "lung" or place.side or place.name.endswith("_lobe") for place in verdict.places)
    if placed or (here and _is_another_item(verdict, here[0])):
        nodes = _listed_nodes(verdict, here) + _listed_nodes(verdict, after)
        return nodes or _restated(verdict, here)
    no_noun = all(each.what == "benign" for each in here)
    if head.kind == "metastasis" and no_noun and not verdict.places and _take_organ(verdict):
        return []
    return _reach_back(verdict, here or _last_spoken_of(verdict, before), lexicon)


def _settle_places(verdict: Mention, here: list[Mention]) -> None:
    """Some places after a verdict are not the verdict's own."""
    if not (here and verdict.places):
        return
    if all(place.kind == "side" and place.start > verdict.head.start for place in verdict.places) or (
        (verdict.what, here[0].what) == ("metastasis", "lesion") and _names_source(verdict)
    ):
        verdict.places = []
    elif (verdict.what, here[0].what) == ("malignancy", "node") and {each.kind for each in verdict.places} == {
        "station"
    }:
        here[0].places = verdict.places + ([] if here[0].inherited else here[0].places)
        verdict.places = []


def _names_source(verdict: Mention) -> bool:
    """In "nodules suspicious for colorectal metastases" the organ is where they come from."""
    place, *others = verdict.places
    hedged = verdict.statement.previous(place.first).kind in HEDGES
    return hedged and not others and place.name in _SOURCES and place.kind == "organ"


def _take_organ(verdict: Mention) -> bool:
    """In "a dark area in the liver, likely metastatic" no noun stands between the organ and the verdict."""
    statement, head = verdict.statement, verdict.head
    verdict.places = [place for place in statement.places if place.start < head.start and place.kind == "organ"][:1]
    if verdict.places:
        verdict.modifiers += [term for term in statement.terms[: head.index] if term.kind in ("size", "multiple")]
    return bool(verdict.places)


def _described_noun(verdict: Mention, here: list[Mention], after: list[Mention], lexicon: Lexicon) -> Mention | None:
    """The noun that the verdict stands before as its adjective."""
    head = verdict.head
    noun = next((each for each in after if each.head.kind in NOUNS), None)
    following = verdict.statement.next(head)
    end = following if following.kind in HEDGES and following.start <= head.end + 1 and lexicon.spaces else head
    if (
        not noun
        or noun.head.at - end.at >= _ADJECTIVE  # "reactive-looking nodes" too
        or not verdict.statement.links_between(end, noun.head) <= {"in"}
    ):
        return None
    follows_noun = here and here[0].head.kind in NOUNS and head.at - here[0].head.at < _ADJECTIVE
    return noun if lexicon.side_first or not follows_noun or noun.head.kind == "lymph" else None


def _last_spoken_of(verdict: Mention, before: list[Mention]) -> list[Mention]:
    """A verdict that opens its sentence is passed on the sentence before, unless it opens an item of the impression."""
    topic = verdict.subject
    new_item = verdict.section == "impression" and verdict.statement.sentence.opens_line
    if not topic or topic.section != verdict.section or not topic.head.holds or new_item:
        return []
    previous = [each for each in before if each.statement is before[0].statement]
    return previous if topic in previous else [topic]


def _is_another_item(verdict: Mention, previous: Mention) -> bool:
    """In "a mass with metastases" there are two things, where a hedge would call one the other."""
    head = verdict.head
    between = verdict.statement.between(previous.head, head)
    hedged = any(term.kind in HEDGES and "trailing" not in term.codes for term in between[-3:])
    if hedged or previous.head.kind == head.kind or (head.kind == "malignancy" and previous.what == "lesion"):
        return False
    links = next((term.links for term in [head, *between[::-1]] if term.links - {"in", "a", "the"}), head.links)
    return bool(links & {"with", "and"}) and not links & {"verb", "because", "all"}


def _listed_nodes(verdict: Mention, neighbours: list[Mention]) -> list[Mention]:
    """In "hilar node, liver and bone metastases" the nodes are one item of the list."""
    statement = verdict.statement
    nodes: list[Mention] = []
    for each in neighbours if verdict.head.kind == "metastasis" else []:
        first, last = sorted((each.head, (nodes or [verdict])[-1].head), key=lambda term: term.index)
        links = statement.links_between(first, last)
        described = each.has("enlargement") or has(statement.between(first, last), "size")
        apart = links & {"but", "verb"} or (each.has("size") and "with" in links)
        if each.head.kind != "lymph" or apart or (described and first.clause != last.clause):
            break
        nodes.append(each)
    return nodes


def _restated(verdict: Mention, here: list[Mention]) -> list[Mention]:
    """In "a liver lesion, probably a liver metastasis" there is one thing."""
    if not here or not here[0].head.holds or here[0].head.kind not in NOUNS or _is_another_item(verdict, here[0]):
        return []
    thing = here[0]
    near = thing.head.kind == "mass" and not thing.head.aside and thing.head.clause >= verdict.head.clause - 1
    alike = any(_is_same_place(own, other) for own in verdict.places for other in thing.places)
    return [thing] if alike or (near and thing.unplaced) else []


def _is_same_place(own: Place, other: Place) -> bool:
    same_kind = own.kind == "side" or (own.kind == other.kind and (own.kind != "organ" or own.name == other.name))
    same_lobe = own.lobe == other.lobe or not (own.lobe and other.lobe)
    return same_kind and same_lobe and own.side in (other.side, None, "ipsilateral", "contralateral")


def _reach_back(verdict: Mention, before: list[Mention], lexicon: Lexicon) -> list[Mention]:
    cancer = verdict.head.kind == "malignancy"
    alive = [each for each in before if each.head.assertion != "absent" and each.head.time in ("now", "past")]
    alive = [each for each in alive if cancer or (each.head.kind, each.head.time) != ("malignancy", "past")]
    if not alive:
        return []
    nearest = alive[0]
    if nearest.head.kind in VERDICTS and (shared := _after_verdict(verdict, nearest)) is not None:
        return shared
    touching = nearest.statement is verdict.statement and verdict.head.at - nearest.head.at < _TOUCHING
    if cancer and not touching and (tumours := _lung_tumours(verdict, alive)) is not None:
        return tumours
    things = [each for each in alive if each.head.kind in NOUNS and (touching or _can_be_judged(each))]
    if verdict.head.kind == "metastasis" and verdict.places:  # the only place left to it is "lung"
        things = [each for each in things if each.what in ("lesion", "opacity")]
    subjects = things[:1]
    for each in things[1:]:
        if not _shares_verdict(verdict, each, subjects, touching, lexicon):
            break
        subjects.append(each)
    return subjects


def _can_be_judged(thing: Mention) -> bool:
    return not is_minor(thing.head) or (thing.what in ("effusion", "finding") and bool(thing.places))


def _after_verdict(verdict: Mention, earlier: Mention) -> list[Mention] | None:
    """A second verdict is passed on what the first was. None where the first is a thing to pass over."""
    cancer, kind = verdict.head.kind == "malignancy", earlier.head.kind
    if cancer and kind != "malignancy" and earlier.places:
        return None
    if earlier.subjects or not earlier.places:
        return earlier.subjects
    if kind == "malignancy":
        return [earlier] if cancer else []
    return [earlier] if "satellite" in earlier.head.codes else None


def _lung_tumours(cancer: Mention, alive: list[Mention]) -> list[Mention] | None:
    """A cancer is the sentence's main lung lesion. None where it may be said of the nearest thing instead."""
    nearest, codes = alive[0], set(cancer.head.codes)
    of_lung = bool(cancer.places or codes & {"lung", "primary", "several"})
    rival = nearest.what in ("organ", "effusion") or (nearest.what == "node" and "with" not in nearest.lead)
    lesions = [each for each in alive if each.what == "lesion" and not is_minor(each.head)]
    if lesions and (of_lung or not rival):
        main = max(lesions[::-1], key=lambda each: (not each.plural, "nodule" not in each.nouns, not each.is_another))
        return lesions if "several" in codes else [main]
    if of_lung:
        return [nearest] if nearest.what in ("opacity", "node") and nearest.statement is cancer.statement else []
    return None


def _may_be_primary_elsewhere(thing: Mention) -> bool:
    """One mass in an organ that cancers seldom spread to."""
    in_source = bool(thing.places) and all(place.name in _SOURCES for place in thing.places)
    return thing.what == "organ" and in_source and bool(thing.nouns & {"mass", "tumour"}) and not thing.plural


def _shares_verdict(
    verdict: Mention, thing: Mention, subjects: list[Mention], touching: bool, lexicon: Lexicon
) -> bool:
    """Whether a verdict reaches back over its list to one more thing."""
    statement, last, spread = thing.statement, subjects[-1], verdict.head.kind == "metastasis"
    links = statement.links_between(thing.head, last.head)
    if thing.verdicts or has(statement.between(thing.head, last.head), *VERDICTS) or "but" in links:
        return False
    if touching and ("and" not in links or (thing.what != last.what and not spread)):
        return False
    one_clause = thing.head.clause == last.head.clause
    is_tumour = thing.what == "lesion" and not thing.plural and thing.nouns & {"mass", "tumour"}
    if spread and last.what != "organ" and _may_be_primary_elsewhere(thing):
        return False
    if spread and is_tumour and not (last.what == "lesion" and one_clause and not last.plural):
        return False
    if "all" in statement.links_between(subjects[0].head, statement.terms[-1]):
        return True
    if verdict.head.kind == "benign" and last.what in ("organ", "effusion") and thing.what in ("lesion", "node"):
        return False  # a liver cyst at the end of a list does not clear the lung
    listed = "and" in links and "verb" not in links and (one_clause or not lexicon.head_last)
    in_series = "comma" in links and len(subjects) > 1 and lexicon.comma_lists
    accompanied = "with" in links and last.what not in ("lesion", "node") and thing.what != "lesion"
    return (listed or in_series or accompanied) and not last.is_another
