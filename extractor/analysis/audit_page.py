"""One HTML page of an audit's result. It holds no id or text of any report."""

from pathlib import Path

from extractor.analysis.pages import write_page
from extractor.audit.measures import MEASURES, STAGES
from extractor.audit.plan import STRATA
from extractor.audit.results import Result


def write_audit(result: Result, output: Path) -> None:
    write_page("audit.html", {"result": result, "MEASURES": MEASURES, "STAGES": STAGES, "STRATA": STRATA}, output)
