"""Answers of the linker that stand only where the report has words for them. Nothing is a lung cancer by default."""

from collections.abc import Sequence

from extractor.facts.terms import ORGANS, PLACES, SITES, Term
from extractor.text.lexicon import Lexicon

_SURE_SITE = 0.9
_IN_LUNG = frozenset({"lung", "upper", "middle", "lower", "hilum", "main_bronchus", "airway"})
_BESIDE = 8  # characters between a cancer's name and its organ's


def ground(terms: Sequence[Term], lexicon: Lexicon) -> None:
    for head in terms:
        if head.tag == "Met" or head.means("M", "many"):  # one noun may serve a list of organs
            head.codes |= {site for part in head.said(*ORGANS) for site in SITES if part.odds.get(site, 0) > _SURE_SITE}
    named = False
    for number, head in enumerate(terms):
        if head.tag == "Met":
            _ground_metastasis(head)
        elif head.means("Ca", "lung"):
            head.names_lung = _names_lung(head, terms[max(0, number - 1) : number + 2], lexicon)
            named = named or (head.names_lung and head.status != "unasserted")
            if not (head.names_lung or any("lung" in each.codes for each in head.targets) or (named and "recur" in head.codes)):
                head.codes -= {"lung"}


def _ground_metastasis(head: Term) -> None:
    in_lung = not head.codes.isdisjoint({"satellite", "lymphangitic"})
    if not (head.targets or head.said(*PLACES, "D")):
        head.codes -= {*SITES[1:], *["lung"] * (not in_lung)}
    elif "lung" not in head.codes and head.codes & {*SITES, "node"}:
        # "Suspicious for metastasis", said of the liver, does not reach back to a lung nodule.
        for lesion in [each for each in head.targets if "lung" in each.codes and each.sentence != head.sentence]:
            head.targets.remove(lesion)
            lesion.parts.remove(head)


def _names_lung(cancer: Term, neighbours: Sequence[Term], lexicon: Lexicon) -> bool:
    beside = [each for each in neighbours if max(each.start - cancer.end, cancer.start - each.end) <= _BESIDE]
    places = [each for each in [*cancer.parts, *beside] if each.tag in ("L", "Br") and each.sentence == cancer.sentence]
    is_placed = any(each.tag == "Br" or each.codes & _IN_LUNG for each in places)
    return is_placed or "lung" in lexicon.codes("malignancy", cancer.text)
