"""Which lesions, already told of, another telling means."""

from extractor.facts.rows.lesion_drafts import Draft
from extractor.facts.terms import Place

_SMALL_MM = 10
_ROUNDING_MM = 0.55
_APART = 60  # characters between two tellings that cannot be neighbours


def matches(draft: Draft, lesions: list[Draft], conflicts: set[str]) -> list[Draft]:
    mention = draft.mention
    near = [lesion for lesion in lesions if _may_share_place(draft.extent, lesion.extent)]
    if mention.what == "malignancy" and not draft.long_mm:
        return _by_cancer(draft, near, lesions, conflicts)
    if announced := [lesion for lesion in near if _is_label(draft, lesion)]:
        return announced[:1]
    near = [lesion for lesion in near if _may_be_same(draft, lesion)]
    if draft.long_mm:
        return _by_size(draft, near, conflicts)
    if draft.multiple or (mention.what == "metastasis" and not draft.lobe):
        return _by_group(draft, near)
    return [max(near, key=lambda lesion: _likeness(draft, lesion))] if near else []


def _may_share_place(first: list[Place], second: list[Place]) -> bool:
    first, second = ([place for place in places if place.side or place.level] for places in (first, second))
    return not (first and second) or any(_overlap(one, other) for one in first for other in second)


def _overlap(first: Place, second: Place) -> bool:
    sides = {first.side, second.side} - {None, "bilateral"}
    return len(sides) < 2 and (first.level == second.level or not (first.level and second.level))


def _may_be_same(draft: Draft, lesion: Draft) -> bool:
    mention = draft.mention
    densities = {draft.density, lesion.density} - {None}
    if not draft.long_mm and len(densities) > 1 and densities != {"ground_glass", "part_solid"}:
        return False
    if mention.what == "metastasis":
        return not lesion.is_called("benign") and (lesion.multiple or not lesion.is_called("malignancy"))
    if _announces(draft, lesion):
        return True
    one_sentence = any(each.mention.statement is mention.statement for each in lesion.tellings)
    if one_sentence and (draft.long_mm or draft.side or mention.is_another):
        return not draft.long_mm and not mention.is_another and _is_told_twice(draft, lesion)
    if not draft.long_mm:
        return _is_of_a_kind(draft, lesion) and not _is_set_apart(draft, lesion)
    if mention.is_another and draft.section == lesion.section != "body":
        return False
    return (
        draft.section != "findings" or "the" in mention.lead or (draft.lobe == lesion.lobe and "a" not in mention.lead)
    )


def _announces(draft: Draft, lesion: Draft) -> bool:
    """As in "two lesions: a mass in one lobe, and a nodule in another"."""
    first, later = draft.mention, lesion.mention
    opens = first.statement is later.statement and draft.multiple and not draft.long_mm
    return opens and "colon" in first.statement.links_between(first.head, later.head)


def _is_label(draft: Draft, lesion: Draft) -> bool:
    """As the first noun of "Primary tumour: 45 mm mass" in a form."""
    label, later = draft.mention, lesion.mention
    if (
        draft.long_mm
        or label.statement is not later.statement
        or label.head.clause
        or (draft.multiple and not label.is_another)
    ):
        return False
    return label.unplaced and "colon" in label.statement.links_between(label.head, later.head)


def _is_told_twice(draft: Draft, lesion: Draft) -> bool:
    """Two nouns in one sentence are two lesions, unless both are the mass or the second only describes the first."""
    describes = lesion.mention.inherited and not lesion.mention.is_another and lesion.multiple == draft.multiple
    renames = draft.mention.inherited and "perifissural" in draft.traits & lesion.traits and not draft.multiple
    return describes or renames or (draft.is_mass and lesion.is_mass)


def _is_of_a_kind(draft: Draft, lesion: Draft) -> bool:
    """Small nodules are not the tumour, and a mass is not a small nodule."""
    mention = draft.mention
    small = "tiny" in draft.traits or mention.has("degree", "small") or draft.multiple
    if (small or "nodule" in mention.nouns) and "mass" not in mention.nouns and not lesion.multiple:
        lesser = small or any(each.head.kind == "metastasis" for each in draft.verdicts)
        if lesion.is_mass and not draft.is_called("malignancy") and (lesser or "mass" in lesion.mention.nouns):
            return False
        if (lesser and lesion.is_called("malignancy")) or (
            "tiny" in draft.traits and (lesion.long_mm or 0) > _SMALL_MM
        ):
            return False
    too_small = (lesion.multiple and not draft.multiple) or (lesion.long_mm or _SMALL_MM) < _SMALL_MM
    return not (draft.is_mass and not lesion.is_mass and too_small)


def _is_set_apart(draft: Draft, lesion: Draft) -> bool:
    """Whether the wording brings in a new lesion."""
    mention = draft.mention
    same_part = all(each.section == draft.section for each in lesion.tellings)
    if mention.is_another or mention.opens_with("relative", "adjacent", "distal"):
        # With no headings, a telling far away may still be in the other part of the report.
        far = draft.section == "body" and abs(lesion.mention.head.start - mention.head.start) > _APART
        return same_part and not (far and not lesion.is_mass)
    introduced = draft.side and not draft.multiple and "the" not in mention.lead and not draft.verdicts
    if same_part and draft.section == "findings" and introduced:
        return True
    nodules = len(draft.places) == len(lesion.places) == 1 and not lesion.multiple and not lesion.is_mass
    return nodules and len(draft.segments | lesion.segments) > 1


def _likeness(draft: Draft, lesion: Draft) -> tuple[float, ...]:
    change = draft.values.get("change")
    return (
        bool(draft.lobe) and lesion.lobe == draft.lobe and not lesion.multiple,
        bool(draft.segments & lesion.segments),
        bool(draft.density) and lesion.density == draft.density,
        not any(each.section == draft.section and each.side for each in lesion.others),
        lesion.is_mass == draft.is_mass,
        not lesion.multiple,
        bool(change) and lesion.values.get("change") == change,
        (lesion.long_mm or 0) * (-1 if "tiny" in draft.traits else 1),
    )


def _by_size(draft: Draft, near: list[Draft], conflicts: set[str]) -> list[Draft]:
    same = [each for each in near if _has_same_size(draft, each) and _may_share_place(draft.places, each.places)]
    if not same and draft.section == "impression":
        told_once = [each for each in near if each.section != "impression" and not each.others]
        same = [
            each for each in told_once if (each.lobe, each.multiple) == (draft.lobe, draft.multiple) and each.is_mass
        ]
        conflicts.update(["size_conflict"] if same else [])
    return sorted(same, key=lambda lesion: (lesion.long_mm != draft.long_mm, len(lesion.others)))[:1]


def _has_same_size(draft: Draft, lesion: Draft) -> bool:
    """An impression may round a size, or give the mean of the axes."""
    size, known = draft.long_mm, lesion.long_mm
    short, known_short = draft.values.get("short_mm"), lesion.values.get("short_mm")
    other_part = draft.section != lesion.section
    if not (size and known):
        return False
    if size == known:
        return short == known_short or not (short and known_short) or other_part
    if short or draft.section == lesion.section == "findings":
        return False
    rounded = min(abs(size - known), abs(size - (known + (known_short or known)) / 2)) <= _ROUNDING_MM
    return rounded or (other_part and abs(size - known) <= max(1, known / 10))


def _by_group(draft: Draft, near: list[Draft]) -> list[Draft]:
    """A group with no size sums up the lesions told elsewhere, unless it adds to them."""
    mention = draft.mention
    groups = [lesion for lesion in near if lesion.multiple]
    singles = [lesion for lesion in near if not lesion.multiple]
    if draft.section == "findings" and draft.side and "the" not in mention.lead:
        groups = [lesion for lesion in groups if lesion.section != "findings" or not lesion.side]
    if groups or mention.what == "metastasis":
        unexplained = [each for each in singles if all(call.head.kind == "metastasis" for call in each.verdicts)]
        return groups + [
            each for each in unexplained if each.density != "calcified" and (draft.multiple or not each.is_mass)
        ]
    if draft.section == "impression" and any(lesion.section != "impression" for lesion in singles):
        return singles
    if mention.is_another:
        return []
    if draft.section == "findings":
        listed = [each for each in singles if each.mention.head.start > mention.head.start or "the" in mention.lead]
        return listed if len(listed) > 1 or mention.statement.text.endswith(":") else []
    places = [place for place in draft.extent if place.side]
    covered = all(any(_may_share_place([place], lesion.places) for lesion in singles) for place in places)
    return singles if covered and (len(singles) > 1 or not places) else []


def _by_cancer(draft: Draft, near: list[Draft], lesions: list[Draft], conflicts: set[str]) -> list[Draft]:
    """A cancer is the largest lesion in its place."""

    def fitness(lesion: Draft) -> tuple[float, ...]:
        already = lesion.is_called("malignancy") and not draft.side
        return _may_be_cancer(lesion), not lesion.multiple, already, lesion.is_mass, lesion.long_mm or 0

    past = draft.mention.head.time == "past"
    if past:
        near = [
            each for each in near if not each.multiple and _may_be_cancer(each) and (each.long_mm or _SMALL_MM) >= 8
        ]
    if not draft.lobe:
        near = [lesion for lesion in near if lesion.verdicts or not _is_speck(lesion)]
        near = [
            lesion
            for lesion in near
            if lesion.is_mass or _may_be_cancer(lesion) or (len(lesions) == 1 and not lesion.is_called("metastasis"))
        ]
    if "several" in draft.mention.head.codes and len(near) > 1:
        by_place = [
            [each for each in near if _may_share_place([place], each.places)] for place in draft.places if place.side
        ]
        return (
            [max(own, key=fitness) for own in by_place if own] if len(by_place) > 1 else sorted(near, key=fitness)[-2:]
        )
    best = max(near, key=fitness, default=None)
    if best and (not best.multiple or draft.multiple or not draft.side or best.is_mass):
        return [best]
    # The two parts of a report sometimes disagree on the lobe, or even the side.
    strays = [lesion for lesion in lesions if lesion.is_mass and not lesion.verdicts and not lesion.multiple]
    if strays and not past:
        conflicts.add("place_conflict")
        return [max(strays, key=fitness)]
    return [best] if best and best.lobe and best.lobe == draft.lobe else []


def _may_be_cancer(lesion: Draft) -> bool:
    return lesion.is_called("malignancy") or not lesion.is_called("benign", "metastasis")


def _is_speck(lesion: Draft) -> bool:
    small = (lesion.long_mm or _SMALL_MM) < _SMALL_MM and lesion.density not in ("ground_glass", "part_solid")
    return "tiny" in lesion.traits or (small and lesion.mention.plural)
