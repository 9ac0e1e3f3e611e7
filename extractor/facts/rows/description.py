"""What a lung lesion's terms say of it: the fields of its row, and its traits."""

from typing import Any

from extractor.facts.linking.linker import Graph
from extractor.facts.rows.members import Measured, sizes_of
from extractor.facts.sizes import read_volume
from extractor.facts.terms import Term

_MARGINS = {"spic": "spiculated", "lob": "lobulated", "irregular": "irregular", "smooth": "smooth"}
_CHANGES = {"slow": "slowly_growing", "new": "new", "growing": "growing", "smaller": "smaller", "stable": "stable"}
_TRAITS = {
    **{code: code for code in ("perifissural", "juxtapleural", "oval", "smooth", "tiny", "fat", "subsolid", "diffuse")},
    **{"alllobes": "diffuse", "airway": "airway", "subsegmental": "subsegmental_airway", "cyst": "cyst"},
    **{"ipln": "perifissural_node", "secretion": "secretions", "infection": "infection"},
}
# The fields for a size's first two axes, by whether it is an earlier one and whether it is the solid part's.
_OTHER_SIZES = {
    (False, True): ("solid_mm", "solid_short_mm"),
    (True, False): ("prior_long_mm", "prior_short_mm"),
    (True, True): ("prior_solid_mm",),
}


def describe(graph: Graph, head: Term, terms: list[Term], size: Measured | None) -> tuple[dict[str, Any], set[str]]:
    values: dict[str, Any] = dict(zip(("long_mm", "short_mm"), size.millimetres if size else [], strict=False))
    for kind, names in _OTHER_SIZES.items():
        for other in [each for each in sizes_of(graph, head, *kind) if each.term in terms][:1]:
            values.update(zip(names, other.millimetres, strict=False))
    said = [term for term in terms if term.holds]
    codes = {code for term in said if term.tag not in ("S", "Old", "Chg") for code in term.codes}
    changes = [term for term in terms if term.tag == "Chg" and term.status != "unasserted"]
    changed = {"stable" if term.status == "absent" else code for term in changes for code in term.codes}
    enhancing = [term.holds for term in terms if term.tag == "En"]
    values |= {
        "density": _density(codes, "solid_mm" in values, any(term.tag == "Part" for term in said)),
        "calcification": _calcification(codes, terms),
        "volume_mm3": next(
            filter(None, (read_volume(each.text, graph.lexicon) for each in said if each.tag == "Me")), None
        ),
        "margin": next((margin for code, margin in _MARGINS.items() if code in codes), None),
        "change": next((change for code, change in _CHANGES.items() if code in changed), None),
        "enhancement": ("present" if enhancing[0] else "absent") if enhancing else None,
    }
    codes |= {code for term in head.said("Ben") for code in term.codes}
    remarks = {
        "larger_than_stated": size and "over" in size.term.codes,
        "typical": graph.lexicon.pattern("sentence", "typical").search(graph.sentence_text(head.sentence)),
        "solid_part_changed": any("solid" in term.codes and term.codes & {"new", "growing"} for term in changes),
    }
    traits = {_TRAITS[code] for code in codes & _TRAITS.keys()} | {trait for trait, holds in remarks.items() if holds}
    return {name: value for name, value in values.items() if value is not None}, traits


def _density(codes: set[str], has_solid_size: bool, has_solid_part: bool) -> str | None:
    if "partsolid" in codes or has_solid_size or (has_solid_part and codes & {"ggo", "subsolid"}):
        return "part_solid"
    if {"solid", "ggo"} <= codes:
        return None
    names = {"calcified": "calcified", "ggo": "ground_glass", "solid": "solid"}
    return next((name for code, name in names.items() if code in codes), None)


def _calcification(codes: set[str], terms: list[Term]) -> str | None:
    if codes & {"calcified", "benigncalc"}:
        return "benign_pattern"
    denied = any(term.status == "absent" and term.codes & {"calcified", "specks"} for term in terms)
    return "present" if "specks" in codes else "absent" if denied or "noncalc" in codes else None
