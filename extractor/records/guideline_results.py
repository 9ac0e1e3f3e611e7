"""What the guidelines derive from a report."""

from datetime import date
from typing import Literal

from pydantic import Field

from extractor.records.rows import Model, Row

Edition = Literal[8, 9]


class Reason(Row):
    rule: str
    hedged: bool = Field(False, description="Whether the category rests on a probable finding")


class Tnm(Model):
    t: str | None
    n: str | None
    m: str | None
    group: str | None


class Stage(Model):
    edition: Edition
    t: str
    n: str
    m: str
    group: str | None
    provisional: bool = True
    confidence: float | None = Field(None, description="The share of such stages whose T, N and M are all right")
    primary: int | None = Field(description="Index of the primary tumour in the record's lesions")
    t_reason: Reason
    n_reason: Reason
    m_reason: Reason
    upper_bound: Tnm = Field(description="The stage with possible findings counted")
    stated: Tnm | None = Field(description="The stage that the report itself writes")
    flags: list[str] = Field(description="Such as uses_probable or treated; docs/clinical-rules.md lists them")


class LungRads(Row):
    category: str
    source: Literal["stated", "derived"]
    s_modifier: bool | None = None
    derived_category: str | None = Field(None, description="Ours, also where the report states one")
    rule: str | None = None
    follow_up_months: int | None = None
    due_date: date | None = None
    flags: list[str] = Field(default_factory=list)


class Fleischner(Row):
    rule: str
    low_risk: str = Field(description="The recommendation for a patient at low risk")
    high_risk: str
    risk_signs: list[str]
    follow_up_months: int | None = Field(description="End of the first interval; null where follow-up is optional")
    due_date: date | None
    flags: list[str]
