"""The OMOP concept for each thing that is exported, with a count of those that have none."""

import re
from itertools import product

from extractor.resources import schema
from extractor.standards.account import Account
from extractor.standards.terms import CODES, TERMS, Term
from extractor.standards.vocabulary import Code, read_vocabulary

OMOP = schema("exports/omop")

_MOST_EXACT_FIRST = ("icd10cm", "loinc", "snomed")


class Concepts:
    def __init__(self, account: Account, where: str | None, schema: str | None) -> None:
        self._account = account
        self._vocabulary = read_vocabulary(where, schema, _all_codes(), OMOP["concepts"].values()) if where else None

    def fixed(self, name: str) -> int:
        """One whose id is published. It is 0 if the site's vocabulary lacks it, so that every key holds."""
        number: int = OMOP["concepts"][name]
        if self._vocabulary and not self._vocabulary.has(number):
            self._account.unmapped[f"uses of the concept {number} ({name}), which the vocabulary lacks"] += 1
            return 0
        return number

    def standard(self, codes: list[Code], domain: str | None, what: str) -> int:
        """By the first of the codes that leads to one. `what` names such rows in the account."""
        vocabulary = self._vocabulary
        if number := vocabulary and next(filter(None, (vocabulary.standard_id(each, domain) for each in codes)), 0):
            return number
        why = "the vocabulary has no standard concept that fits" if vocabulary else "no --vocabulary was given"
        self._account.unmapped[f"{what}, since {why if codes else 'no code is known for them'}"] += 1
        return 0

    def source(self, codes: list[Code]) -> int:
        return self._vocabulary.own_id(codes[0]) if self._vocabulary and codes else 0


def codes_of(term: Term) -> list[Code]:
    return [(CODES["systems"][name]["vocabulary"], term[name]) for name in _MOST_EXACT_FIRST if name in term]


def stage_codes(edition: int, value: str) -> list[Code]:
    """Of a T, an N, an M or a group, whose numeral is Arabic there."""
    stages = OMOP["stages"]
    value = re.sub(r"^(0|[IV]+)", lambda numeral: f"Stage-{stages['numerals'][numeral[0]]}", value)
    return [(stages["vocabulary"], code.format(edition=edition, value=value)) for code in stages["codes"]]


def _all_codes() -> set[Code]:
    cancers = [{"icd10cm": place["cancer"]} for place in CODES["places"].values()]
    codes = {code for term in [*TERMS.values(), *CODES["measures"].values(), *cancers] for code in codes_of(term)}
    stages = product(CODES["editions"], [*CODES["stage_values"], *OMOP["stages"]["numerals"]])
    return codes | {code for edition, value in stages for code in stage_codes(edition, value)}
