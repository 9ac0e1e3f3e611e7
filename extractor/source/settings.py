"""Where a site keeps its reports, and what it calls things."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from extractor.source.dates import DateOrder
from extractor.source.fields import FIELDS
from extractor.source.headings import SECTIONS as SECTIONS
from extractor.source.markup import Markup

Status = Literal["preliminary", "final", "addendum", "cancelled"]

DEFAULT_TABLE = "ct_reports"
COLUMNS = (*FIELDS, *SECTIONS, "sequence")
# The single letters are HL7's result statuses.
_USUAL_WORDS: dict[Status, str] = {
    "preliminary": "preliminary prelim draft p 初步 初步报告 未审核 preliminar provisional",
    "final": "final finalized signed verified corrected amended f c 最终 最终报告 已审核 definitivo firmado",
    "addendum": "addendum addended appended 补充 补充报告 adenda",
    "cancelled": "cancelled canceled deleted void entered-in-error x 取消 已取消 作废 cancelado anulado",
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Section(Strict):
    url: str | None = Field(None, repr=False)


class SourceSettings(Section):
    table: str | None = None
    query: str | None = None
    columns: dict[str, str] = Field(default_factory=dict, description='From a field to its column, or to ""')
    statuses: dict[Status, list[str | int]] = Field(default_factory=dict)
    markup: list[Markup] = Field(default_factory=list)
    date_order: DateOrder | None = None
    overlap_hours: float = Field(48, ge=0)
    keep_deleted: bool = False
    timeout_minutes: float = Field(30, gt=0)
    m_is_female: bool = False  # as in hombre and mujer
    # Of a drop folder's files.
    encoding: str | None = None
    settle_seconds: float = Field(5, ge=0)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.table and self.query:
            raise ValueError("give table or query, not both")
        if unknown := sorted(self.columns.keys() - COLUMNS):
            raise ValueError(f"columns maps {unknown[0]!r}, but the fields are {', '.join(COLUMNS)}")
        return self

    def status_by_word(self) -> dict[str, Status]:
        """The usual words, with the site's own over them."""
        usual = {word: status for status, words in _USUAL_WORDS.items() for word in words.split()}
        return usual | {str(word).strip().lower(): status for status, words in self.statuses.items() for word in words}
