"""One HTML page of the registry or of a run. It holds counts, and no id or text of any report."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, text

from extractor.analysis.charts import YEAR, Chart, Period, chart, fitting_period
from extractor.analysis.pages import write_page
from extractor.analysis.snapshot import snapshot
from extractor.audit.measures import MEASURES
from extractor.audit.results import Result
from extractor.errors import ConfigError
from extractor.resources import schema

_RUNS_PLOTTED = 60
_RUNS_LISTED = 8
_SIZE_EDGES = (0, 4, 6, 8, 10, 15, 20, 30, 50)  # mm
_SIZES = [*(f"{low}–{high}" for low, high in pairwise(_SIZE_EDGES)), f"{_SIZE_EDGES[-1]}+"]
_STAGES = ("0", "I", "II", "III", "IV", "unknown")
_DENSITIES = ("solid", "part solid", "ground glass", "calcified", "unstated")
_OUTCOMES = ("final", "preliminary", "set aside", "quarantined")

_OF_RUN = "(:run IS NULL OR run_id = :run)"
_IN_RUN = "report_id IN (SELECT report_id FROM reports WHERE run_id = :run)"
_QUERIES = {
    "reports": f"""
        SELECT exam_date AS day, status, report_status = 'preliminary' AS preliminary, needs_review, count(*) AS number
        FROM reports WHERE {_OF_RUN} GROUP BY 1, 2, 3, 4
    """,
    "patients": "SELECT count(*) FROM patients WHERE {patients}",
    "cancers": """
        SELECT first_date AS day, major_stage(group8) AS name, count(*) AS number,
               count(*) FILTER (WHERE status = 'confirmed') AS confirmed
        FROM stage_reasons WHERE {cancers} GROUP BY 1, 2
    """,
    "nodules": """
        SELECT floor(first_long_mm) AS mm, density, count(*) AS number, count(doubling_days) AS growing
        FROM nodules WHERE {reports} GROUP BY 1, 2
    """,
    "screens": """
        SELECT exam_date AS day, category AS name, count(*) AS number
        FROM follow_ups WHERE guideline = 'lung_rads' AND first_of_year AND {reports} GROUP BY 1, 2
    """,
    # Of the whole registry, also on a run's page: a report is seldom overdue on the night that it arrives.
    "overdue": """
        SELECT CASE guideline WHEN 'lung_rads' THEN 'Lung-RADS ' || category WHEN 'work_up' THEN 'Work-up'
                              ELSE initcap(guideline) END, count(*)
        FROM overdue_follow_ups GROUP BY 1 ORDER BY 1 DESC
    """,
    "quarantine": f"SELECT code, count(*) FROM quarantine WHERE {_OF_RUN} GROUP BY 1 ORDER BY 2 DESC, 1",
    "review": f"""
        SELECT why, count(*) FROM reports, unnest(review_reasons) why
        WHERE needs_review AND status = 'ok' AND {_OF_RUN} GROUP BY 1 ORDER BY 2 DESC, 1
    """,
    "rules": f"""
        SELECT rule, sum(checked) AS checked, sum(failed) AS failed FROM quality_results
        WHERE {_OF_RUN} GROUP BY 1 ORDER BY 3 DESC, 1
    """,
    "audits": """
        SELECT result, scored_at FROM audits WHERE result ->> 'scores' IS NOT NULL ORDER BY audit_id DESC LIMIT 1
    """,
    "held": f"SELECT batch_id, reports, reason FROM held_batches WHERE {_OF_RUN} ORDER BY 1",
    # The last nightly run as well, so that no later backfill hides its failure.
    "latest": """
        SELECT run_id, status, error FROM runs WHERE run_id = :run OR :run IS NULL AND run_id IN (
            SELECT max(run_id) FROM runs UNION SELECT max(run_id) FROM runs WHERE kind = 'run'
        ) ORDER BY 1
    """,
    "runs": f"SELECT * FROM runs WHERE :run IS NULL OR run_id <= :run ORDER BY run_id DESC LIMIT {_RUNS_PLOTTED}",
}
_RUN_SCOPE = {
    "reports": _IN_RUN,
    "patients": "patient_id IN (SELECT patient_id FROM reports WHERE run_id = :run)",
    "cancers": f"tumor_id IN (SELECT tumor_id FROM tumors WHERE {_IN_RUN})",
}


def write_summary(registry_url: str | None, output: Path, run: int | str | None = None) -> int:
    """`run` is a run's number, or "latest". Returns how many reports the page covers."""
    with snapshot(registry_url) as connection:
        run_id = None if run is None else _run_id(connection, run)
        scope = dict.fromkeys(_RUN_SCOPE, "true") if run_id is None else _RUN_SCOPE
        found = {
            name: connection.execute(text(query.format(**scope)), {"run": run_id}).all()
            for name, query in _QUERIES.items()
        }
        database, made_at = connection.execute(text("SELECT current_database(), now()")).one()
    values = _contents(found) | {"database": database, "made_at": made_at, "run": run_id and found["runs"][0]}
    write_page("summary.html", values, output)
    return sum(row.number for row in found["reports"])


def _run_id(connection: Connection, run: int | str) -> int:
    query = text("SELECT max(run_id) FROM runs WHERE :run = 'latest' OR run_id::text = :run")
    if (run_id := connection.scalar(query, {"run": str(run)})) is None:
        raise ConfigError(f"The registry has no run {run}. `ctreg status` lists the last ones.")
    return int(run_id)


def _contents(found: dict[str, Sequence[Row[Any]]]) -> dict[str, Any]:
    reports, nodules = found["reports"], found["nodules"]
    days = {row.day for row in reports}
    period = fitting_period(days)
    outcomes = [(row.day, _outcome(row), row.number) for row in reports]
    by_outcome = _summed((name, number) for _, name, number in outcomes)
    sizes = _summed(
        ((_SIZES[bisect_right(_SIZE_EDGES, row.mm) - 1], (row.density or "unstated").replace("_", " ")), row.number)
        for row in nodules
        if row.mm is not None
    )
    dated = sorted(day for day in days if day)
    result, scored_at = tuple(found["audits"][0]) if found["audits"] else (None, None)
    return found | {
        "audit": result and Result.model_validate(result),
        "scored_at": scored_at,
        "MEASURES": MEASURES,
        "report_count": by_outcome.total(),
        "by_outcome": by_outcome,
        "patient_count": found["patients"][0][0],
        "cancer_count": sum(row.number for row in found["cancers"]),
        "nodule_count": sum(row.number for row in nodules),
        "growing_count": sum(row.growing for row in nodules),
        "unmeasured_count": sum(row.number for row in nodules if row.mm is None),
        "dates": dated and (dated[0], dated[-1]),
        "volume": _over_time(period, outcomes, _OUTCOMES),
        "stages": _over_time(YEAR, found["cancers"], _STAGES),
        "lung_rads": _over_time(YEAR, found["screens"], sorted(schema("guidelines/lung_rads")["order"])),
        "sizes": chart("mm", _SIZES, _DENSITIES, sizes),
        "quality": _quality(period, reports),
        "run_quality": _run_quality(found["runs"][::-1]),
        "runs": found["runs"][:_RUNS_LISTED],
    }


def _outcome(row: Row[Any]) -> str:
    if row.status == "ok":
        return "preliminary" if row.preliminary else "final"
    return "quarantined" if row.status == "quarantined" else "set aside"


def _summed(pairs: Iterable[tuple[Any, int]]) -> Counter[Any]:
    sums: Counter[Any] = Counter()
    for key, number in pairs:
        sums[key] += number
    return sums


def _over_time(period: Period, rows: Sequence[Sequence[Any]], series: Sequence[str]) -> Chart:
    """Each row begins with a day, a series and a count."""
    counts = _summed(((period.of(day), name), number) for day, name, number, *_ in rows)
    return chart(period.name, period.axis(row[0] for row in rows), series, counts)


def _quality(period: Period, reports: Sequence[Row[Any]]) -> Chart:
    read = [row for row in reports if row.status in ("ok", "quarantined")]
    totals = _summed((period.of(row.day), row.number) for row in read)
    doubtful = _summed(
        ((period.of(row.day), "quarantined" if row.status == "quarantined" else "needs review"), row.number)
        for row in read
        if row.status == "quarantined" or row.needs_review
    )
    shares = {key: 100 * number / totals[key[0]] for key, number in doubtful.items()}
    days: set[date | None] = {row.day for row in reports}
    return chart(period.name, period.axis(days), ("quarantined", "needs review"), shares, "%")


def _run_quality(runs: Sequence[Row[Any]]) -> Chart:
    shares = {
        (str(run.run_id), name): 100 * number / (run.stored + run.quarantined + run.held)
        for run in runs
        for name, number in (("quarantined", run.quarantined), ("held back", run.held))
        if number
    }
    return chart("run", [str(run.run_id) for run in runs], ("quarantined", "held back"), shares, "%")
