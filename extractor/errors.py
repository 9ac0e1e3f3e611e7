"""Faults that end a job. Their messages name the fix and never hold report text or passwords."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb


class CtregError(Exception):
    """The command line prints this as one line and exits with a non-zero status."""


class InputError(CtregError):
    """A file cannot be read as reports or as a labelled corpus."""


class ConfigError(CtregError):
    """A setting, table, column or model folder is wrong."""


class DatabaseError(CtregError):
    """The source or the registry cannot be reached, or failed during the job. Running again may work."""


class RefusedError(CtregError):
    """A guard stopped the job: another is running, the source is not the usual one, or too much would be deleted."""


class WorkerError(CtregError):
    """A worker process died. Running again may work."""


class ExtractorError(CtregError):
    """A device or a library failed, whatever the reports. Running again may work."""


@contextmanager
def without_report_text() -> Iterator[None]:
    """Names an unforeseen error by its class and place alone, since its message may quote a report."""
    try:
        yield
    except (CtregError, OSError):
        raise
    except Exception as error:
        raise CtregError(f"The job failed with {kind_and_place(error)}.") from None


def kind_and_place(error: Exception) -> str:
    place = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
