"""Answers of the linker that stand only where the report has words for them. Nothing is a lung cancer by default."""

from collections.abc import Sequence

from extractor.facts.terms import ORGANS, SITES, Term
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_SURE_SITE, _SHOWN_SITE = 0.9, 0.2
_LOBES = frozenset({"lung", "upper", "middle", "lower"})
_IN_LUNG = _LOBES | {"hilum"}
_STATIONS = frozenset(schema("codes")["groups"]["station"])
_BESIDE = 8  # characters between a cancer's name and its organ's


def ground(terms: Sequence[Term], lexicon: Lexicon) -> None:
    for head in terms:
        if head.tag == "Met" or head.means("M", "many"):  # one noun may serve a list of organs
            head.codes |= _organs_of(head, _SURE_SITE)
        if head.tag == "M" and _is_nodal(head):
            head.codes = head.codes - {"lung", "other"} | {"node"}
        sizes = head.said("S")
        if len(sizes) > 1 and all("solid" in each.codes for each in sizes):  # the whole is told before its solid part
            sizes[0].codes -= {"solid"}
    named = False
    for number, head in enumerate(terms):
        if head.tag == "Met":
            _ground_metastasis(head)
        elif head.means("Ca", "lung"):
            head.names_lung = _names_lung(head, terms[max(0, number - 1) : number + 2], lexicon)
            named = named or (head.names_lung and head.status != "unasserted")
            if not (
                head.names_lung
                or any("lung" in each.codes for each in head.targets)
                or (named and "recur" in head.codes)
            ):
                head.codes -= {"lung"}


def _is_nodal(mass: Term) -> bool:
    """A mass at a node station that is called a nodal metastasis."""
    places = mass.said("L")
    at_stations = bool(places) and all(each.codes & _STATIONS for each in places)
    return (
        at_stations
        and any("node" in each.codes and "lung" not in each.codes for each in mass.said("Met"))
        and not mass.said("Ca")
    )


def _organs_of(head: Term, least_chance: float) -> set[str]:
    organs = {site for part in head.said(*ORGANS) for site in SITES if part.odds.get(site, 0) > least_chance}
    return organs | {
        "lung" for part in head.said("L") if part.codes & _LOBES and (head.tag, "pleura" in head.codes) != ("M", True)
    }


def _ground_metastasis(head: Term) -> None:
    """Each site must be in its own words, in a place of its own, or in what it is said of."""
    shown = {organ for each in [head, *head.targets] for organ in _organs_of(each, _SHOWN_SITE)}
    shown |= {code for each in head.targets for code in each.codes} | {"bone" for _ in head.said("D")}
    shown |= {"lung"} if head.codes & {"satellite", "lymphangitic"} or head.said("L") else set()
    head.codes -= {*SITES, "lung"} - shown - ({"pleura"} if not (head.parts or head.targets) else set())
    # It does not reach back to a lung nodule if it is of the liver, nor to other nodes if it names its own.
    elsewhere = "lung" not in head.codes and head.codes & {*SITES, "node"}
    for target in [each for each in head.targets if each.sentence != head.sentence]:
        if (elsewhere and "lung" in target.codes) or (target.tag == "Ly" and head.said("L")):
            head.targets.remove(target)
            target.parts.remove(head)


def _names_lung(cancer: Term, neighbours: Sequence[Term], lexicon: Lexicon) -> bool:
    beside = [each for each in neighbours if max(each.start - cancer.end, cancer.start - each.end) <= _BESIDE]
    places = [each for each in [*cancer.parts, *beside] if each.tag in ("L", "Br") and each.sentence == cancer.sentence]
    is_placed = any(each.tag == "Br" or each.codes & _IN_LUNG for each in places)
    return is_placed or "lung" in lexicon.codes("malignancy", cancer.text)
