"""Each telling of a lung lesion, with what that telling alone says of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from extractor.facts.linking.members import members
from extractor.facts.linking.verdicts import names_origin
from extractor.facts.mention import Mention
from extractor.facts.rows.description import describe
from extractor.facts.terms import Place, has, has_side
from extractor.text.lexicon import Lexicon

_MASS_MM = 30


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
    def density(self) -> str | None:
        return self.values.get("density")

    @property
    def side(self) -> str | None:
        sides = {place.side for place in self.places if place.side}
        return "bilateral" if len(sides) > 1 else next(iter(sides), None)

    @property
    def lobe(self) -> str | None:
        lobes = {place.lobe for place in self.places if place.level}
        return next(iter(lobes)) if len(lobes) == 1 and self.side != "bilateral" else None

    @property
    def segments(self) -> set[str]:
        return {place.segment for place in self.places if place.segment}

    @property
    def section(self) -> str:
        return self.mention.section

    @property
    def tellings(self) -> list["Draft"]:
        return [self, *self.others]

    @property
    def is_mass(self) -> bool:
        nouns = {noun for each in self.tellings for noun in each.mention.nouns}
        return (self.long_mm or 0) > _MASS_MM or (bool(nouns & {"mass", "tumour"}) and "nodule" not in nouns)

    def is_called(self, *kinds: str) -> bool:
        return any(each.head.kind in kinds and each.head.assertion != "possible" for each in self.verdicts)


def draft_lesions(mentions: list[Mention], lexicon: Lexicon) -> list[Draft]:
    return _drafts(filter(_is_lesion, mentions), lexicon)


def draft_shadows(mentions: list[Mention], lexicon: Lexicon) -> list[Draft]:
    """Measured opacities, each of which is a lesion only if the report calls it a tumour somewhere else."""
    shadows = [each for each in mentions if each.what == "opacity" and each.head.holds and each.has("size")]
    return _drafts(
        (each for each in shadows if not each.head.means("opacity", "scar", "cyst") and not _is_lesion(each)), lexicon
    )


def _drafts(mentions: Iterable[Mention], lexicon: Lexicon) -> list[Draft]:
    drafts = []
    for mention in mentions:
        places = _places(mention)
        sides = {place.side for place in places if place.side}
        single = mention.has("degree", "single") and not mention.has("multiple")
        several = (mention.plural or "bilateral" in sides or len(sides) > 1) and not single
        verdicts = mention.verdicts + ([mention] if mention.what in ("malignancy", "metastasis") else [])
        for member in members(mention, places, lexicon):
            extent, multiple = (places, several) if member.stands_for_group else (member.places, False)
            drafts.append(
                Draft(mention, member.places, extent, multiple, *describe(mention, member, lexicon), [*verdicts])
            )
    return drafts


def _places(mention: Mention) -> list[Place]:
    places = [each for each in mention.places if each.kind in ("lung", "side") or each.name in ("hilum", "fissural")]
    places = places or [place for place in mention.places if place.kind in ("airway", "pleura")]
    if places and all(place.kind == "airway" and not place.side for place in places):  # an endobronchial tumour
        places = [place for place in mention.statement.places if place.kind == "airway" and place.side][:1] or places
    if any(place.name == "main_bronchus" for place in places) or mention.has("relative", "stump"):
        places = [replace(place, level=None) for place in places]
    if (
        mention.what == "lesion"
        and not has_side(places)
        and not mention.plural
        and (side := _side_of_neighbours(mention))
    ):
        places = [replace(place, side=side) for place in places or [Place("lung")]]
    return places


def _side_of_neighbours(mention: Mention) -> str | None:
    """A tumour is on the side of the bronchus that it blocks, the lobe that collapses, or the lobe that was cut out."""
    statement = mention.statement
    harmed = [term for term in statement.terms if term.kind in ("obstruction", "invasion", "paop")]
    sides = {place.side for term in harmed for place in term.places if place.kind in ("airway", "lung") and place.side}
    if not sides and any(place.name == "stump" for place in mention.places):
        sides = {place.side for place in statement.places if place.kind in ("lung", "vessel", "side") and place.side}
    return sides.pop() if len(sides) == 1 else None


def _is_lesion(mention: Mention) -> bool:
    head = mention.head
    if mention.what == "malignancy":
        return _is_lung_cancer(mention)
    if not head.holds:
        return False
    match mention.what:
        case "metastasis":
            in_lung = has(mention.places, "lung") or ("satellite" in head.codes and not mention.places)
            told = any(each.what in ("lesion", "opacity") for each in mention.subjects)
            return in_lung and not told and "lymphangitic" not in head.codes
        case "opacity":
            focal = mention.has("density", "ground_glass", "part_solid", "solid") and not mention.has("shape", "patchy")
            unexplained = not head.codes and not mention.verdict("benign")
            return mention.is_called("malignancy") or (focal and unexplained and mention.has("size"))
        case "benign":
            return "perifissural_node" in head.codes and not mention.subjects and mention.has("size")
    return mention.what == "lesion" and not (head.aside or _is_beading(mention)) and _is_nodule_or_mass(mention)


def _is_beading(mention: Mention) -> bool:
    """In "nodular septal thickening" there is no nodule."""
    statement, head = mention.statement, mention.head
    before, after = statement.previous(head), statement.next(head)
    describes = (after.kind == "finding" and not after.links) or (
        before.means("finding", "thickening") and not head.links
    )
    return describes and "adjective" in head.codes and not mention.has("size")


def _is_lung_cancer(mention: Mention) -> bool:
    """A cancer that is not said of some lesion is a telling of one itself."""
    head, places = mention.head, mention.places
    if head.time not in ("now", "past") or head.assertion == "absent" or names_origin(mention):
        return False
    if has(places, "organ") or "other" in head.codes or any(each.what == "lesion" for each in mention.subjects):
        return False
    placed = has(places, "lung", "side") or any(place.name == "hilum" or place.level for place in places)
    return (
        placed
        or "lung" in head.codes
        or (head.time == "now" and not mention.subjects and not places and head.codes != ("recurrence",))
    )


def _is_nodule_or_mass(mention: Mention) -> bool:
    head = mention.head
    if "air_space" in mention.nouns and "nodule" not in mention.nouns:
        return mention.is_called("malignancy")
    following = mention.statement.next(head)
    if mention.nouns <= {"vague", "plural"} and following.kind == "paop" and following.links == {"in"}:
        return False  # "a focus of atelectasis"
    if mention.nouns <= {"vague", "plural"} and mention.has("shape", "patchy") and mention.is_called("benign"):
        return False  # "a wedge-shaped opacity, typical of an infarct"
    if not mention.has("size"):
        if following.kind == "category" and "colon" in following.links and not has_side(mention.places):
            return False  # "Nodule category: Lung-RADS 1"
        if (head.assertion == "possible" and not mention.verdicts) or _is_only_quoted(mention):
            return False
        if (
            mention.has("shape", "patchy")
            and not mention.nouns & {"nodule", "mass"}
            and not mention.verdict("malignancy")
        ):
            return False
        if mention.nouns <= {"vague", "back_reference", "plural"}:
            return (
                bool(mention.verdict("malignancy", "metastasis"))
                or mention.has("density", "solid")
                or _is_focal(mention)
            )
    inner = mention.inherited and mention.opens_with("relative", "inside")
    return not (inner and mention.subject and mention.subject.what == "lesion")


def _is_only_quoted(mention: Mention) -> bool:
    """All that is said of it is its size on an earlier exam, or a guideline's threshold."""
    statement = mention.statement
    if mention.has("measure"):
        return not has_side(mention.places) and "under" in statement.links_between(mention.head, statement.terms[-1])
    remembered = mention.has("prior_size") and mention.has("earlier") and not mention.has("change")
    return remembered and not mention.verdicts and statement.terms[0].kind != "mass"


def _is_focal(mention: Mention) -> bool:
    """A bare "lesion" counts when it is one, in one place, and nothing else explains it."""
    explained = mention.verdict("benign") or mention.has("density") or mention.has("shape", "patchy")
    placed = not mention.inherited and any(place.lobe or place.name == "hilum" for place in mention.places)
    return placed and not explained and not mention.plural
