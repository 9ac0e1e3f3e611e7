"""Why a person should look at a report's record."""

from extractor.facts.report_facts import ReportFacts
from extractor.facts.terms import Statement
from extractor.record import Record


def review_reasons(record: Record, facts: ReportFacts, statements: list[Statement]) -> list[str]:
    return sorted(facts.doubts)
