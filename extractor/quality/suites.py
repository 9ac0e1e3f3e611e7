"""Running the Great Expectations suites of `schemas/quality/`. Its import takes seconds, so it waits until here."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from extractor.errors import ConfigError
from extractor.resources import SCHEMAS


class Result(NamedTuple):
    """How one rule fared."""

    rule: str
    description: str
    checked: int
    failing: list[int]  # places among the rows given


@cache
def declared(suite: str) -> dict[str, Any]:
    return dict(json.loads((SCHEMAS / "quality" / f"{suite}.json").read_text(encoding="utf-8")))


def validate(suite: str, rows: Sequence[Mapping[str, object]]) -> list[Result]:
    """A rule passes over a row that lacks its column, and gives no result if all do. Rows must hold no report text."""
    rules = [
        rule
        for rule in declared(suite)["expectations"]
        if any(row.get(rule["kwargs"].get("column") or rule["kwargs"]["column_A"]) is not None for row in rows)
    ]
    if not rules:
        return []
    import pandas
    from great_expectations import ExpectationSuite

    batch = _frames().get_batch({"dataframe": pandas.DataFrame(rows)})
    results = []
    # Only the complete format lists every failing row.
    for each in batch.validate(ExpectationSuite(suite, expectations=rules), result_format="COMPLETE").results:
        rule, found = each.expectation_config, each.result
        if "unexpected_index_list" not in found:
            raise ConfigError(f"The rule {rule.meta['rule']} of schemas/quality/{suite}.json cannot be checked.")
        checked = found["element_count"] - found["missing_count"]
        results.append(Result(rule.meta["rule"], rule.description, checked, found["unexpected_index_list"]))
    return results


def prepare() -> None:
    """Pays now for the import."""
    _frames()


@cache
def _frames() -> Any:
    """A context that writes no files and sends nothing anywhere."""
    from great_expectations import get_context
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("ctreg")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
