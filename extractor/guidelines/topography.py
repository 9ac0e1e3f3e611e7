"""The ICD-O-3 site of a lung lesion."""

from collections.abc import Collection

from extractor.resources import schema

SITES = schema("icd_o_3")


def icd_o_3_site(lobe: str | None, traits: Collection[str]) -> str:
    by_trait = (code for trait, code in SITES["traits"].items() if trait in traits)
    return str(SITES["lobes"].get(lobe) or next(by_trait, SITES["no_lobe"]))
