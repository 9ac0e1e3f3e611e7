"""Rules for a batch as a whole. One broken rule holds it back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from extractor.quality.suites import Result, declared, validate
from extractor.records.record import Record
from extractor.resources import schema
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon

_OUT_OF_SCOPE = "not_chest_ct"
_CLAUSE_END = re.compile(r"[\n。;]|\.\s")
_SIZE = re.compile(r"\d ?[cm]m")
_LOBE_CODES = {"upper", "middle", "lower", "middle_lobe", *schema("anatomy")["lobes"].values()}


class Outcome(NamedTuple):
    """A report's new record, beside what the registry has of it."""

    record: Record
    measures_a_lesion: bool
    had_lesions: bool
    earlier_reason: str | None


@dataclass
class Tally:
    """Reports, by what the rules ask of them."""

    judged: int = 0
    quarantined: int = 0
    garbled: int = 0
    with_lesions: int = 0
    lesions_lost: int = 0


def measures_a_lesion(text: str, language: str) -> bool:
    """Whether one clause has a nodule or mass, a lobe and a size. It asks no model, since that may be what broke."""
    words = lexicon(language)
    return any(
        _SIZE.search(clause)
        and {"nodule", "mass"}.intersection(words.codes("mass", clause))
        and _LOBE_CODES.intersection(words.codes("place", clause))
        for clause in _CLAUSE_END.split(fold(text))
    )


def tally_of(outcomes: Iterable[Outcome]) -> Tally:
    """Exams that are out of scope, and reports that stay in quarantine as they were, count for nothing."""
    tally = Tally()
    for record, measured, had_lesions, earlier_reason in outcomes:
        code = (record.reason or "").partition(":")[0]
        if record.lesions:
            tally.with_lesions += 1
        elif had_lesions or measured:
            tally.lesions_lost += 1
        if code != _OUT_OF_SCOPE and not (code and record.reason == earlier_reason):
            tally.judged += 1
            tally.quarantined += bool(code)
            tally.garbled += code == "garbled"
    return tally


def check_batch(tally: Tally, usual: Tally) -> list[Result]:
    """`usual` is the sum of the batches last published."""
    limits = declared("batch")["meta"]
    fewest = limits["fewest_offending_reports"]
    known = usual.judged >= fewest
    usual_share = usual.quarantined / usual.judged if known else limits["usual_quarantine_share_at_first"]
    shares = {
        "quarantined_above_usual": (tally.quarantined, tally.judged, usual_share),
        "garbled_share": (tally.garbled, tally.judged, 0),
        "lesions_lost_share": (tally.lesions_lost, tally.lesions_lost + tally.with_lesions, 0),
    }
    row = {name: count / total - floor for name, (count, total, floor) in shares.items() if count >= fewest}
    return validate("batch", [row])
