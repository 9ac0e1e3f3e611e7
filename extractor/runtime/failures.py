"""Whom an error in extraction is blamed on: one report, which is quarantined, or the machine, which fails the job."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from extractor.errors import CtregError, ExtractorError, kind_and_place
from extractor.source.report import Report

log = logging.getLogger(__name__)
T = TypeVar("T")

_ORDINARY = Report("ordinary", "CT of the chest. There is a 14 mm solid nodule in the right upper lobe.")
# What code raises for a value that it did not foresee. Devices, files and imports raise others.
_OF_VALUES = (
    LookupError, ValueError, TypeError, AttributeError, ArithmeticError, AssertionError, RecursionError, StopIteration,
    NameError, re.error,
)  # fmt: skip
_SAFE_WORDS = re.compile(r"\bCU[A-Z]+_STATUS_[A-Z_]+|CUDA error: [a-z][a-z -]+|No module named '[\w.]+'")


def isolating(
    work: Callable[[Sequence[Report]], Iterable[T]], reports: Sequence[Report], refused: Callable[[Report, str], T]
) -> list[T]:
    """The result of `work` for each report, or else of `refused`, which is given the reason.

    Reports are worked on together, so after an error they are halved until its cause is found. A report is blamed only
    if an ordinary one can be read just then.
    """
    results = _attempt(work, reports)
    if not isinstance(results, Exception):
        return results
    if len(reports) > 1:
        half = len(reports) // 2
        return [*isolating(work, reports[:half], refused), *isolating(work, reports[half:], refused)]
    if isinstance(error := _attempt(work, [_ORDINARY]), Exception):
        raise _of_the_machine(error)
    kind = type(results).__name__  # its message might quote the report
    log.error("Report %r raised %s", reports[0].report_id, kind)
    return [refused(reports[0], f"extraction_failed: the extractor raised {kind}")]


def _attempt(work: Callable[[Sequence[Report]], Iterable[T]], reports: Sequence[Report]) -> list[T] | Exception:
    try:
        return list(work(reports))
    except (CtregError, MemoryError):
        raise
    except Exception as error:
        if _is_of_a_value(error):
            return error
        raise _of_the_machine(error) from None


def _is_of_a_value(error: Exception) -> bool:
    return (
        isinstance(error, _OF_VALUES)
        or isinstance(error.__cause__, StopIteration)  # which leaves a generator as a RuntimeError
        or type(error).__name__ == "InvalidArgument"  # ONNX Runtime's ValueError
    )


def _of_the_machine(error: Exception) -> ExtractorError:
    said = f" ({words[0]})" if (words := _SAFE_WORDS.search(str(error))) else ""
    return ExtractorError(
        f"The extractor failed with {kind_and_place(error)}{said}, which is no fault of a report. "
        "Check the device and the installed libraries, and run again."
    )
