"""Everything that the linker reads from one report: the rows, and what else the guidelines ask."""

from dataclasses import dataclass, field
from typing import NamedTuple

from extractor.records.course import Recommendation, Statement
from extractor.records.rows import Assertion, Fact, Finding, Invasion, Lesion, Metastasis, Node, Span

Doubts = dict[str, list[Span]]  # reasons for a person to look, each with its words in the cleaned text


class Deposit(NamedTuple):
    """Tumour in the lungs apart from the primary."""

    side: str | None
    lobe: str | None
    kind: str  # metastasis, satellite, lymphangitic, diffuse, same_lobe or other_lobe
    assertion: Assertion
    evidence: list[Span]


class Stated(NamedTuple):
    value: str
    evidence: list[Span]


@dataclass(slots=True)
class ReportFacts:
    lesions: list[Lesion] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    invasions: list[Invasion] = field(default_factory=list)
    metastases: list[Metastasis] = field(default_factory=list)
    recommendations: list[Recommendation] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    deposits: list[Deposit] = field(default_factory=list)
    cysts: list[Lesion] = field(default_factory=list)  # atypical ones, for Lung-RADS alone
    # Codes about the exam as a whole: some of the lexicons' `exam` table, and those that facts/rows/context.py adds.
    context: set[str] = field(default_factory=set)
    months_since_prior: float | None = None
    stated_tnm: dict[str, Stated] = field(default_factory=dict)  # by t, n, m and group
    stated_lung_rads: Stated | None = None
    prior_lung_rads: str | None = None
    doubts: Doubts = field(default_factory=dict)

    @property
    def rows(self) -> list[Fact]:
        return [*self.lesions, *self.nodes, *self.findings, *self.invasions, *self.metastases]
