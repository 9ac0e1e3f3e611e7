"""A time counts only if the command gave one good result a report."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import psycopg2

from benchmarks.speed.inputs import read_rows
from benchmarks.speed.timing import BadResultError

_FACTS = ("lesions", "nodes", "findings", "invasions", "metastases")
_FACT_TABLES = ("lesions", "lymph_nodes", "findings", "invasions", "metastases")
_ENOUGH_TO_FIND_SOMETHING = 10  # reports
# A generated report may stray from the chest. It is refused only after tagging and linking, which saves no time.
_OUT_OF_SCOPE, _MOST_OUT_OF_SCOPE = "not_chest_ct", 0.01


class Checked(NamedTuple):
    found: float  # entities or facts a report
    refused: int


def check_file(reports: Path, output: Path) -> Checked:
    """Records, or entities."""
    if not output.exists():
        raise BadResultError("it wrote no output")
    ids, refusals, found = [], [], 0
    for row in read_rows(output):
        ids.append(row["report_id"])
        found += sum(len(row.get(name, ())) for name in (*_FACTS, "entities"))
        if row.get("reason") or row.get("status", "ok") != "ok":
            refusals.append(str(row.get("reason")).partition(":")[0])
    return _check([row["report_id"] for row in read_rows(reports)], ids, refusals, found)


def check_registry(source: str, registry: str) -> Checked:
    wanted = sorted(report_id for (report_id,) in fetch(source, "SELECT report_id FROM ct_reports"))
    stored = sorted(fetch(registry, "SELECT report_id, status FROM registry.reports"))
    found = sum(fetch(registry, f"SELECT count(*) FROM registry.{table}")[0][0] for table in _FACT_TABLES)
    codes = dict(fetch(registry, "SELECT report_id, code FROM registry.quarantine"))
    refusals = [codes.get(report_id, status) for report_id, status in stored if status != "ok"]
    return _check(wanted, (report_id for report_id, _ in stored), refusals, found)


def fetch(url: str, query: str) -> list[tuple[Any, ...]]:
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def _check(wanted: Sequence[str], given: Iterable[str], refusals: Sequence[str], found: int) -> Checked:
    if (given := list(given)) != wanted:
        raise BadResultError(f"its {len(given):,} results are not those of the {len(wanted):,} reports, in order")
    if set(refusals) - {_OUT_OF_SCOPE} or len(refusals) > _MOST_OUT_OF_SCOPE * len(wanted):
        raise BadResultError(
            f"it refused {len(refusals):,} of {len(wanted):,} reports, as {', '.join(sorted(set(refusals)))}"
        )
    if not found and len(wanted) >= _ENOUGH_TO_FIND_SOMETHING:
        raise BadResultError(f"it found nothing in {len(wanted):,} reports")
    return Checked(found / len(wanted), len(refusals))
