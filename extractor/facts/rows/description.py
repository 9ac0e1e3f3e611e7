"""What a mention's modifiers say of a lung lesion: the fields of its row, and its traits."""

from typing import Any, get_args

from extractor.facts.linking.members import Member
from extractor.facts.mention import Mention
from extractor.facts.sizes import read_volume
from extractor.facts.terms import Term
from extractor.records.rows import Change
from extractor.text.lexicon import Lexicon

_MARGINS = {"spiculation": "spiculated", "lobulation": "lobulated", "irregular": "irregular", "smooth": "smooth"}
_TRAITS = {"perifissural", "juxtapleural", "oval", "smooth", "tiny", "fat", "subsolid", "diffuse"}
_BENIGN_TRAITS = {"perifissural_node", "secretions", "infection"}
_CALCIUM = {"calcified", "specks", "benign_calcification"}
# The fields for a size's first two axes, by whether it is an earlier one and whether it is the solid part's.
_SIZE_FIELDS = {
    (False, False): ("long_mm", "short_mm"),
    (False, True): ("solid_mm", "solid_short_mm"),
    (True, False): ("prior_long_mm", "prior_short_mm"),
    (True, True): ("prior_solid_mm",),
}


def describe(mention: Mention, member: Member, lexicon: Lexicon) -> tuple[dict[str, Any], set[str]]:
    own = [term for term in mention.modifiers if term.start < mention.head.end or term.start in member.stretch]
    modifiers = [term for term in own if term.time in ("now", "past")]
    affirmed = [term for term in modifiers if term.assertion != "absent"]
    values: dict[str, Any] = {}
    for size in filter(None, [member.size, *member.extras]):
        names = _SIZE_FIELDS[size.prior, size.solid]
        if names[0] not in values:
            values.update(zip(names, size.millimetres, strict=False))
    volumes = (read_volume(term.text, lexicon) for term in affirmed if term.kind == "measure")
    shapes = {code for term in affirmed if term.kind == "shape" for code in term.codes}
    changes = ["stable" for term in modifiers if term.kind == "change" and term.assertion == "absent"]
    changes += [code for term in affirmed if term.kind == "change" for code in term.codes if code in get_args(Change)]
    enhancements = (
        "absent" if term.assertion == "absent" else "present" for term in modifiers if term.kind == "enhancement"
    )
    values["density"], values["calcification"] = _density(mention, modifiers, "solid_mm" in values, lexicon)
    values["volume_mm3"] = next(filter(None, volumes), None)
    values["margin"] = next((margin for code, margin in _MARGINS.items() if code in shapes), None)
    values["change"] = next(iter(changes), None)
    values["enhancement"] = next(enhancements, None)
    stated = {name: value for name, value in values.items() if value is not None}
    return stated, _traits(mention, member, affirmed, lexicon)


def _traits(mention: Mention, member: Member, affirmed: list[Term], lexicon: Lexicon) -> set[str]:
    names = {place.name for place in mention.places}
    airways = set() if mention.inherited else {place.name for place in mention.places if place.kind == "airway"}
    text = mention.statement.text
    checks = {
        "tiny": mention.nouns & {"tiny", "miliary"},
        "diffuse": "miliary" in mention.nouns or "all_lobes" in names,
        "perifissural": "fissural" in names,
        "airway": airways and "subsegmental" not in airways,
        "subsegmental_airway": "subsegmental" in airways,
        "cyst": "cyst" in lexicon.codes("opacity", mention.head.text),
        "larger_than_stated": member.size and "over" in member.size.term.links,
        "typical": lexicon.pattern("sentence", "typical").search(text),
        "solid_part_changed": mention.has("solid_part")
        and lexicon.pattern("sentence", "solid_part_changed").search(text),
    }
    traits = {trait for trait, holds in checks.items() if holds}
    traits |= {code for term in affirmed for code in term.codes} & _TRAITS
    calls = [each.head for each in [mention, *mention.verdicts] if each.head.kind == "benign"]
    return traits | ({code for head in calls for code in head.codes} & _BENIGN_TRAITS)


def _density(
    mention: Mention, modifiers: list[Term], solid_size: bool, lexicon: Lexicon
) -> tuple[str | None, str | None]:
    """The lesion's density, and what is said of calcification in it."""
    found, calcification = set(mention.nouns & {"part_solid", "ground_glass"}), None
    for term in (term for term in modifiers if term.kind == "density"):
        codes = {code for code, _ in lexicon.scan("density", term.text)}
        codes -= {"calcified"} if codes & {"benign_calcification", "specks"} else set()
        whole = not _is_of_part(mention, term, codes, modifiers, lexicon)
        if "noncalcified" in codes or (term.assertion == "absent" and codes & _CALCIUM):
            calcification = calcification or "absent"
        elif codes & _CALCIUM:
            benign = "benign_calcification" in codes or ("calcified" in codes and whole)
            calcification = "benign_pattern" if benign else "present"
        if term.assertion != "absent" and whole:
            found |= codes
    has_core = solid_size or any(term.kind == "solid_part" and term.assertion != "absent" for term in modifiers)
    if (
        "part_solid" in found
        or (has_core and found & {"ground_glass", "subsolid"})
        or (solid_size and "solid" not in found)
    ):
        return "part_solid", calcification
    if {"solid", "ground_glass"} <= found:
        return None, calcification
    return next((name for name in ("calcified", "ground_glass", "solid") if name in found), None), calcification


def _is_of_part(mention: Mention, term: Term, codes: set[str], modifiers: list[Term], lexicon: Lexicon) -> bool:
    """As in "with calcification", "ground glass around it" and "some calcified"."""
    beside = {other.index - term.index: other for other in modifiers if other.sentence == term.sentence}
    before, after = beside.get(-1), beside.get(1)
    trails = term.start > mention.head.start
    if "halo" in lexicon.codes("shape", term.text) or (after and "halo" in after.codes and not after.links):
        return True
    if before and "halo" in before.codes and term.links <= {"in"}:
        return True
    if before and ("some" in before.codes or (trails and before.means("relative", "inside", "adjacent"))):
        return True
    added = "whole" not in term.codes if lexicon.head_last else bool(term.links & {"with", "verb"})
    return "calcified" in codes and trails and added
