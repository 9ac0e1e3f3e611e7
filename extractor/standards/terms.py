"""A registry's values as terms: a text, and a code in each system that has one."""

from typing import Any

from extractor.resources import schema

Term = dict[str, Any]

CODES = schema("exports/codes")
TERMS: dict[str, Term] = CODES["terms"]


def place(row: Any) -> Term:
    """Of a row with a side, a lobe and an ICD-O-3 site."""
    term: Term = CODES["places"][row.lobe or row.side or "unknown"]
    subsite = CODES["subsites"].get(row.icd_o_3_site)
    return term | {"text": f"{term['text']}, {subsite}"} if subsite else term


def primary(case: Any) -> Term:
    morphology = f", ICD-O-3 {case.morphology}" * bool(case.morphology and case.tumor_id)
    return TERMS["primary"] | {"text": TERMS["primary"]["text"] + morphology, "icd10cm": place(case)["cancer"]}


def metastasis(spread: dict[str, Any]) -> Term:
    term: Term = CODES["metastases"][spread["site"]]
    return term | {"text": f"Metastasis: {organ_of(spread)}"}


def organ_of(spread: dict[str, Any]) -> str:
    return str(spread["organ"] or spread["site"]).replace("_", " ")


def lesion(row: Any) -> Term:
    return TERMS["mass" if (row.long_mm or 0) > schema("guidelines/cases")["mass_over_mm"] else "nodule"]


def stage_value(part: str, value: str) -> Term:
    return {"text": value if part == "stage_group" else f"c{value}", "snomed": CODES["stage_values"].get(value)}


def lung_rads(category: str) -> Term:
    return {"text": category, "radlex": CODES["lung_rads"].get(category)}
