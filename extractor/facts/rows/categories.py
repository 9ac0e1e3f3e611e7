"""The TNM and the Lung-RADS category that a report states."""

import re

from extractor.facts.terms import Statement, Term
from extractor.records.report_facts import ReportFacts, Stated

_VERSION = re.compile(r"\(?(?:v(?:ersion)?\.? ?)?(?:20\d\d|1\.[01])\)?")
_CATEGORY = re.compile(r"(?<![\d.])([0-4]) ?([abx](?![a-rt-z]))?[ -/]?(s\b)?(?![\d]|\.\d| ?[cm]m)", re.ASCII)
_TNM = {
    "t": re.compile(r"(?<![a-z])(?:[cpyr]{1,3})?t ?(is|x|0|1mi|1[abc]?|2[ab]?|3|4)(?![\d])"),
    "n": re.compile(r"(?:(?<=[\dabcx])|(?<![a-z])[cp]?)n ?(x|0|1|2[ab]?|3)(?!\d)"),
    "m": re.compile(r"(?:(?<=[\dabx])|(?<![a-z])[cp]?)m ?(0|1c[12]|1[abc]?)(?!\d)"),
    "group": re.compile(r"(?<![a-z])(iv[ab]?|iii[abc]?|ii[ab]?|ia[123]?|ib)(?![a-z])"),
}
_LEGEND = 4  # so many categories are a legend


def read_categories(facts: ReportFacts, statements: list[Statement]) -> None:
    categories = [
        (each, term)
        for each in statements
        if "category" in each.kinds
        for term in each.terms
        if term.kind == "category"
    ]
    named = any("rads" in term.text for _, term in categories)
    by_section: dict[str, list[Stated]] = {}
    for statement, term in categories:
        if "other_system" in term.codes:
            continue
        earlier = _is_earlier(statement, term)
        if "lung_rads" in term.codes or (named and "bare" in term.codes and term is statement.terms[-1]):
            value = _lung_rads(statement, term)
            if value and earlier:
                facts.prior_lung_rads = value.rstrip("S")
            elif value and not _is_quoted(statement, term):
                section = "advice" if term.time == "advice" else statement.sentence.section
                by_section.setdefault(section if section in ("addendum", "advice") else "", []).append(
                    Stated(value, [term.span])
                )
        elif not earlier and term.holds and term.assertion != "possible":
            facts.stated_tnm |= _tnm(term)
    facts.stated_lung_rads = _of_this_exam(by_section)


def _tnm(term: Term) -> dict[str, Stated]:
    return {
        part: Stated(found[1].upper() if part == "group" else part.upper() + found[1].replace("x", "X"), [term.span])
        for part, pattern in _TNM.items()
        if (found := pattern.search(term.text))
    }


def _lung_rads(statement: Statement, term: Term) -> str | None:
    start, end = term.start - term.sentence, term.end - term.sentence
    after = statement.text[start : start + 60].partition("rads")[2] if "lung_rads" in term.codes else term.text
    before = statement.text[:end].rpartition("lung")[0][-9:]  # "4A on Lung-RADS"
    found = _CATEGORY.search(_VERSION.sub(" ", after)) or _CATEGORY.search(before)
    return "".join(filter(None, found.groups())).upper() if found else None


def _is_earlier(statement: Statement, category: Term) -> bool:
    if (
        statement.sentence.section in ("comparison", "history")
        or category.time == "past"
        or ("from" in category.links and statement.previous(category).kind == "change")
    ):
        return True
    near = statement.clause(category.clause - 1) + statement.behind(category)
    last = next((term for term in reversed(near) if term.kind in ("earlier", "category", "size")), None)
    if last is None or last.kind != "earlier":
        return False
    return category.at - last.at < 3 and "now" not in statement.links_between(last, category)


def _is_quoted(statement: Statement, category: Term) -> bool:
    conditional = any(term.means("advice", "condition") for term in statement.terms[: category.index])
    return conditional or sum(term.kind == "category" for term in statement.terms) > 2


def _of_this_exam(by_section: dict[str, list[Stated]]) -> Stated | None:
    """An addendum's category wins. Otherwise the highest does, unless so many stand together that they are a legend."""
    if "addendum" in by_section:
        return by_section["addendum"][-1]
    found = by_section.get("") or by_section.get("advice", [])
    if len({each.value for each in found}) < _LEGEND:
        return max(found, key=lambda each: each.value, default=None)
    if "" not in by_section:
        return None
    return found[-1] if found[0].value in ("0", "1") else found[0]  # a legend starts low, so ours is at its other end
