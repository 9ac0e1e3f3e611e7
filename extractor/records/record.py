"""A record coming out: everything that one report gives."""

from typing import Literal

from pydantic import Field

from extractor.records.course import Recommendation, Statement
from extractor.records.guideline_results import Fleischner, LungRads, Stage
from extractor.records.rows import Finding, Invasion, Lesion, Metastasis, Model, Node, Span

RECORD_PARTS = ("lesions", "nodes", "findings", "invasions", "metastases")


class Record(Model):
    report_id: str
    language: str | None = None
    status: Literal["ok", "quarantined"] = "ok"
    reason: str | None = Field(None, description="Why the report is quarantined: a code, a colon and a sentence")
    indication: Literal["staging", "screening"] | None = Field(None, description="As given, or else inferred")
    lesions: list[Lesion] = Field(default_factory=list)
    nodes: list[Node] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)
    invasions: list[Invasion] = Field(default_factory=list)
    metastases: list[Metastasis] = Field(default_factory=list)
    recommendations: list[Recommendation] = Field(default_factory=list)
    statements: list[Statement] = Field(default_factory=list)
    stage: Stage | None = Field(None, description="By the edition in force on the exam date, or the one asked for")
    other_edition_stage: Stage | None = Field(None, description="The same facts by the other edition")
    lung_rads: LungRads | None = None
    fleischner: Fleischner | None = None
    risk: float | None = Field(None, description="The chance that the stage is wrong, or that one is missing")
    needs_review: bool = False
    review_reasons: list[str] = Field(default_factory=list, description="The weightiest first")
    review_evidence: dict[str, list[Span]] = Field(default_factory=dict, description="The doubtful words, by reason")

    def unrated(self) -> "Record":
        """All that it says of the report, without how sure it is."""
        rows = {part: [row.rated(None) for row in getattr(self, part)] for part in RECORD_PARTS}
        doubts = {"needs_review": False, "review_reasons": [], "review_evidence": {}}
        return self.at_risk(None).model_copy(update=rows | doubts)

    def at_risk(self, risk: float | None) -> "Record":
        """With the confidence that this risk leaves its stage."""
        sure = {"confidence": None if risk is None else round(1 - risk, 3)}
        stages = {"stage": self.stage, "other_edition_stage": self.other_edition_stage}
        rated = {name: stage.model_copy(update=sure) for name, stage in stages.items() if stage}
        return self.model_copy(update={"risk": risk, **rated})
