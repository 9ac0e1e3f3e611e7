"""The facts of one report. What the report does not say is None."""

from collections.abc import Iterable, Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Span = tuple[int, int]
Side = Literal["left", "right", "bilateral"]
Lobe = Literal["RUL", "RML", "RLL", "LUL", "LLL"]
Assertion = Literal["present", "probable", "possible", "absent"]
Density = Literal["solid", "part_solid", "ground_glass", "calcified"]
Change = Literal["new", "growing", "slowly_growing", "stable", "smaller"]
Suspicion = Literal["primary", "metastasis", "satellite", "benign"]
Region = Literal["hilar", "mediastinal", "subcarinal", "supraclavicular", "axillary", "other"]
Site = Literal["lung", "pleura", "pericardium", "bone", "liver", "adrenal", "brain", "other"]
FindingName = Literal[
    "pleural_effusion", "pericardial_effusion", "atelectasis", "obstructive_pneumonia", "bronchial_obstruction",
    "pleural_retraction", "pleural_nodule", "spiculation", "lobulation", "cavitation", "emphysema",
]  # fmt: skip
Structure = Literal[
    "visceral_pleura", "chest_wall", "main_bronchus", "carina", "trachea", "mediastinum", "great_vessel",
    "hilar_vessel", "pericardium", "heart", "esophagus", "diaphragm", "vertebra", "nerve",
]  # fmt: skip


def merged_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def spans_overlap(some: Iterable[Span], others: Sequence[Span]) -> bool:
    return any(a < d and c < b for a, b in some for c, d in others)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Row(Model):
    evidence: list[Span] = Field(description="[start, end) code point offsets into the text as it came in")


class Fact(Row):
    confidence: float | None = Field(None, description="The share of such rows that are right; 1 for a registrar's")

    def rated(self, confidence: float | None) -> Self:
        return self.model_copy(update={"confidence": confidence})


class Lesion(Fact):
    side: Side | None = None
    lobe: Lobe | None = None
    segment: str | None = Field(None, description="S1 to S10, S1+2 or S7+8")
    long_mm: float | None = None
    short_mm: float | None = None
    density: Density | None = None
    multiple: bool = False
    solid_mm: float | None = Field(None, description="Largest dimension of the solid part")
    solid_short_mm: float | None = None
    volume_mm3: float | None = None
    prior_long_mm: float | None = Field(None, description="Size on an earlier exam, as this report quotes it")
    prior_short_mm: float | None = None
    prior_solid_mm: float | None = None
    margin: Literal["spiculated", "lobulated", "irregular", "smooth"] | None = None
    calcification: Literal["benign_pattern", "present", "absent"] | None = None
    enhancement: Literal["present", "absent"] | None = None
    change: Change | None = None
    suspicion: Suspicion | None = Field(None, description="What the report calls the lesion")
    suspicion_assertion: Assertion | None = Field(None, description="How surely it does")
    traits: list[str] = Field(default_factory=list, description="Codes that the guidelines read, such as perifissural")


class Node(Fact):
    region: Region
    side: Side | None = None
    short_mm: float | None = None
    multiple: bool = False
    stations: list[str] = Field(default_factory=list, description="IASLC stations, such as 4R")
    assertion: Assertion = "present"
    metastatic: Assertion | None = Field(None, description="How surely the report calls the node metastatic")


class Finding(Fact):
    finding: FindingName
    side: Side | None = None
    assertion: Assertion = "present"
    obstructive: bool | None = Field(None, description="Whether collapse or pneumonia is put down to an obstruction")


class Invasion(Fact):
    structure: Structure
    assertion: Assertion = "present"
    nerve: str | None = Field(None, description="The nerve's name, where the structure is one")


class Metastasis(Fact):
    site: Site
    assertion: Assertion = "present"
    organ: str | None = Field(None, description="The organ, where the site is other")
    number: Literal["single", "multiple"] | None = None
