"""Findings, impression and addendum tell of the same lesions in other words. Gather the tellings of each."""

from collections import defaultdict

from extractor.facts.rows.lesion_drafts import Draft
from extractor.facts.rows.lesion_matching import matches
from extractor.facts.terms import has, has_side
from extractor.text.lexicon import Lexicon

_CANDIDATES = 40  # beside those of its own size; more than any real report has, and it keeps the time linear


def merge_lesions(drafts: list[Draft], shadows: list[Draft], conflicts: set[str], lexicon: Lexicon) -> list[Draft]:
    """The fullest telling of each lesion comes first, and takes in the others."""
    lesions: list[Draft] = []
    by_size: dict[float | None, list[Draft]] = defaultdict(list)
    for draft in sorted(drafts, key=_vagueness):
        candidates = dict.fromkeys(lesions[:_CANDIDATES] + by_size[draft.long_mm][-_CANDIDATES:])
        others = [each for each in candidates if each.mention is not draft.mention and len(each.others) < _CANDIDATES]
        same = _corrected(draft, others, lexicon) or matches(draft, others, conflicts)
        if not same and (shadow := _shadow_of(draft, shadows)):
            shadows.remove(shadow)
            lesions.append(shadow)
            same = [shadow]
        for lesion in same:
            _absorb(lesion, draft, alone=len(same) == 1)
        if not same and _stands_alone(draft, others):
            lesions.append(draft)
            by_size[draft.long_mm].append(draft)
    return sorted(lesions, key=lambda lesion: lesion.mention.head.start)


def _vagueness(draft: Draft) -> tuple[int, ...]:
    rank = 0 if draft.long_mm else {"malignancy": 2, "metastasis": 3}.get(draft.mention.what, 1)
    return (
        4 if draft.section == "addendum" else rank,
        draft.mention.head.time == "past",
        draft.section == "impression",
        not draft.side,
        draft.multiple and not draft.long_mm,
    )


def _stands_alone(draft: Draft, lesions: list[Draft]) -> bool:
    """Whether a telling that matches no lesion says enough to be one."""
    mention, head = draft.mention, draft.mention.head
    if head.time == "past" or (mention.what in ("malignancy", "metastasis") and head.assertion == "possible"):
        return False
    if (
        draft.multiple
        and not draft.places
        and lesions
        and len(mention.statement.terms) <= 2
        and mention.statement.text[-1].isalpha()
    ):
        return False  # a heading, such as "Additional nodules"
    if draft.long_mm or draft.side or mention.is_another or "satellite" in head.codes:
        return True
    if mention.what == "metastasis":
        return not any(term.means("metastasis", "lymphangitic") for term in mention.statement.terms)
    if mention.what == "malignancy":
        return bool(draft.places) and not any(lesion.is_called("malignancy") for lesion in lesions)
    if draft.places:
        return True
    described = mention.has("relative") or mention.has("density")
    only_one = not lesions and bool(mention.nouns & {"nodule", "mass", "tiny"})
    return (described or only_one) and not has(mention.statement.terms, "advice")


def _shadow_of(draft: Draft, shadows: list[Draft]) -> Draft | None:
    """The patch that the findings measure, where the impression speaks of a tumour."""
    if (
        draft.long_mm
        or not draft.side
        or draft.mention.head.time != "now"
        or not (draft.is_mass or draft.is_called("malignancy"))
    ):
        return None
    alike = [each for each in shadows[:_CANDIDATES] if each.side == draft.side and draft.lobe in (None, each.lobe)]
    return max(
        (each for each in alike if not each.is_called("benign")), key=lambda each: each.long_mm or 0, default=None
    )


def _corrected(draft: Draft, lesions: list[Draft], lexicon: Lexicon) -> list[Draft]:
    """An addendum gives a lesion of the same size another place, or one in the same place another size."""
    mention = draft.mention
    if draft.section != "addendum" or mention.is_another or mention.opens_with("change", "new"):
        return []
    sizes = {draft.long_mm, draft.values.get("prior_long_mm")} - {None}
    found = [lesion for lesion in lesions if lesion.long_mm in sizes]
    if not found and "a" not in mention.lead:
        found = lesions if len(lesions) == 1 else [each for each in lesions if draft.lobe and each.lobe == draft.lobe]
    # An addendum that compares with an exam that has turned up quotes that exam's size.
    earlier_exam = lexicon.pattern("sentence", "other_exam").search(mention.statement.text)
    for lesion in found[:1]:
        if draft.side:
            lesion.places = lesion.extent = draft.places[-1:]
        draft.values.pop("prior_long_mm", None)
        if not earlier_exam:
            if draft.long_mm not in (None, lesion.long_mm):
                lesion.values.pop("short_mm", None)
            lesion.values |= draft.values
    return found[:1]


def _absorb(lesion: Draft, draft: Draft, alone: bool) -> None:
    lesion.others.append(draft)
    lesion.verdicts += draft.verdicts
    if not alone or (lesion.multiple and not draft.multiple and draft.lobe != lesion.lobe):
        if draft.multiple and "change" in draft.values:
            lesion.values.setdefault("change", draft.values["change"])
        return
    sized = ("long_mm", "short_mm") if lesion.long_mm else ()
    lesion.values = {name: value for name, value in draft.values.items() if name not in sized} | lesion.values
    lesion.traits |= draft.traits
    if _places_better(draft, lesion):
        lesion.places = draft.places
        lesion.extent = lesion.extent if lesion.multiple and has_side(lesion.extent) else draft.extent


def _places_better(draft: Draft, lesion: Draft) -> bool:
    if not lesion.side:
        return bool(draft.side)
    no_lobe = not lesion.multiple and not any(place.level for place in lesion.places)
    return bool(draft.lobe) and not draft.mention.inherited and (no_lobe or lesion.mention.inherited)
