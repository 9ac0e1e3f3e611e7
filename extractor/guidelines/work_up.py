"""Which lesions of a report call for work-up, and so open a case."""

from collections.abc import Sequence

from extractor.guidelines.primary import is_called, is_spread
from extractor.records.course import Placed, may_be_at
from extractor.records.record import Record
from extractor.records.rows import Lesion
from extractor.resources import schema

_RULES = schema("guidelines/cases")


def work_up(record: Record) -> dict[int | None, str]:
    """The reason for each lesion, by its position, with the staged one first. None stands for one that has no row."""
    lesions = record.lesions
    found: list[tuple[int | None, str]] = [
        (position, reason) for position, lesion in enumerate(lesions) if (reason := _own_reason(lesion))
    ]
    if record.lung_rads and record.lung_rads.category in _RULES["lung_rads"]:
        found.append((graded_lesion(record), "lung_rads"))
    for advice in record.recommendations:
        position = leading_lesion(lesions, advice) if advice.action in _RULES["advice"] else None
        if position is not None and (advice.side or _may_be_meant(lesions[position])):
            found.append((position, f"{advice.action}_advised"))
    reasons: dict[int | None, str] = {}
    for position, reason in found:
        reasons.setdefault(position, reason)
    if record.stage is None:
        return reasons
    main = record.stage.primary
    others = {at: reason for at, reason in reasons.items() if at is not None and not _is_deposit(lesions[at])}
    return {main: reasons.get(main, "staged")} | others


def _own_reason(lesion: Lesion) -> str | None:
    if lesion.suspicion == "primary" and lesion.suspicion_assertion != "absent":
        return "called_cancer" if is_called(lesion, "primary") else "possible_cancer"
    is_mass = (lesion.long_mm or 0) > _RULES["mass_over_mm"]
    return "mass" if is_mass and not is_called(lesion, "benign", "metastasis", "satellite") else None


def _may_be_meant(lesion: Lesion) -> bool:
    """By advice that names no lesion."""
    is_large = lesion.long_mm >= _RULES["advice_from_mm"] if lesion.long_mm else "tiny" not in lesion.traits
    return is_large and lesion.density != "calcified"


def _is_deposit(lesion: Lesion) -> bool:
    """Beside a staged tumour, such a lesion is part of its stage."""
    return is_called(lesion, "metastasis", "satellite") or (is_called(lesion, "primary") and is_spread(lesion))


def graded_lesion(record: Record) -> int | None:
    """The lesion that the report's Lung-RADS category or Fleischner advice is about."""
    graded = record.lung_rads or record.fleischner
    named = [at for at, lesion in enumerate(record.lesions) if graded and lesion.evidence == graded.evidence]
    return named[0] if len(named) == 1 else leading_lesion(record.lesions)


def leading_lesion(lesions: Sequence[Lesion], place: Placed | None = None) -> int | None:
    """The position of the most suspicious lesion there, which is the one meant where a report names none."""

    def concern(position: int) -> tuple[float, ...]:
        lesion = lesions[position]
        is_explained = is_called(lesion, "benign", "metastasis", "satellite") or lesion.density == "calcified"
        is_worrying = lesion.margin == "spiculated" or lesion.change in ("new", "growing")
        return lesion.suspicion == "primary", not is_explained, (lesion.long_mm or 0) * (1 + is_worrying)

    there = [position for position, lesion in enumerate(lesions) if place is None or may_be_at(lesion, place)]
    return max(there, key=concern, default=None)
