"""A noun with no place of its own shares that of its list, or else of what was spoken of last."""

from dataclasses import dataclass, replace

from extractor.facts.anatomy.places import last_list
from extractor.facts.mention import Mention
from extractor.facts.terms import HEADS, NOTHING, NOUNS, Place, Statement, Term, has
from extractor.text.lexicon import Lexicon

_SIDELESS = ("s5", "s6", "s7")


@dataclass(slots=True)
class Scene:
    """Where the report was before this sentence."""

    setting: list[Place]  # the last place of the sentence before
    heading: list[Place]  # the label that opened this paragraph


def spread_sides(mention: Mention) -> None:
    """In "hilar nodes on both sides" a side that stands apart belongs to the place that has none."""
    sides = [place for place in mention.places if place.kind == "side"]
    others = [place for place in mention.places if place.kind != "side" and place.name != "pericardium"]
    if not (sides and others) or any(place.side or place.name in _SIDELESS for place in others):
        return
    nearest = min(others, key=lambda place: abs(place.start - sides[0].start))
    mention.places = [place for place in mention.places if place is not nearest and place.kind != "side"]
    for each in sides:
        where = each if len(sides) > 1 else nearest
        mention.places.append(replace(nearest, side=each.side, first=where.first, last=where.last))


def inherit_places(mention: Mention, scene: Scene, lexicon: Lexicon) -> None:
    if mention.head.kind == "mass" and (shared := _of_thickening(mention)):
        side = next((place.side for place in mention.places), None)
        mention.places = [replace(place, side=place.side or side) for place in shared]
        return
    if any(place.kind != "side" for place in mention.places):
        return
    head = mention.head
    if head.kind == "finding" and "liver" in lexicon.codes("organ", head.text):  # "hepatomegaly"
        mention.places = [Place("organ", "liver", first=head, last=head)]
        return
    touched = [place for term in mention.statement.ahead(head) if term.kind == "contact" for place in term.places]
    if (
        head.kind == "mass"
        and not mention.places
        and (fissures := [each for each in touched if each.name == "fissural"])
    ):
        mention.places = fissures
        return
    following = next((term for term in mention.statement.terms[head.index + 1 :] if term.kind in HEADS), NOTHING)
    if not lexicon.head_last and (shared := _of_list(mention, following) or _of_landmark(mention, following)):
        mention.places = shared
        return
    earlier = _earlier_places(mention.statement, head, lexicon)
    # In Chinese a place serves every noun of its clause.
    mention.inherited = not (lexicon.head_last and earlier and earlier[-1].last.clause == head.clause)
    places = earlier or _of_scene(mention, following, scene)
    if head.kind == "effusion":
        spaces = [
            place for place in places if place in scene.heading or (earlier and _holds_fluid(mention, place, lexicon))
        ]
        mention.places += [replace(place, side=None if mention.places else place.side) for place in spaces]
    else:
        mention.places = _fitted(mention, places, same_sentence=bool(earlier))


def _of_thickening(mention: Mention) -> list[Place]:
    """In "nodular thickening of the pleura" the nodules are wherever the thickening is."""
    head = mention.head
    if has(mention.places, "pleura", "organ"):
        return []
    near = [term for term in mention.statement.clause(head.clause) if abs(term.at - head.at) < 0.2]
    thickenings = [term for term in near if "thickening" in term.codes]
    places = [place for term in thickenings for place in term.places]
    if thickenings and not (places or mention.places):  # "nodular thickening, in keeping with implants, on the pleura"
        places = [place for place in mention.statement.places if place.first.shares_clause(head)]
    return [place for place in places if place.kind in ("pleura", "organ")]


def _of_list(mention: Mention, following: Term) -> list[Place]:
    """In "nodules and scars in both lungs" the place comes once, after the last noun."""
    head = mention.head
    alike = following.kind in {*NOUNS, "metastasis"} and (head.kind == "lymph") == (following.kind == "lymph")
    joining = {"and", "or", "a", *["with"] * (following.kind == "opacity" and mention.plural)}
    if not alike or mention.has("size") or not mention.statement.links_between(head, following) <= joining:
        return []
    return [place for place in following.places if place.start > following.start and place.kind != "side"]


def _of_landmark(mention: Mention, following: Term) -> list[Place]:
    """A nodule "next to a scar in the lingula" is in the lingula too."""
    beside = any(term.means("relative", "adjacent") for term in mention.statement.behind(following))
    if mention.head.kind != "mass" or mention.places or not (beside and following.shares_clause(mention.head)):
        return []
    return [place for place in following.places if place.kind == "lung"]


def _earlier_places(statement: Statement, head: Term, lexicon: Lexicon) -> list[Place]:
    touched = {place for term in statement.terms if term.kind in ("contact", "invasion") for place in term.places}
    label, colon, _ = statement.text.partition(":")
    titled = colon and lexicon.pattern("exam", "ct").search(label[:60])  # "CT of chest and abdomen:" places nothing
    places = [place for place in statement.places if place.start < head.start and place not in touched]
    return last_list(
        [each for each in places if each.kind not in ("side", "vessel") and (each.first.clause or not titled)]
    )


def _of_scene(mention: Mention, following: Term, scene: Scene) -> list[Place]:
    statement, head = mention.statement, mention.head
    if head.kind == "lymph":
        refers = mention.subject if "the" in statement.terms[0].links else None
        places = [] if mention.places else refers.places if refers else scene.heading
        return [place for place in places if place.kind == "station"]
    if head.kind == following.kind == "mass" and "with" in statement.links_between(head, following):
        # "A mass with satellites in the middle lobe"
        later = [
            place for place in statement.places if place.kind == "lung" and place.side and place.start > head.start
        ]
        return later[:1] or scene.setting
    return scene.setting


def _holds_fluid(mention: Mention, place: Place, lexicon: Lexicon) -> bool:
    """Bare "fluid" lies in the last place named, but an "effusion" is pleural unless it is said not to be."""
    if not mention.inherited or "effusion" not in mention.head.codes:
        return True
    hemithorax = place.name == "hemithorax"
    return not mention.places and (
        place.kind == "pleura" or hemithorax or (lexicon.head_last and place.kind == "organ")
    )


def _fitted(mention: Mention, places: list[Place], same_sentence: bool) -> list[Place]:
    """The borrowed places, as far as the mention's own words allow them."""
    is_mass = mention.head.kind == "mass"
    only_lung = mention.has("density", "ground_glass", "part_solid", "subsolid")
    if is_mass and (only_lung or mention.has("relative", "perifissural", "juxtapleural")):
        places = [place for place in places if place.kind == "lung"]
    if is_mass and not same_sentence and mention.is_another:
        places = [Place("lung") if place.kind == "lung" else place for place in places]
    elif (
        is_mass
        and not same_sentence
        and mention.subject
        and mention.subject.what == "lesion"
        and not mention.has("relative")
    ):
        places = [replace(place, level=None, segment=None) for place in places]  # the last lesion's lobe is its own
    if not mention.places:
        return list(places)
    if is_mass and not same_sentence:
        places = [place for place in places[-1:] if place.kind == "organ"]
    return [replace(place, side=own.side) for own in mention.places for place in places[-1:]] or mention.places
