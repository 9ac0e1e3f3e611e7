"""A report's facts in the form in which a registrar corrects them: all that its record is derived from, as rows."""

from typing import Any, Literal

from pydantic import Field

from extractor.records.course import Recommendation, Statement
from extractor.records.record import RECORD_PARTS, Record
from extractor.records.report_facts import Deposit, ReportFacts, Stated
from extractor.records.rows import Assertion, Fact, Finding, Invasion, Lesion, Lobe, Metastasis, Model, Node, Row, Side

COURSE_PARTS = ("recommendations", "statements")


def as_edited(row: Any) -> Any:
    """Without what is derived, and is no part of what the row says."""
    if isinstance(row, Recommendation):
        return row.model_copy(update={"due_date": None})
    return row.rated(None) if isinstance(row, Fact) else row.model_copy()


class Spread(Row):
    """Tumour in the lungs apart from the primary."""

    kind: Literal["metastasis", "satellite", "lymphangitic", "diffuse", "same_lobe", "other_lobe"] = "metastasis"
    side: Side | None = None
    lobe: Lobe | None = None
    assertion: Assertion = "present"


class Category(Row):
    """A T, N, M, stage group or Lung-RADS category that the report itself writes."""

    value: str

    @property
    def kind(self) -> str:
        first = self.value[:1]
        return first.lower() if first in ("T", "N", "M") else "lung_rads" if first.isdigit() else "group"


class Exam(Model):
    indication: Literal["staging", "screening", "neither"] | None = Field(
        None, description="None: as given or inferred"
    )
    months_since_prior: float | None = None
    prior_lung_rads: str | None = None
    context: list[str] = Field(default_factory=list)


class Sheet(Model):
    """Rows are compared and edited without their confidence. They have one only in a sheet that is stored or shown."""

    lesions: list[Lesion]
    nodes: list[Node]
    findings: list[Finding]
    invasions: list[Invasion]
    metastases: list[Metastasis]
    spread: list[Spread]
    recommendations: list[Recommendation]
    statements: list[Statement]
    cysts: list[Lesion]
    stated: list[Category]
    exam: list[Exam] = Field(min_length=1, max_length=1)  # a list, so that it is edited like any other row

    @classmethod
    def of(cls, facts: ReportFacts) -> "Sheet":
        stated = filter(None, [*facts.stated_tnm.values(), facts.stated_lung_rads])
        exam = Exam(
            context=sorted(facts.context),
            months_since_prior=facts.months_since_prior,
            prior_lung_rads=facts.prior_lung_rads,
        )
        return cls(
            **{part: getattr(facts, part) for part in (*RECORD_PARTS, *COURSE_PARTS, "cysts")},
            spread=[Spread(**each._asdict()) for each in facts.deposits],
            stated=[Category(**each._asdict()) for each in stated],
            exam=[exam],
        ).rated(None)

    def rated(self, confidence: float | None) -> "Sheet":
        rows = {part: [row.rated(confidence) for row in self.rows(part)] for part in RECORD_PARTS}
        return self.model_copy(update=rows)

    def rated_after(self, earlier: "Sheet | Record | ReportFacts") -> "Sheet":
        """A row that was there `earlier` keeps its confidence. Any other is a registrar's."""
        sheet = self.rated(1)
        for part in RECORD_PARTS:
            known = {row.rated(1).model_dump_json(): row.confidence for row in getattr(earlier, part)}
            sheet.rows(part)[:] = [row.rated(known.get(row.model_dump_json(), 1)) for row in sheet.rows(part)]
        return sheet

    def rows(self, part: str) -> list[Any]:
        rows: list[Any] = getattr(self, part)
        return rows

    def facts(self) -> ReportFacts:
        (exam,) = self.exam
        stated = {each.kind: Stated(each.value, each.evidence) for each in self.stated}
        return ReportFacts(
            lesions=self.lesions,
            nodes=self.nodes,
            findings=self.findings,
            invasions=self.invasions,
            metastases=self.metastases,
            recommendations=self.recommendations,
            statements=self.statements,
            cysts=self.cysts,
            deposits=[Deposit(**dict(each)) for each in self.spread],
            context=set(exam.context),
            months_since_prior=exam.months_since_prior,
            prior_lung_rads=exam.prior_lung_rads,
            stated_lung_rads=stated.pop("lung_rads", None),
            stated_tnm=stated,
        )
