"""Answers of the linker that stand only where the report has words for them. Nothing is a lung cancer by default."""

from collections.abc import Sequence

from extractor.facts.linking.denial import deny
from extractor.facts.sizes import read_size
from extractor.facts.terms import ORGANS, SITES, Term
from extractor.resources import schema
from extractor.text.lexicon import Lexicon

_SURE_SITE, _SHOWN_SITE = 0.9, 0.2
_SURE_WITHOUT_WORD, _SURELY_EARLIER = 0.95, 0.9
_LOBES = frozenset({"lung", "upper", "middle", "lower"})
_IN_LUNG = _LOBES | {"hilum"}
_WHERE = frozenset({"R", "L", "B", "upper", "middle", "lower", "hilum"})
_STATIONS = frozenset(schema("codes")["groups"]["station"])
_SPECK_MM = 8
_BESIDE = 8  # characters between a cancer's name and its organ's


def ground(terms: Sequence[Term], folded: str, lexicon: Lexicon) -> None:
    deny(terms, folded, lexicon)
    for head in terms:
        if head.tag == "Met" or head.means("M", "many"):  # one noun may serve a list of organs
            head.codes |= _organs_of(head, _SURE_SITE)
        if head.tag == "M":
            _ground_mass(head)
            _ground_sizes(head)
        if head.means("F", "emphysema") and "emphysema" not in lexicon.codes("finding", head.text):
            head.codes -= {"emphysema"} if head.odds.get("emphysema", 1) < _SURE_WITHOUT_WORD else set()
        if head.tag == "Ef" and {"pleura", "pericardium"} <= head.codes and not head.said("A"):
            head.codes -= {"pericardium"}  # one word serves both spaces only where the pericardium is named
    invaded = {
        code for head in terms if "invades" in head.codes and head.holds for part in head.parts for code in part.codes
    }
    for head in terms:
        if head.tag == "Met":
            # Where the tumour invades bone, its bare "involvement" is that invasion told again.
            is_retold = "bone" in invaded and not head.targets and "weak" in lexicon.codes("metastasis", head.text)
            _ground_metastasis(head)
            head.codes -= {"bone"} if is_retold else set()
            head.codes -= set() if _shows_plural(head, lexicon) else {"many"}
    _ground_lung_cancers(terms, lexicon)
    _end_cured_cancers(terms)
    _call_shadows(terms)
    _doubt_bare_cancers(terms, lexicon)


def _ground_mass(mass: Term) -> None:
    kin = [*mass.targets, *(each for each in mass.said("Met") if "satellite" in each.codes)]
    if mass.codes.isdisjoint({*SITES, "node"}) and any("lung" in each.codes for each in kin):
        mass.codes |= {"lung"}  # a member is where its group is, and a satellite where its tumour is
    # "The mass" stays in the organ where it was first placed.
    first = max(mass.same, key=mass.same.__getitem__, default=None)
    if first and mass.same[first] > _SURE_SITE and "lung" not in first.codes and not _organs_of(mass, _SURE_SITE):
        mass.codes = mass.codes - {"lung"} if first.codes.intersection(SITES) else mass.codes
    if _is_nodal(mass):
        mass.codes = mass.codes - {"lung", "other"} | {"node"}


def _ground_sizes(mass: Term) -> None:
    sizes, earlier = mass.said("S"), [each for each in mass.parts if each.tag == "Old"]
    if len(earlier) == 2 and not sizes and "many" not in mass.codes:  # of two sizes compared, one may be today's
        unsure = min(earlier, key=lambda each: each.confidence - each.hesitation.tag)
        unsure.tag = "S" if unsure.confidence - unsure.hesitation.tag < _SURELY_EARLIER else "Old"
    if len(sizes) > 1 and all("solid" in each.codes for each in sizes):  # the whole is told before its solid part
        sizes[0].codes -= {"solid"}


def _ground_lung_cancers(terms: Sequence[Term], lexicon: Lexicon) -> None:
    was_named, is_only_call = False, sum(term.tag == "Ca" for term in terms) == 1
    for number, cancer in ((number, each) for number, each in enumerate(terms) if each.means("Ca", "lung")):
        is_word = _is_word_for_cancer(cancer, lexicon)
        cancer.names_lung = is_word and _names_lung(cancer, terms[max(0, number - 1) : number + 2], lexicon)
        was_named = was_named or (cancer.names_lung and cancer.status != "unasserted")
        is_of_lung = any("lung" in each.codes for each in cancer.targets) or (was_named and "recur" in cancer.codes)
        # What comes back may be a benign disease, where the report names one and no cancer.
        is_benign_return = "recur" in cancer.codes and is_only_call and any(each.said("Ben") for each in cancer.targets)
        if not (cancer.names_lung or (is_word and is_of_lung and not is_benign_return)):
            cancer.codes -= {"lung"}


def _doubt_bare_cancers(terms: Sequence[Term], lexicon: Lexicon) -> None:
    """A cancer that is said of nothing and has no side or size is only a word, unless something could be its tumour."""
    cancers = [term for term in terms if term.means("Ca", "lung") and term.counts]
    is_shown = any(
        each.targets or each.said("S") or any(part.codes & _WHERE for part in each.parts) for each in cancers
    )
    if cancers and not is_shown and not any(term.counts and _may_be_tumour(term, lexicon) for term in terms):
        for cancer in cancers:
            cancer.codes -= {"lung"}


def _may_be_tumour(head: Term, lexicon: Lexicon) -> bool:
    if head.tag in ("M", "Op"):
        sizes = [mm for each in head.said("S") for mm in read_size(each.text, lexicon).millimetres(None)]
        is_stable_speck = 0 < max(sizes, default=0) < _SPECK_MM and any(
            each.means("Chg", "stable") for each in head.parts
        )
        return "lung" in head.codes and not is_stable_speck
    return head.tag in ("Met", "Inv", "Obs") or head.means("Ly", "big") or head.means("Cat", "tnm")


def _end_cured_cancers(terms: Sequence[Term]) -> None:
    """Where recurrence is denied, a cancer that is named with its treatment is history, and no call on a scar."""
    recurrences = {term.status for term in terms if term.means("Ca", "recur") and "other" not in term.codes}
    if "absent" in recurrences and recurrences.isdisjoint({"present", "probable"}):
        treated = {term.sentence for term in terms if term.tag in ("Tx", "Gone")}
        for cancer in terms:
            if cancer.tag == "Ca" and cancer.sentence in treated and cancer.status in ("present", "past"):
                cancer.status = "past"
                _unlink(cancer, cancer.targets)


def _call_shadows(terms: Sequence[Term]) -> None:
    """A measured opacity is the tumour if a lung cancer that is said of nothing else is in its very lobe."""
    shadows = {
        place.codes: each
        for each in terms
        if each.tag == "Op" and each.holds and each.said("S")
        for place in each.said("L")
    }
    for cancer in (each for each in terms if each.means("Ca", "lung") and each.counts and not each.targets):
        for shadow in [
            shadows[place.codes] for place in cancer.said("L") if place.codes in shadows and len(place.codes) > 1
        ][:1]:
            shadow.codes |= {"lung"}
            cancer.targets.append(shadow)
            shadow.parts.append(cancer)


def _unlink(term: Term, targets: Sequence[Term]) -> None:
    for target in [*targets]:
        term.targets.remove(target)
        target.parts.remove(term)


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
    organs = {
        site for part in head.said(*ORGANS) for site in SITES if part.odds.get(site, site in part.codes) > least_chance
    }
    return organs | {
        "lung" for part in head.said("L") if part.codes & _LOBES and (head.tag, "pleura" in head.codes) != ("M", True)
    }


def _ground_metastasis(head: Term) -> None:
    """Each site must be in its own words, in a place of its own, or in what it is said of."""
    head.codes |= {
        organ for each in head.targets if each.tag == "F" for organ in _organs_of(each, _SURE_SITE) & set(SITES)
    }
    shown = {organ for each in [head, *head.targets] for organ in _organs_of(each, _SHOWN_SITE)}
    shown |= {code for each in head.targets for code in each.codes} | {"bone" for _ in head.said("D")}
    shown |= {"lung"} if head.codes & {"satellite", "lymphangitic"} or head.said("L") else set()
    head.codes -= {*SITES, "lung"} - shown - ({"pleura"} if not (head.parts or head.targets) else set())
    # It does not reach back to a lung nodule if it is of the liver, nor to other nodes if it names its own.
    elsewhere = "lung" not in head.codes and head.codes & {*SITES, "node"}
    far = [each for each in head.targets if each.sentence != head.sentence]
    _unlink(
        head, [each for each in far if (elsewhere and "lung" in each.codes) or (each.tag == "Ly" and head.said("L"))]
    )


def _shows_plural(head: Term, lexicon: Lexicon) -> bool:
    """A bare 肝转移 or "metastatic disease" does not tell how many deposits there are."""
    places = head.said("L", *ORGANS)
    is_worded = "plural" in lexicon.codes("metastasis", head.text) or bool(head.said("Many"))
    return is_worded or len(places) > 1 or any(names_several(each, lexicon) for each in places) or "lung" in head.codes


def names_several(place: Term, lexicon: Lexicon) -> bool:
    """As "hepáticas", "T5 and T8" and "both adrenals" do."""
    is_plural = lexicon.pattern("sentence", "plural_adjective").fullmatch(place.text)
    return bool(is_plural) or "several" in lexicon.codes("bones", place.text) or "B" in place.codes


def _is_word_for_cancer(term: Term, lexicon: Lexicon) -> bool:
    """The tagger takes some unknown words for cancers. Such a word is flagged, and stages nothing unless a site
    has taught it or a registrar has tagged it."""
    known = lexicon.pattern("usual", "malignancy").search(term.text) or lexicon.site_codes("malignancy", term.text)
    return bool(known) or term.confidence >= 1


def _names_lung(cancer: Term, neighbours: Sequence[Term], lexicon: Lexicon) -> bool:
    beside = [each for each in neighbours if max(each.start - cancer.end, cancer.start - each.end) <= _BESIDE]
    beside = [each for each in beside if all(head.tag != "Met" for head in each.targets)]  # that is where it spread to
    places = [each for each in [*cancer.parts, *beside] if each.tag in ("L", "Br") and each.sentence == cancer.sentence]
    is_placed = any(each.tag == "Br" or each.codes & _IN_LUNG for each in places)
    return is_placed or "lung" in lexicon.codes("malignancy", cancer.text)
