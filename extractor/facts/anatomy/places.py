"""A sentence's places. Neighbouring terms describe one place, and listed ones lend each other what they leave out."""

from dataclasses import replace
from itertools import pairwise

from extractor.facts.anatomy.place_words import CENTRAL, places_named
from extractor.facts.terms import ANATOMY, HEADS, LISTING, NEAR, NOTHING, Place, Statement, Term, has
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_ANATOMY = schema("anatomy")
_SURE_OF_ORGAN = 0.5
_PARTING = frozenset({"with", "verb", "which", "by"})


def read_places(statement: Statement, lexicon: Lexicon) -> list[Place]:
    runs: list[list[Term]] = []
    previous = NOTHING
    for term in statement.terms:
        if term.kind in ANATOMY:
            together = previous.kind in ANATOMY and previous.clause == term.clause and term.gap < NEAR
            if together and term.links.isdisjoint(_PARTING):
                runs[-1].append(term)
            else:
                runs.append([term])
        previous = term
    return [place for run in runs for place in _read_run(run, lexicon) if _is_meant(statement, place)]


def last_list(places: list[Place]) -> list[Place]:
    """The last place, with those that are listed just before it."""
    for start in range(len(places) - 1, 0, -1):
        previous, term = places[start - 1].last, places[start].first
        if term.index - previous.index > 1 or term.clause != previous.clause:
            return places[start:]
    return places


def _read_run(run: list[Term], lexicon: Lexicon) -> list[Place]:
    places: list[Place] = []
    for term in run:
        own = [each.copy(term, term) for each in places_named(term.kind, term.text, lexicon)]
        if own and places and not term.links & LISTING and (joined := _join(places[-1], own[0])):
            places.pop()
            own[0] = joined
        places += own
    if len(places) > 1:
        places = _without_heading([_borrow(index, places, lexicon) for index in range(len(places))])
    if len(places) == 1 and places[0].name == "lobes" and places[0].level and not places[0].side:
        places[0].side = "bilateral"  # "the upper lobes"
    beside_aorta = False
    for place in places:
        if place.kind == "lung":
            _complete(place)
        beside_aorta |= place.name == "s6"
    if beside_aorta and {place.region for place in places if place.kind == "station" and place.name != "s6"} == {
        "other"
    }:
        # Among abdominal nodes, it is the abdominal aorta.
        places = [replace(place, name="other", station=None) if place.name == "s6" else place for place in places]
    return places


def _without_heading(places: list[Place]) -> list[Place]:
    """In "mediastinum (4R, 7)" the first is only the heading of the others."""
    if not any(place.kind == "station" and place.name not in CENTRAL and place.region != "hilar" for place in places):
        return places
    headings = [
        place
        for place, following in pairwise(places)
        if place.name == "mediastinum" and following.first is not place.last and not following.first.links & LISTING
    ]
    return [place for place in places if place not in headings]


def _join(first: Place, second: Place) -> Place | None:
    if first.side and second.side and first.side != second.side:
        return None
    if (main := _main_place(first, second)) is None:
        return None
    side = first.side or second.side
    if main.name == "stump":  # what is left of a lobe that is gone
        return Place("lung", "stump", side, first=first.first, last=second.last)
    joined = main.copy(first.first, second.last)
    joined.side, joined.level = side, main.level or first.level or second.level
    joined.segment = main.segment or first.segment or second.segment
    return joined


def _main_place(first: Place, second: Place) -> Place | None:
    """What two neighbouring places name together, or None where they stay two."""
    kinds, names = {first.kind, second.kind}, {first.name, second.name}
    if "stump" in names:
        return None if "organ" in kinds else Place("lung", "stump")
    if "side" in kinds:
        return None if kinds == {"side"} else second if first.kind == "side" else first
    if kinds == {"lung"}:
        if first.level and second.level and first.level != second.level and not (first.segment or second.segment):
            return None
        return first if (first.level and not first.segment) or not second.level else second
    if "lung" in kinds:
        return _beside_lung(*((second, first) if first.kind == "lung" else (first, second)))
    if "pleura" in kinds and "mediastinum" in names:
        return Place("pleura", "mediastinal")
    if kinds == {"vessel"} and names == {"hilar_vessel", "great_vessel"}:  # "a branch of the pulmonary artery"
        return first if first.name == "hilar_vessel" else second
    if kinds == {"pleura"}:
        return second if first.name in ("", "cavity", "fissural") else first
    if kinds == {"station"} and "mediastinum" in names:
        main = second if first.name == "mediastinum" else first
        return None if main.region == "hilar" and not main.station else main
    if kinds == {"station"} and first.region == second.region:
        return second if second.station else first
    if kinds == {"organ", "station"} and names & {"other", "unknown"}:
        return Place("station", "other")
    return None


def _beside_lung(other: Place, lung: Place) -> Place | None:
    if other.name == "fissural":
        return replace(lung, name="fissural")
    if other.station and lung.level and other.first.text.startswith("#"):  # the number of an item
        return lung
    if other.name in CENTRAL:
        return lung if lung.level or other.name != "hilum" else other
    if other.kind == "organ":  # other organs have lobes too
        return (
            other
            if other.name in ("thyroid", "other", "unknown") or (other.name == "liver" and not lung.level)
            else None
        )
    if lung.level and other.name in ("bronchus", "great_vessel"):
        return replace(other, name="lobar" if other.kind == "airway" else "hilar_vessel")
    return other


def _borrow(index: int, places: list[Place], lexicon: Lexicon) -> Place:
    """In "right and left hilar" one item lends its place, and in "right upper and middle lobes" its side."""
    place, before, after = places[index], places[:index][::-1], places[index + 1 :]
    if place.kind == "side":
        lenders = after[:1] + before[:1] if lexicon.side_first else before[:1] + after[:1]
        lender = next((each for each in lenders if each.kind != "side" and each.side), None)
        return replace(lender, side=place.side, first=place.first, last=place.last) if lender else place
    if place.kind == "lung":
        lenders = [each for each in (before + after if lexicon.side_first else after + before) if each.kind == "lung"]
        lobes = [each for each in lenders if each.level and (not place.side or each.side in (place.side, None))]
        if place.segment and not place.level and lobes:
            place.level, place.side = lobes[0].level, place.side or lobes[0].side
        if not place.side and (place.level or place.segment) and place.level != "middle":
            place.side = next((each.side for each in lenders if each.side), None)
    return place


def _complete(place: Place) -> None:
    if place.segment:
        if place.level == "lower":
            place.segment = _ANATOMY["in_lower_lobe"].get(place.segment, place.segment)
        place.level = place.level or _ANATOMY["segments"].get(place.segment)
        if place.side == "left" and place.level == "middle":
            place.level = "upper"  # the lingula
    if place.level == "middle" and not place.side:
        place.side = "right"


def _is_meant(statement: Statement, place: Place) -> bool:
    if place.name == "unknown" and not _is_surely_an_organ(place.first):
        return False
    if place.kind == "side" and _is_direction(statement, place):
        return False
    if place.kind in ("lung", "side"):
        return "negation" not in statement.kinds or not _is_refused(statement, place)
    return not _is_measured_from(statement, place)


def _is_surely_an_organ(term: Term) -> bool:
    """For a word that no lexicon knows."""
    return term.confidence >= _SURE_OF_ORGAN and len(term.text) > 1


def _is_direction(statement: Statement, side: Place) -> bool:
    """As in "shifted to the right"."""
    before, after = statement.previous(side.first), statement.next(side.last)
    ends_phrase = after.links or not after.shares_clause(side.last)
    return before.kind == "contact" and before.shares_clause(side.first) and bool(ends_phrase)


def _is_refused(statement: Statement, place: Place) -> bool:
    """As the last place in "in the right lobe, not the left"."""
    cue = statement.previous(place.first)
    if cue.kind != "negation" or "after" in cue.codes:
        return False
    corrects = bool(cue.links & {"comma", "and"}) or statement.sentence.section == "addendum"
    return corrects and not has(statement.ahead(cue), *HEADS)


def _is_measured_from(statement: Statement, place: Place) -> bool:
    """As in "15 mm from the carina"."""
    before, term = statement.previous(place.first), place.first
    if before.clause != term.clause:
        return False
    follows_measure = before.kind == "measure" and not term.links & {"and", "with", "close"} and term.gap < NEAR
    return follows_measure or before.means("measure_type", "distance") or "along" in term.links
