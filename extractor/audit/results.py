"""An audit's figures. They hold no id and no text of any report."""

from datetime import date, datetime

from extractor.audit.estimates import Estimate
from extractor.records.rows import Model


class StratumCounts(Model):
    stratum: str
    population: int
    drawn: int
    counted: int  # read, with no unread report before it
    left: int  # of the same stretch, those that are no longer exams of the registry


class Band(Model):
    """The answers whose confidence is from `lowest` up to `highest`."""

    lowest: float
    highest: float
    share: float  # of all answers
    confidence: float  # their mean
    right: Estimate

    @property
    def title(self) -> str:
        if self.highest == 1:
            return f"{self.lowest:g} or more"
        return f"{self.lowest:g} to {self.highest:g}" if self.lowest else f"under {self.highest:g}"


class Cell(Model):
    registrar: str
    extractor: str
    sampled: int
    estimated: float  # in the whole registry


class Scores(Model):
    versions: list[str]  # each a model and its rules
    measures: dict[str, Estimate | None]
    row_confidence: list[Band]
    stage_confidence: list[Band]
    stage_confusion: list[Cell]


class Rescored(Scores):
    stages_mended: int
    stages_broken: int


class Result(Model):
    audit_id: int
    seed: int
    drawn_at: datetime
    first_date: date | None
    last_date: date | None
    strata: list[StratumCounts]
    unread: int
    waiting: int  # read, but behind an unread report of their stratum
    reviewed_before: int  # counted reports that a registrar had worked on before the draw
    scores: Scores | None  # None until a report of every stratum is read
    rescored: Rescored | None = None

    @property
    def population(self) -> int:
        return sum(each.population for each in self.strata)

    @property
    def drawn(self) -> int:
        return sum(each.drawn for each in self.strata)

    @property
    def counted(self) -> int:
        return sum(each.counted for each in self.strata)

    @property
    def cautions(self) -> list[str]:
        cautions = {
            "There are no figures until a report of every stratum has been read.": self.scores is None,
            "{} report(s) are still to be read, so the intervals are wider than they will be.": self.unread,
            "{} report(s) that were read count only once those drawn before them are read.": self.waiting,
            "{} report(s) are left out, having been deleted, replaced or changed at the source.": sum(
                each.left for each in self.strata
            ),
            "{} report(s) were reviewed before the draw, and may have trained the model.": self.reviewed_before,
        }
        return [words.format(f"{count:,}") for words, count in cautions.items() if count]
