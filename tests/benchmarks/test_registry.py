import json
import re

from benchmarks.speed import registry
from tests.site import cancer, lesion, says, screen, stage

TEXTS = [says(cancer("RUL", 35), stage=stage("IB")), says(lesion("LLL", 7), lung_rads=screen("3")), "Clear.\t\\N\n"]


def without_uuids(site) -> dict[str, list[str]]:
    """Every table of a report's or a patient's rows."""
    tables = {}
    for (table,) in site.rows(registry._TABLES):
        rows = site.rows(f"SELECT to_jsonb(x) - 'run_id' - 'read_at' FROM {table} x")
        tables[table] = sorted(re.sub(r"[0-9a-f-]{36}", "", json.dumps(row)) for (row,) in rows)
    return tables


def test_a_grown_registry_is_what_loading_its_grown_source_gives(site, postgres):
    site.source_url = registry.load_source(postgres, registry.as_reports(TEXTS * 4))
    site.run()
    registry.grow(site.source_url, site.registry_url, 36)
    grown = without_uuids(site)
    assert len(grown["registry.reports"]) == 36 and grown["registry.lesion_history"]
    assert (site.run(full=True).unchanged, site.backfill("2017-01-01", "2026-12-31").unchanged) == (36, 36)
    site.snapshot_of_a_clean_load()
    assert without_uuids(site) == grown
