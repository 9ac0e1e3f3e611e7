"""Findings and impression tell of the same lesions in other words. Gather the tellings of each."""

from extractor.facts.lesion_drafts import Draft
from extractor.facts.places import Place

_MASS_MM = 30


def merge_lesions(drafts: list[Draft], conflicts: set[str]) -> list[Draft]:
    """The fullest telling of each lesion comes first, and takes in the others."""
    lesions: list[Draft] = []
    for draft in sorted(drafts, key=_vagueness):
        matches = _matches(draft, lesions, conflicts)
        for lesion in matches:
            _absorb(lesion, draft, alone=len(matches) == 1)
        if not matches and _stands_alone(draft, lesions):
            lesions.append(draft)
    return sorted(lesions, key=lambda lesion: lesion.mention.head.start)


def _vagueness(draft: Draft) -> tuple[int, bool, bool, bool]:
    what = draft.mention.what
    rank = 0 if draft.long_mm else 2 if what == "malignancy" else 3 if what == "metastasis" else 1
    rank = 4 if draft.section == "addendum" else rank
    return (
        2 * rank + (draft.mention.head.time == "past"),
        draft.section == "impression",
        not draft.side,
        not draft.long_mm and draft.multiple,
    )


def _stands_alone(draft: Draft, lesions: list[Draft]) -> bool:
    mention = draft.mention
    if mention.head.time == "past":
        return False
    if mention.what == "metastasis" and not draft.side and not draft.long_mm and "satellite" not in mention.head.codes:
        return mention.head.assertion != "possible" and not any(
            each.kind == "metastasis" and "lymphangitic" in each.codes for each in mention.statement.terms
        )
    if mention.what in ("malignancy", "metastasis"):
        return (
            mention.head.assertion != "possible"
            and bool(draft.places or draft.long_mm or "satellite" in mention.head.codes)
            and (bool(draft.side) or not is_called_cancer_any(lesions) or mention.what == "metastasis")
        )
    if draft.long_mm or draft.side or mention.is_another:
        return True
    if any(term.kind == "advice" for term in mention.statement.terms) and not draft.places:
        return False
    return (
        bool(draft.places)
        or mention.has("relative")
        or mention.has("density")
        or (not lesions and bool(mention.nouns & {"nodule", "mass", "tiny"}))
    )


def is_called_cancer_any(lesions: list[Draft]) -> bool:
    return any(map(_is_called_cancer, lesions))


def _is_called_cancer(lesion: Draft) -> bool:
    return any(each.head.kind == "malignancy" and each.head.assertion != "possible" for each in lesion.verdicts)


def _is_mass(lesion: Draft) -> bool:
    nouns = set().union(*(each.mention.nouns for each in lesion.tellings))
    return (lesion.long_mm or 0) > _MASS_MM or (bool(nouns & {"mass", "tumour"}) and "nodule" not in nouns)


def _is_speck(lesion: Draft) -> bool:
    small = (lesion.long_mm or 10) < 10 and lesion.values.get("density") not in ("ground_glass", "part_solid")
    return "tiny" in lesion.traits or (small and lesion.mention.plural)


def _overlap(first: Place, second: Place) -> bool:
    sides = {first.side, second.side} - {None, "bilateral"}
    return len(sides) < 2 and (first.level == second.level or not (first.level and second.level))


def _may_share_place(first: list[Place], second: list[Place]) -> bool:
    first, second = ([place for place in places if place.side or place.level] for places in (first, second))
    return not (first and second) or any(_overlap(a, b) for a in first for b in second)


def _same_size(draft: Draft, lesion: Draft) -> bool:
    size, known = draft.long_mm, lesion.long_mm
    if not (size and known):
        return False
    if size == known:
        shorts = draft.values.get("short_mm"), lesion.values.get("short_mm")
        return shorts[0] == shorts[1] or not all(shorts) or draft.section != lesion.section
    if draft.section == lesion.section == "findings" or "short_mm" in draft.values:
        return False
    mean = (known + lesion.values.get("short_mm", known)) / 2
    return min(abs(size - known), abs(size - mean)) <= 0.55 or (
        draft.section != lesion.section and abs(size - known) <= max(1, known / 10)
    )


def _matches(draft: Draft, lesions: list[Draft], conflicts: set[str]) -> list[Draft]:
    mention = draft.mention
    others = [lesion for lesion in lesions if lesion.mention is not mention]
    if draft.section == "addendum" and (corrected := _corrected(draft, others)):
        return corrected
    near = [lesion for lesion in others if _may_share_place(draft.extent, lesion.extent)]
    if mention.what == "malignancy" and not draft.long_mm:
        return _cancer_matches(draft, near, others, conflicts)
    near = [lesion for lesion in near if _may_be_same(draft, lesion)]
    if draft.long_mm:
        same = [
            lesion for lesion in near if _same_size(draft, lesion) and _may_share_place(draft.places, lesion.places)
        ]
        if draft.section == "impression" and not same:
            same = [
                lesion
                for lesion in near
                if lesion.section != "impression"
                and lesion.lobe == draft.lobe
                and lesion.multiple == draft.multiple
                and not lesion.others
                and (_is_mass(lesion) or not lesion.long_mm)
            ]
            conflicts.update(["size_conflict"] if same else [])
        return sorted(same, key=lambda lesion: (lesion.long_mm != draft.long_mm, len(lesion.others)))[:1]
    if draft.multiple or (mention.what == "metastasis" and not draft.lobe):
        return _group_matches(draft, near)
    return [max(near, key=lambda lesion: _likeness(draft, lesion))] if near else []


def _corrected(draft: Draft, lesions: list[Draft]) -> list[Draft]:
    """An addendum gives a lesion of the same size another place, or one in the same place another size."""
    if draft.mention.is_another or draft.mention.has("change", "new"):
        return []
    sizes = {draft.long_mm, draft.values.get("prior_long_mm")} - {None}
    found = [lesion for lesion in lesions if lesion.long_mm in sizes]
    if not found and "a" not in draft.mention.lead:
        found = [lesion for lesion in lesions if draft.lobe and lesion.lobe == draft.lobe] or (
            lesions if len(lesions) == 1 else []
        )
    for lesion in found[:1]:
        if draft.side:
            lesion.places = lesion.extent = draft.places[-1:]
        if draft.long_mm and draft.long_mm != lesion.long_mm:
            lesion.values.pop("short_mm", None)
        draft.values.pop("prior_long_mm", None)
        lesion.values |= draft.values
    return found[:1]


def _announces(draft: Draft, lesion: Draft) -> bool:
    """ "Two lesions: a mass in …, and a nodule in …"."""
    first, later = draft.mention, lesion.mention
    if (
        not draft.multiple
        or draft.long_mm
        or first.statement is not later.statement
        or first.head.start > later.head.start
    ):
        return False
    return "colon" in first.statement.links_between(first.head, later.head)


def _may_be_same(draft: Draft, lesion: Draft) -> bool:
    mention = draft.mention
    densities = {draft.values.get("density"), lesion.values.get("density")} - {None}
    if len(densities) > 1 and densities != {"ground_glass", "part_solid"} and not draft.long_mm:
        return False
    if mention.what == "metastasis":
        return not (_is_called_cancer(lesion) and not lesion.multiple) and not any(
            each.head.kind == "benign" and each.head.assertion != "possible" for each in lesion.verdicts
        )
    if any(each.mention.statement is mention.statement for each in lesion.tellings) and (
        draft.long_mm or draft.side or mention.is_another
    ):
        return not draft.long_mm and (
            _announces(draft, lesion)
            or (
                not mention.is_another
                and (
                    (_is_mass(draft) and _is_mass(lesion))
                    or (
                        lesion.mention.inherited and not lesion.mention.is_another and lesion.multiple == draft.multiple
                    )
                )
            )
        )
    if _announces(draft, lesion):
        return True
    if draft.long_mm:
        return not (mention.is_another and draft.section == lesion.section != "body") and (
            draft.section != "findings"
            or (draft.lobe == lesion.lobe and "a" not in mention.lead)
            or "the" in mention.lead
        )
    small = "tiny" in draft.traits or mention.has("degree", "small") or draft.multiple
    if (
        "nodule" in mention.nouns | ({"nodule"} if small else set())
        and "mass" not in mention.nouns
        and not lesion.multiple
    ):
        spread = any(each.head.kind == "metastasis" for each in draft.verdicts)
        if (
            _is_mass(lesion) and not _is_called_cancer(draft) and (small or spread or "mass" in lesion.mention.nouns)
        ) or ((small or spread) and _is_called_cancer(lesion)):
            return False
        if "tiny" in draft.traits and (lesion.long_mm or 0) > 10:
            return False
    if (
        _is_mass(draft)
        and not _is_mass(lesion)
        and ((lesion.multiple and not draft.multiple) or (lesion.long_mm or 10) < 10)
    ):
        return False
    same_part = all(each.section == draft.section for each in lesion.tellings)
    if mention.is_another or mention.has("relative", "adjacent", "distal"):
        return not same_part or (
            draft.section == "body"
            and not _is_mass(lesion)
            and abs(lesion.mention.head.start - mention.head.start) > 60
        )
    if (
        same_part
        and draft.section == "findings"
        and draft.side
        and not draft.multiple
        and "the" not in mention.lead
        and not draft.verdicts
    ):
        return False
    segments = {place.segment for place in draft.places + lesion.places if place.segment}
    return not (
        len(segments) > 1
        and len(draft.places) == len(lesion.places) == 1
        and not lesion.multiple
        and not _is_mass(lesion)
    )


def _likeness(draft: Draft, lesion: Draft) -> tuple[object, ...]:
    density, change = draft.values.get("density"), draft.values.get("change")
    segments = {place.segment for place in draft.places} & {place.segment for place in lesion.places} - {None}
    return (
        bool(draft.lobe) and lesion.lobe == draft.lobe and not lesion.multiple,
        bool(segments),
        bool(density) and lesion.values.get("density") == density,
        not any(each.section == draft.section and each.side for each in lesion.others),
        _is_mass(lesion) == _is_mass(draft),
        not lesion.multiple,
        bool(change) and lesion.values.get("change") == change,
        (lesion.long_mm or 0) * (-1 if "tiny" in draft.traits else 1),
    )


def _group_matches(draft: Draft, near: list[Draft]) -> list[Draft]:
    """A group with no size sums up the lesions told elsewhere, unless it adds to them."""
    mention = draft.mention
    groups = [lesion for lesion in near if lesion.multiple]
    singles = [lesion for lesion in near if not lesion.multiple]
    if draft.section == "findings":
        groups = [
            lesion
            for lesion in groups
            if lesion.section != "findings" or not lesion.side or not draft.side or "the" in mention.lead
        ]
    if groups or mention.what == "metastasis":
        unexplained = [
            lesion
            for lesion in singles
            if all(each.head.kind == "metastasis" for each in lesion.verdicts)
            and lesion.values.get("density") != "calcified"
        ]
        return groups + [lesion for lesion in unexplained if not _is_mass(lesion) or draft.multiple]
    if draft.section == "impression" and any(lesion.section != "impression" for lesion in singles):
        return singles
    if mention.is_another:
        return []
    places = [place for place in draft.extent if place.side]
    covered = all(any(_may_share_place([place], lesion.places) for lesion in singles) for place in places)
    if draft.section == "findings":
        singles = [
            lesion for lesion in singles if lesion.mention.head.start > mention.head.start or "the" in mention.lead
        ]
        return singles if singles and (len(singles) > 1 or mention.statement.text.endswith(":")) else []
    return singles if covered and (len(singles) > 1 or not places) else []


def _cancer_matches(draft: Draft, near: list[Draft], lesions: list[Draft], conflicts: set[str]) -> list[Draft]:
    """A cancer is the largest lesion in its place."""

    def fitness(lesion: Draft) -> tuple[object, ...]:
        called = {each.head.kind for each in lesion.verdicts if each.head.assertion != "possible"}
        return (
            not called & {"benign", "metastasis"} or "malignancy" in called,
            not lesion.multiple,
            "malignancy" in called and not draft.side,
            _is_mass(lesion),
            lesion.long_mm or 0,
        )

    past = draft.mention.head.time == "past"
    near = [
        lesion
        for lesion in near
        if not (past and (lesion.multiple or not fitness(lesion)[0] or (lesion.long_mm or 10) < 8))
    ]
    if not draft.lobe:  # a speck on the same side is not the cancer that the report names
        near = [lesion for lesion in near if lesion.verdicts or not _is_speck(lesion)]
    if (
        len({(place.side, place.level) for place in draft.places if place.side}) > 1
        and "several" in draft.mention.head.codes
    ):
        return [
            max(own, key=fitness)
            for place in draft.places
            if (own := [each for each in near if _may_share_place([place], each.places)])
        ]
    if "several" in draft.mention.head.codes and len(near) > 1:
        return sorted(near, key=fitness)[-2:]
    best = max(near, key=fitness, default=None)
    if best and (not best.multiple or draft.multiple or not draft.side or _is_mass(best)):
        return [best]
    # The two parts of a report sometimes disagree on the lobe, or even the side.
    strays = [lesion for lesion in lesions if _is_mass(lesion) and not lesion.verdicts and not lesion.multiple]
    if strays and not past:
        conflicts.add("place_conflict")
        return [max(strays, key=fitness)]
    return [best] if best and best.lobe and best.lobe == draft.lobe else []


def _absorb(lesion: Draft, draft: Draft, alone: bool) -> None:
    lesion.others.append(draft)
    lesion.verdicts += draft.verdicts
    if not alone or (lesion.multiple and not draft.multiple and draft.lobe != lesion.lobe):
        if draft.multiple and "change" in draft.values:
            lesion.values.setdefault("change", draft.values["change"])
        return
    sized = {"long_mm", "short_mm"} if lesion.long_mm else set()
    lesion.values = {name: value for name, value in draft.values.items() if name not in sized} | lesion.values
    lesion.traits |= draft.traits
    if draft.mention.inherited and lesion.side:
        return
    vague = not any(place.level for place in lesion.places) and (not lesion.multiple or not lesion.side)
    if (
        draft.side
        and (draft.lobe or not lesion.side)
        and (vague or (lesion.mention.inherited and draft.lobe) or not lesion.side)
    ):
        lesion.places = draft.places
        lesion.extent = (
            draft.extent if not lesion.multiple or not any(place.side for place in lesion.extent) else lesion.extent
        )
