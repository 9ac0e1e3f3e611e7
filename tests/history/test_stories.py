"""The stories of stories.toml, from report text through the shipped model into a real registry."""

import tomllib
from datetime import date
from pathlib import Path
from random import Random

import pytest

from extractor.registry import decisions
from extractor.registry.connection import open_registry, writing
from extractor.registry.outcomes import import_outcomes
from extractor.source.outcomes import read_outcomes

STORIES = tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))
LANGUAGES = ("en", "es", "zh")
QUERIES = {
    "cases": "SELECT patient_id, concat_ws(' ', lobe, status, status_reason) FROM registry.cases",
    "cancers": "SELECT patient_id, concat_ws(' ', lobe, coalesce(group8, 'unstaged')) FROM registry.tumors",
    "overdue": "SELECT patient_id, due_date FROM registry.overdue_follow_ups('2024-12-31')",
}
OUTCOME_FIELDS = ("patient_id", "date", "result", "side", "lobe", "morphology")


def reports(language: str) -> list[dict]:
    return [
        {
            "report_id": f"{name} {day}",
            "patient_id": name,
            "exam_date": day,
            "text": texts[LANGUAGES.index(language)],
            "death_date": story.get("death_date"),
        }
        for name, story in STORIES.items()
        for day, *texts in story["exams"]
    ]


def import_the_outcomes(site) -> None:
    given = [{"patient_id": name, **each} for name, story in STORIES.items() for each in story.get("outcomes", [])]
    rows = [OUTCOME_FIELDS, *([each.get(field) for field in OUTCOME_FIELDS] for each in given)]
    with open_registry(site.registry_url) as registry, writing(registry):
        import_outcomes(registry, read_outcomes(rows, "the stories"), "lab")


def decide(site) -> None:
    on_cases = {"confirm": decisions.confirm_case, "rule-out": decisions.rule_out_case}
    with open_registry(site.registry_url) as registry, writing(registry):
        for name, story in STORIES.items():
            if story.get("decision") == "close":
                decisions.close_follow_up(registry, f"{name} {story['exams'][0][0]}", "nav", "Moved", date(2024, 1, 1))
            elif "decision" in story:
                on_cases[story["decision"]](
                    registry, decisions.case_named(registry, name), "ana", None, date(2024, 1, 1)
                )


def wrong_answers(site) -> dict[tuple[str, str], list]:
    wrong = {}
    for question, query in QUERIES.items():
        rows = site.rows(query)
        for name, story in STORIES.items():
            found, right = sorted(answer for patient, answer in rows if patient == name), story.get(question, [])
            if found != (right if isinstance(right, list) else [right]):
                wrong[name, question] = found
    return wrong


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_stories_give_the_answers_written_for_them_in_any_order(site, pipeline, language):
    site.extractor = pipeline
    shuffled = Random(language).sample(every := reports(language), len(every))
    import_the_outcomes(site)  # before any report
    for start in range(4):
        site.add_all(shuffled[start::4])
        site.run()
    decide(site)
    assert wrong_answers(site) == {}

    before = site.snapshot()
    site.backfill(force=True)
    assert site.snapshot() == before

    site.rows("DROP SCHEMA registry CASCADE")
    site.run()
    import_the_outcomes(site)  # and after all of them
    decide(site)
    assert site.snapshot() == before
