"""Whether a report is staged, and which of its lesions is the tumour."""

from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion

_SCAR_MM = 8  # after a resection, a smaller nodule that nobody suspects is no tumour
_MASS_MM = 10  # a mass with no size is taken before a small nodule, but not before a measured tumour


def is_called(lesion: Lesion, *suspicions: str) -> bool:
    return lesion.suspicion in suspicions and lesion.suspicion_assertion in ("present", "probable")


def is_spread(lesion: Lesion) -> bool:
    """Beside a tumour, a nodule that is only called malignant is a separate tumour nodule, and no primary."""
    return "only_called_malignant" in lesion.traits and lesion.density not in ("ground_glass", "part_solid")


def infer_indication(facts: ReportFacts) -> str | None:
    if "known_lung_cancer" in facts.context:
        return "staging"
    return "screening" if "screening" in facts.context or facts.stated_lung_rads else None


def _rough_mm(lesion: Lesion) -> float:
    return lesion.long_mm or _MASS_MM * ("unmeasured_mass" in lesion.traits and bool(lesion.side))


def primaries(facts: ReportFacts, indication: str | None) -> list[Lesion] | None:
    """The lesions to stage, the main one first. Empty where no primary is seen; None where there is no stage."""
    by_size = sorted(facts.lesions, key=lambda lesion: (lesion.multiple, -_rough_mm(lesion)))
    if called := [lesion for lesion in by_size if is_called(lesion, "primary")]:
        return called
    states_tnm = "t" in facts.stated_tnm and facts.lesions and "other_cancer" not in facts.context
    if indication != "staging" and not states_tnm:
        return None
    candidates = [
        lesion for lesion in by_size
        if not is_called(lesion, "benign", "metastasis", "satellite") and lesion.density != "calcified"
    ]  # fmt: skip
    if facts.context & {"resected", "no_tumour_left"}:
        candidates = [
            lesion for lesion in candidates
            if lesion.suspicion == "primary" or (lesion.change == "growing" and (lesion.long_mm or 0) >= _SCAR_MM)
        ]  # fmt: skip
    elif "treated" in facts.context:
        candidates = [lesion for lesion in candidates if not lesion.multiple and "tiny" not in lesion.traits]
    if "known_lung_cancer" in facts.context:  # known from before, so not a speck that nobody suspects
        candidates = [lesion for lesion in candidates if lesion.suspicion or (lesion.long_mm or _SCAR_MM) >= _SCAR_MM]
    if candidates:
        return [max(candidates, key=lambda lesion: lesion.suspicion == "primary" and not lesion.multiple)]
    spread = any(row.assertion != "possible" for row in facts.metastases) or any(row.metastatic for row in facts.nodes)
    if "other_cancer" in facts.context and not facts.context & {"known_lung_cancer", "lung_cancer_called"}:
        return None
    if facts.context & {"resected", "treated", "no_tumour_left"}:
        return [] if spread else None
    return (
        []
        if spread or facts.nodes or (not facts.lesions and (facts.findings or "no_primary" in facts.context))
        else None
    )
