"""ACR Lung-RADS v2022: the category that a screening exam's most suspicious finding gives."""

from datetime import date
from typing import NamedTuple

from extractor.guidelines.nodule_sizes import band, diameter_mm, mean_mm, months_after
from extractor.records.guideline_results import LungRads
from extractor.records.report_facts import ReportFacts
from extractor.records.rows import Lesion, Span
from extractor.resources import schema

_TABLES = schema("guidelines/lung_rads")
_YEAR = 12  # months
_DAYS_A_MONTH = 30.4
_NOT_FROM_NODULES = ("prior_sought", "incomplete", "infection", "cyst")


class Grade(NamedTuple):
    category: str
    rule: str
    evidence: list[Span]


def lung_rads(facts: ReportFacts, screening: bool, exam_date: date | None) -> LungRads | None:
    stated = facts.stated_lung_rads
    if not (stated or screening):
        return None
    flags: set[str] = set()
    derived = _derive(facts, flags) if screening else None
    if stated:
        category, evidence = stated.value.rstrip("S"), stated.evidence
        flags |= {"stated_category_differs"} if derived and not derived.category.startswith(category) else set()
    elif derived:
        category, evidence = derived.category, derived.evidence
    else:
        return None
    months = _TABLES["follow_up_months"].get(category)
    return LungRads(
        category=category,
        source="stated" if stated else "derived",
        s_modifier=True if stated and stated.value.endswith("S") else None,
        derived_category=derived.category if derived else None,
        rule=derived.rule if derived else None,
        follow_up_months=months,
        due_date=months_after(exam_date, months),
        flags=sorted(flags),
        evidence=evidence,
    )


def grade_with_history(
    record_lesions: list[Lesion], priors: list[tuple[Lesion, int] | None], *, first_exam: bool, base: LungRads
) -> Grade | None:
    """The grade when each lesion is compared with its match on the exam before, given with the days since."""
    if first_exam or base.rule is None:
        return None
    grades = [Grade(base.derived_category or "1", base.rule, [])] if base.rule.startswith(_NOT_FROM_NODULES) else []
    for lesion, prior in zip(record_lesions, priors, strict=True):
        months = None
        if prior and prior[0].long_mm:
            earlier, months = prior[0], prior[1] / _DAYS_A_MONTH
            sizes = {
                "prior_long_mm": earlier.long_mm,
                "prior_short_mm": earlier.short_mm,
                "prior_solid_mm": earlier.solid_mm,
            }
            gained_solid = ["solid_part_changed"] if earlier.density == "ground_glass" and lesion.solid_mm else []
            change = lesion.change if lesion.change == "slowly_growing" else None
            lesion = lesion.model_copy(update={**sizes, "change": change, "traits": lesion.traits + gained_solid})
        elif not (prior or lesion.change or lesion.prior_long_mm or lesion.multiple):
            lesion = lesion.model_copy(update={"change": "new"})
        if grade := _grade(lesion, months, None, "signs_of_spread" in base.flags, set()):
            grades.append(grade)
    return _worst(grades) if grades else None


def raised(base: LungRads, grade: Grade | None, exam_date: date | None) -> LungRads | None:
    """The result by this grade, if that is higher. A category that the radiologist states stands."""
    rank = _TABLES["order"].index
    if not grade or base.source == "stated" or rank(grade.category) <= rank(base.category):
        return None
    months = _TABLES["follow_up_months"].get(grade.category)
    due = {"follow_up_months": months, "due_date": months_after(exam_date, months)}
    return base.model_copy(update=grade._asdict() | due)


def _worst(grades: list[Grade]) -> Grade:
    return max(grades, key=lambda grade: _TABLES["order"].index(grade.category))


def _derive(facts: ReportFacts, flags: set[str]) -> Grade | None:
    spread = any(node.region not in ("axillary", "other") and node.assertion != "possible" for node in facts.nodes)
    spread = spread or any(row.assertion != "possible" for row in facts.metastases)
    flags |= {"signs_of_spread"} if spread else set()
    nodules = [
        _grade(lesion, facts.months_since_prior, facts.prior_lung_rads, spread, flags) for lesion in facts.lesions
    ]
    grades = [grade for grade in nodules + [_cyst(cyst) for cyst in facts.cysts] if grade]
    grades += [Grade("0", code, []) for code in _NOT_FROM_NODULES if code in facts.context]
    if not grades:
        return None if facts.lesions else Grade("1", "no_nodule", [])
    return _worst(grades)


def _cyst(cyst: Lesion) -> Grade | None:
    traits = set(cyst.traits)
    changed = "growing" in traits or "wall_growing" in traits
    if "cystic_part" in traits and "thick_wall" in traits and "wall_growing" not in traits:
        return Grade("3", "cyst_growing_cystic_part", cyst.evidence)
    if not traits & {"thick_wall", "multilocular"}:
        return None
    return Grade("4B", "cyst_growing", cyst.evidence) if changed else Grade("4A", "cyst_atypical", cyst.evidence)


def _grade(
    lesion: Lesion, months: float | None, prior_category: str | None, spread: bool, flags: set[str]
) -> Grade | None:
    size = diameter_mm(lesion, _TABLES["diameter_by_volume_mm3"])
    found = _by_kind(lesion, size) or (_by_size(lesion, size, months, prior_category, flags) if size else None)
    if found is None:
        flags.add("unmeasured_nodule")
        return None
    prior = mean_mm(lesion.prior_long_mm, lesion.prior_short_mm)
    doubled = lesion.density == "ground_glass" and size and prior and size >= 2 * prior and (months or _YEAR) <= _YEAR
    if found[0] in ("3", "4A", "4B") and (lesion.margin == "spiculated" or spread or doubled):
        return Grade("4X", "more_signs_of_cancer", lesion.evidence)
    return Grade(*found, lesion.evidence)


def _by_kind(lesion: Lesion, size: float | None) -> tuple[str, str] | None:
    traits = set(lesion.traits)
    if lesion.density == "calcified" or lesion.calcification == "benign_pattern" or "fat" in traits:
        return "1", "benign_calcification_or_fat"
    if "cyst" in traits:
        return "1", "graded_as_cyst"
    if "subsegmental_airway" in traits or {"airway", "secretions"} <= traits:
        return "2", "small_airway_nodule"
    if "airway" in traits:
        return ("4B", "persistent_airway_nodule") if lesion.change in ("stable", "growing") else ("4A", "airway_nodule")
    if (
        lesion.change == "new"
        and "infection" in traits
        and (size or 0) >= _TABLES["solid"]["new"]["4B"]
        and lesion.suspicion_assertion != "possible"
    ):
        return "0", "infection"
    typical = "perifissural_node" in traits or "typical" in traits or {"smooth", "oval"} <= traits
    on_pleura = traits & {"perifissural", "juxtapleural", "perifissural_node"}
    if (
        typical
        and on_pleura
        and (size or 0) < _TABLES["juxtapleural_under_mm"]
        and lesion.density in ("solid", None)
        and lesion.change != "growing"
    ):
        return "2", "juxtapleural"
    return ("2", "tiny_unmeasured") if size is None and "tiny" in traits else None


def _course(lesion: Lesion, size: float, months: float | None) -> str:
    """With both sizes the numbers decide, and otherwise the words."""
    prior = mean_mm(lesion.prior_long_mm, lesion.prior_short_mm)
    if prior is None or lesion.change == "slowly_growing":
        return "stable" if lesion.change == "smaller" else lesion.change or "baseline"
    rise, years = round(size - prior, 1), (months or _YEAR) / _YEAR
    if rise <= _TABLES["growth_mm"]:
        crossed = band(_TABLES["solid"]["baseline"], size) != band(_TABLES["solid"]["baseline"], prior)
        return "baseline" if rise > 0 and crossed else "stable"
    # An annual screen is often some months late, so only a longer interval spreads the rise out.
    return "slowly_growing" if years >= 1.5 and rise / years <= _TABLES["growth_mm"] else "growing"


def _by_size(
    lesion: Lesion, size: float, months: float | None, prior_category: str | None, flags: set[str]
) -> tuple[str, str]:
    course = _course(lesion, size, months)
    density = lesion.density or "solid"
    flags |= set() if lesion.density else {"density_assumed_solid"}
    rule = f"{density}_{course}"
    if density == "ground_glass":
        return "2" if course in ("stable", "slowly_growing") else band(_TABLES["ground_glass"], size), rule
    if course == "slowly_growing":
        return "4B", rule
    if density == "solid":
        category = band(_TABLES["solid"]["baseline" if course == "stable" else course], size)
    else:
        table, solid = _TABLES["part_solid"], mean_mm(lesion.solid_mm, lesion.solid_short_mm) or 0
        flags |= set() if solid else {"solid_size_unknown"}
        if _solid_part_grew(lesion):
            return band(table["new"], solid), "solid_part_new_or_growing"
        row = "new" if course == "new" else "baseline"
        category = table["small"][row] if size < table["small_under_mm"] else band(table[row], solid)
    if course == "stable" and category != "2":
        flags |= set() if months else {"interval_assumed"}
        before = (
            min(prior_category, category)
            if prior_category in ("2", *_TABLES["stable"]) and prior_category
            else category
        )
        category = "2" if before == "2" else band(_TABLES["stable"][before], months or _YEAR)
    return category, rule


def _solid_part_grew(lesion: Lesion) -> bool:
    if lesion.solid_mm and lesion.prior_solid_mm:
        return bool(round(lesion.solid_mm - lesion.prior_solid_mm, 1) > _TABLES["growth_mm"])
    return "solid_part_changed" in lesion.traits
