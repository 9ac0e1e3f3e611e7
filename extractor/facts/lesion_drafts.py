"""One telling of a lung lesion, with everything that this telling says of it."""

from dataclasses import dataclass, field, replace
from typing import Any

from extractor.facts.measurements import Member, members
from extractor.facts.mentions import Mention
from extractor.facts.places import Place
from extractor.facts.sizes import read_volume
from extractor.facts.terms import Term
from extractor.facts.verdicts import names_origin
from extractor.text.lexicon import Lexicon

_MARGINS = {"spiculation": "spiculated", "lobulation": "lobulated", "irregular": "irregular", "smooth": "smooth"}
_TRAITS = {
    "relative": ("perifissural", "juxtapleural"), "shape": ("oval", "smooth"), "degree": ("tiny",),
    "density": ("fat", "subsolid"), "multiple": ("diffuse",),
}  # fmt: skip


@dataclass(slots=True, eq=False)
class Draft:
    mention: Mention
    places: list[Place]  # where the row is
    extent: list[Place]  # where its whole group is
    multiple: bool
    values: dict[str, Any]  # fields of the Lesion row
    traits: set[str]
    verdicts: list[Mention]
    others: list["Draft"] = field(default_factory=list)  # other tellings of the same lesion

    @property
    def long_mm(self) -> float | None:
        return self.values.get("long_mm")

    @property
    def side(self) -> str | None:
        sides = {place.side for place in self.places if place.side}
        return "bilateral" if len(sides) > 1 else next(iter(sides), None)

    @property
    def lobe(self) -> str | None:
        lobes = {place.lobe for place in self.places if place.level or (place.side and place.side != self.side)}
        return next(iter(lobes)) if len(lobes) == 1 and self.side != "bilateral" else None

    @property
    def section(self) -> str:
        return self.mention.statement.sentence.section

    @property
    def tellings(self) -> list["Draft"]:
        return [self, *self.others]


def draft_lesions(mentions: list[Mention], lexicon: Lexicon) -> list[Draft]:
    drafts = []
    for mention in mentions:
        if not _is_lesion(mention):
            continue
        places = [
            place for place in mention.places if place.kind in ("lung", "side") or place.name in ("hilum", "fissural")
        ]
        places = places or [place for place in mention.places if place.kind in ("airway", "pleura")]
        if places and all(place.kind == "airway" and not place.side for place in places):  # an endobronchial tumour
            places = [place for place in mention.statement.places if place.kind == "airway" and place.side][
                :1
            ] or places
        if any(place.name == "main_bronchus" for place in places):
            places = [replace(place, level=None) for place in places]
        if mention.what == "lesion" and not any(place.side for place in places) and not mention.plural:
            places = [
                replace(place, side=side)
                for side in _side_of_neighbours(mention)
                for place in places or [Place("lung")]
            ] or places
        verdicts = mention.verdicts + ([mention] if mention.what in ("malignancy", "metastasis") else [])
        for member in members(mention, places, lexicon):
            values, traits = _describe(mention, member, lexicon)
            sides = {place.side for place in places if place.side}
            several = mention.plural or "bilateral" in sides or len(sides) > 1
            single = mention.has("degree", "single") and not mention.has("multiple")
            multiple = member.stands_for_group and several and not single
            extent = places if member.stands_for_group else member.places
            drafts.append(Draft(mention, member.places, extent, multiple, values, traits, list(verdicts)))
    return drafts


def _side_of_neighbours(mention: Mention) -> set[str]:
    """A tumour is on the side of the bronchus that it blocks and of the lobe that collapses."""
    affected = [
        place
        for term in mention.statement.terms
        if term.kind in ("obstruction", "invasion", "paop")
        for place in term.places
    ]
    sides = {place.side for place in affected if place.kind in ("airway", "lung") and place.side}
    if any(place.name == "stump" for place in mention.places):
        sides = sides or {
            place.side for place in mention.statement.places if place.kind in ("lung", "vessel") and place.side
        }
    return sides if len(sides) == 1 else set()


def _is_lesion(mention: Mention) -> bool:
    head = mention.head
    if mention.what == "malignancy":
        lung = (
            any(place.kind in ("lung", "side") or place.name == "hilum" for place in mention.places)
            or "lung" in head.codes
        )
        foreign = any(place.kind == "organ" for place in mention.places) or "other" in head.codes
        own = not any(each.what == "lesion" for each in mention.subjects)
        lung = lung or (head.time == "now" and not mention.subjects and not mention.places)
        return (
            head.time in ("now", "past")
            and head.assertion != "absent"
            and own
            and not foreign
            and not names_origin(mention)
            and lung
        )
    if not head.holds:
        return False
    if mention.what == "metastasis":
        in_lung = any(place.kind == "lung" for place in mention.places) or (
            "satellite" in head.codes and not mention.places
        )
        return (
            in_lung
            and "lymphangitic" not in head.codes
            and not any(each.what in ("lesion", "opacity") for each in mention.subjects)
        )
    if mention.what == "opacity":
        if mention.verdict("malignancy") in ("present", "probable"):
            return True
        focal = mention.has("density", "ground_glass", "part_solid", "solid") and not mention.has("shape", "patchy")
        return focal and mention.has("size") and not head.codes and not mention.verdict("benign")
    if mention.what == "benign":
        return "perifissural_node" in head.codes and not mention.subjects and mention.has("size")
    if mention.what != "lesion" or head.aside:
        return False
    if "air_space" in mention.nouns and "nodule" not in mention.nouns:
        return mention.verdict("malignancy") in ("present", "probable")
    if not mention.has("size") and (
        (head.assertion == "possible" and not mention.verdicts) or _is_only_remembered(mention)
    ):
        return False
    if mention.nouns <= {"vague", "back_reference", "plural"} and head.text and not mention.has("size"):
        return bool(mention.verdict("malignancy", "metastasis")) or mention.has("density", "solid") or (
            not mention.verdict("benign") and not mention.has("density") and not mention.plural and not mention.inherited
            and any(place.lobe or place.name == "hilum" for place in mention.places) and not mention.has("shape", "patchy")
        )  # fmt: skip
    inner = mention.inherited and any(
        term.kind == "relative" and "inside" in term.codes and term.index < head.index for term in head.modifiers
    )
    return not (inner and mention.subject and mention.subject.what == "lesion")


def _is_only_remembered(mention: Mention) -> bool:
    """All that is said of it is its size on an earlier exam, or a guideline's threshold."""
    remembered = (
        mention.has("prior_size")
        and mention.has("earlier")
        and not mention.has("change")
        and mention.statement.terms[0].kind != "mass"
    )
    return (remembered and not mention.has("measure")) or (
        mention.has("measure")
        and not any(place.side for place in mention.places)
        and "under" in mention.statement.links_between(mention.head, mention.statement.terms[-1])
    )


def _describe(mention: Mention, member: Member, lexicon: Lexicon) -> tuple[dict[str, Any], set[str]]:
    shared_until = mention.head.end
    modifiers = [
        term for term in mention.modifiers
        if term.time in ("now", "past") and (term.start < shared_until or member.start <= term.start < (member.end or term.end))
    ]  # fmt: skip
    affirmed = [term for term in modifiers if term.assertion != "absent"]
    codes = {(term.kind, code) for term in affirmed for code in term.codes}
    values: dict[str, Any] = {}
    for size in [member.size, *member.extras]:
        if size:
            name = {
                (False, False): "long",
                (False, True): "solid",
                (True, False): "prior_long",
                (True, True): "prior_solid",
            }[size.prior, size.solid]
            second = {"long": "short", "solid": "solid_short", "prior_long": "prior_short"}.get(name)
            if f"{name}_mm" not in values:
                values[f"{name}_mm"] = size.millimetres[0]
                values |= {f"{second}_mm": size.millimetres[1]} if second and len(size.millimetres) > 1 else {}
    values["volume_mm3"] = next(
        filter(None, (read_volume(term.text, lexicon) for term in affirmed if term.kind == "measure")), None
    )
    values["density"], values["calcification"] = _density(mention, modifiers, values, lexicon)
    values["margin"] = next((margin for code, margin in _MARGINS.items() if ("shape", code) in codes), None)
    values["change"] = next((term.codes[0] for term in affirmed if term.kind == "change" and term.codes), None)
    if any(term.kind == "change" and term.assertion == "absent" for term in modifiers):
        values["change"] = "stable"
    enhancement = [term.assertion for term in modifiers if term.kind == "enhancement"]
    values["enhancement"] = None if not enhancement else "absent" if enhancement[0] == "absent" else "present"
    traits = {code for kind, own in _TRAITS.items() for code in own if (kind, code) in codes}
    traits |= {"larger_than_stated"} if member.size and "over" in member.size.term.links else set()
    traits |= {"cyst"} if "cyst" in lexicon.codes("opacity", mention.head.text) else set()
    traits |= {"typical"} if "typical" in lexicon.codes("sentence", mention.statement.text) else set()
    traits |= {"tiny"} if mention.nouns & {"tiny", "miliary"} else set()
    traits |= (
        {"diffuse"}
        if "miliary" in mention.nouns or any(place.name == "all_lobes" for place in mention.places)
        else set()
    )
    traits |= {"perifissural"} if any(place.name == "fissural" for place in mention.places) else set()
    if airways := [place.name for place in mention.places if place.kind == "airway" and not mention.inherited]:
        traits.add("subsegmental_airway" if "subsegmental" in airways else "airway")
    for verdict in [mention, *mention.verdicts]:
        traits |= (
            set(verdict.head.codes) & {"perifissural_node", "secretions", "infection"}
            if verdict.head.kind == "benign"
            else set()
        )
    if any(term.kind == "solid_part" for term in affirmed) and "solid_part_changed" in lexicon.codes(
        "sentence", mention.statement.text
    ):
        traits.add("solid_part_changed")
    return {name: value for name, value in values.items() if value is not None}, traits


def _density(
    mention: Mention, modifiers: list[Term], values: dict[str, Any], lexicon: Lexicon
) -> tuple[str | None, str | None]:
    """The lesion's density, and what is said of calcification in it."""
    found, calcification = set(mention.nouns & {"part_solid", "ground_glass"}), None
    for before, term in zip([None, *modifiers], modifiers, strict=False):
        if term.kind != "density":
            continue
        codes = {code for code, _ in lexicon.scan("density", term.text)}
        codes -= {"calcified"} if codes & {"benign_calcification", "specks"} else set()
        following = (
            mention.statement.terms[term.index + 1 : term.index + 2] if term.sentence == mention.head.sentence else []
        )
        if "halo" in lexicon.codes("shape", term.text) or any(
            "halo" in each.codes and not each.links for each in following
        ):
            continue
        if lexicon.head_last and term.start > mention.head.start and "whole" not in term.codes:
            codes = {"specks" if code == "calcified" else code for code in codes}
        # "With calcification" and "ground glass around it" describe a part.
        partial = (bool(term.links & {"with", "verb"}) and term.start > mention.head.start and "calcified" in codes) or bool(
            before and before.index == term.index - 1 and ((before.kind == "relative" and {"inside", "adjacent"} & set(before.codes) and term.start > mention.head.start) or "some" in before.codes)
        )  # fmt: skip
        if "noncalcified" in codes or (term.assertion == "absent" and codes & {"calcified", "specks"}):
            calcification = calcification or "absent"
        elif term.assertion != "absent" and codes & {"calcified", "specks", "benign_calcification"}:
            calcification = (
                "benign_pattern"
                if "benign_calcification" in codes or ("calcified" in codes and not partial)
                else "present"
            )
        if term.assertion != "absent" and not partial:
            found |= codes
    has_part = "solid_mm" in values or any(
        term.kind == "solid_part" and term.assertion != "absent" for term in modifiers
    )
    if (
        "part_solid" in found
        or (has_part and found & {"ground_glass", "subsolid"})
        or ("solid_mm" in values and "solid" not in found)
    ):
        return "part_solid", calcification
    if {"solid", "ground_glass"} <= found:
        return None, calcification
    return next((name for name in ("calcified", "ground_glass", "solid") if name in found), None), calcification
