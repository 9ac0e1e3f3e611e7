"""Which staged exams are of the same primary cancer, and which of them gives its stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from extractor.history.exam import Exam, days_between, stable_id
from extractor.records.rows import Lesion

_WORK_UP_DAYS = 120  # registries stage a cancer from what is known within four months of its diagnosis


@dataclass
class Case:
    tumor_id: UUID
    exams: list[Exam] = field(default_factory=list)
    side: str | None = None
    lobe: str | None = None

    def staging_exam(self) -> Exam | None:
        """The first exam before treatment, or a later one of the work-up if only that gives a stage group."""
        untreated = []
        for exam in self.exams:
            if _is_treated(exam) or days_between(self.exams[0], exam) > _WORK_UP_DAYS:
                break
            untreated.append(exam)
        grouped = [exam for exam in untreated if exam.record.stage and exam.record.stage.group]
        return next(iter(grouped or untreated), None)


def find_cases(exams: Sequence[Exam]) -> list[Case]:
    """Every staged exam of one patient, in date order, in exactly one case."""
    cases: list[Case] = []
    for exam in exams:
        if (stage := exam.record.stage) is None:
            continue
        primary = Lesion(evidence=[]) if stage.primary is None else exam.record.lesions[stage.primary]
        case = _known_case(cases, primary, treated=_is_treated(exam))
        if case is None:
            case = Case(stable_id("tumor", exam.patient_id, None if exam.patient_id else exam.report_id, len(cases)))
            cases.append(case)
        case.exams.append(exam)
        if case.lobe is None and case.side in (None, primary.side):
            case.side, case.lobe = primary.side, primary.lobe
    return cases


def _known_case(cases: list[Case], primary: Lesion, *, treated: bool) -> Case | None:
    """A second cancer takes a lesion that the report calls a primary, in a place where the patient has none."""
    same_side = [case for case in cases if {case.side, primary.side} != {"left", "right"}]
    same_lobe = [case for case in same_side if case.lobe == primary.lobe]
    maybe_same_lobe = [case for case in same_side if None in (case.lobe, primary.lobe)]
    called_primary = primary.suspicion == "primary" and primary.suspicion_assertion in ("present", "probable")
    # After a lobectomy, a recurrence is necessarily in another lobe.
    fitting = same_lobe or maybe_same_lobe or (same_side if treated else [])
    if not fitting and not called_primary:
        fitting = same_side or cases
    return fitting[-1] if fitting else None


def _is_treated(exam: Exam) -> bool:
    return exam.record.stage is not None and "treated" in exam.record.stage.flags
