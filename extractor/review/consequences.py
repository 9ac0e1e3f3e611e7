"""What a registrar means by a step, beyond the row or the words that it names."""

from collections.abc import Iterable

from extractor.facts.sizes import read_size
from extractor.guidelines.primary import is_called
from extractor.records.record import Record
from extractor.records.rows import Lesion, Span, spans_overlap
from extractor.records.sheet import Sheet
from extractor.review.case import Case
from extractor.tagging.tags import tagged_spans
from extractor.text.fold import fold
from extractor.text.lexicon import lexicon


def drop_stage_of_lost_tumour(case: Case, sheet: Sheet, old: Lesion | None, new: Lesion | None) -> None:
    """A staging exam would stage the next nodule, or no lesion at all, in place of a tumour that is struck out."""
    stage = case.record_of(case.sheet).stage
    was_tumour = stage and stage.primary is not None and case.sheet.lesions[stage.primary] == old
    is_lost = was_tumour and (new is None or is_called(new, "benign", "metastasis"))
    if is_lost and grounds_without_tumour(case.record_of(sheet), sheet) == []:
        (exam,) = sheet.exam
        exam.indication, exam.context = "neither", [each for each in exam.context if each != "lung_cancer_called"]


def grounds_without_tumour(record: Record, sheet: Sheet) -> list[str] | None:
    """The keys, in wording.toml, of what speaks for a cancer in a staged report that calls no lesion one."""
    if record.stage is None or any(is_called(each, "primary") for each in sheet.lesions):
        return None
    grounds = {
        "known": "known_lung_cancer" in sheet.exam[0].context,
        "stated": any(each.kind == "t" for each in sheet.stated),
        "spread": any(row.site != "lung" for row in sheet.metastases) or any(row.metastatic for row in sheet.nodes),
    }
    return [ground for ground, holds in grounds.items() if holds]


def with_repeats(case: Case, spans: Iterable[Span]) -> list[Span]:
    """A lesion's only size in one section is the same measurement where another section repeats it."""
    tagging, spans = case.tagging, list(spans)
    sizes = [(start, end) for start, end, tag in tagged_spans(tagging.entities) if tag == "S"]

    def section(span: Span) -> str:
        return next((each.section for each in tagging.tagged if each.start <= span[0] < each.end), "")

    def long_mm(span: Span) -> list[float]:
        return read_size(fold(tagging.text[span[0] : span[1]]), lexicon(tagging.language)).millimetres(None)[:1]

    repeats = set()
    for lesion in case.sheet.lesions:
        own = [size for size in sizes if any(start <= size[0] < end for start, end in lesion.evidence)]
        is_one = len(set(map(section, own))) == len(own) and all(long_mm(size) == [lesion.long_mm] for size in own)
        others = [size for size in own if not spans_overlap([size], spans)]
        repeats |= set(others) if is_one and others != own else set()
    return [*spans, *sorted(repeats)]
