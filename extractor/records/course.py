"""What a report says beyond its own images: what should come next, and what is known of a lesion from elsewhere."""

from datetime import date
from typing import Literal, Protocol

from pydantic import Field

from extractor.records.rows import Lobe, Row, Side

Action = Literal["ct", "pet_ct", "biopsy", "referral", "none"]
Unit = Literal["days", "weeks", "months"]
Kind = Literal["known", "treated", "recurrence", "resected", "second_primary", "resolved", "benign"]


class Recommendation(Row):
    """The radiologist's own advice on the lungs. It has a side or a lobe where it is about one place."""

    action: Action = Field(description="none: no follow-up is needed")
    side: Side | None = None
    lobe: Lobe | None = None
    soonest: int | None = Field(None, description="The start of the interval: 6 of 6-12 months")
    latest: int | None = Field(None, description="Its end: 12 of 6-12 months")
    unit: Unit | None = None
    due_date: date | None = Field(None, description="The end of the interval, from the exam date")


class Statement(Row):
    """Of a lung cancer or a lung lesion. It has a side or a lobe where the report gives one."""

    kind: Kind = Field(
        description="known, treated, recurrence, second_primary: of a lung cancer. resected: lung surgery. "
        "resolved: a lesion has gone. benign: one was proven so."
    )
    side: Side | None = None
    lobe: Lobe | None = None


class Placed(Protocol):
    @property
    def side(self) -> str | None: ...

    @property
    def lobe(self) -> str | None: ...


def may_be_at(one: Placed, other: Placed) -> bool:
    """Whether nothing that is said of the two places tells them apart."""
    return {one.side, other.side} != {"left", "right"} and len({one.lobe, other.lobe} - {None}) < 2
