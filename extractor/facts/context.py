"""What a report says of the exam as a whole: known cancers, treatment, screening, and stated categories."""

import re

from extractor.facts.mentions import Mention
from extractor.facts.report_facts import ReportFacts, Stated
from extractor.facts.rows import Lesion
from extractor.facts.sizes import read_size
from extractor.facts.terms import Statement, Term
from extractor.text.lexicon import Lexicon
from extractor.text.sentences import REPORTING

_EXAM_CODES = (
    "screening",
    "immunosuppressed",
    "nodes_unassessable",
    "no_primary",
    "incomplete",
    "prior_sought",
    "baseline",
    "compared",
)
_VERSION = re.compile(r"\(?(?:v(?:ersion)?\.? ?)?(?:20\d\d|1\.[01])\)?")
_CATEGORY = re.compile(r"(?<![\d.])([0-4]) ?([abx](?![a-rt-z]))?[ -/]?(s\b)?(?![\d]|\.\d| ?[cm]m)", re.ASCII)
_TNM = {
    "t": re.compile(r"(?<![a-z])(?:[cpyr]{1,3})?t ?(is|x|0|1mi|1[abc]?|2[ab]?|3|4)(?![\d])"),
    "n": re.compile(r"(?:(?<=[\dabcx])|(?<![a-z])[cp]?)n ?(x|0|1|2[ab]?|3)(?!\d)"),
    "m": re.compile(r"(?:(?<=[\dabx])|(?<![a-z])[cp]?)m ?(0|1c[12]|1[abc]?)(?!\d)"),
    "group": re.compile(r"(?<![a-z])(iv[ab]?|iii[abc]?|ii[ab]?|ia[123]?|ib)(?![a-z])"),
}
_TYPICAL_MONTHS = 60


def cancer_context(mentions: list[Mention]) -> set[str]:
    context = set()
    for mention in mentions:
        head = mention.head
        if head.kind != "malignancy" or head.assertion in ("absent", "possible") or head.time in ("question", "advice"):
            continue
        places = mention.places or [place for each in mention.subjects for place in each.places]
        if "other" in head.codes or (
            any(place.kind == "organ" or place.name == "mediastinum" for place in places)
            and not any(place.kind == "lung" for place in places)
        ):
            context.add("other_cancer")
        elif head.time != "now" and ("lung" in head.codes or any(place.kind == "lung" for place in places)):
            context.add("known_lung_cancer")
            context |= {"resected"} if head.time == "gone" else set()
        elif "lung" in head.codes or any(place.kind == "lung" for place in mention.places):
            context.add("lung_cancer_called")
        elif head.time == "past":
            context.add("known_cancer")
        if "recurrence" in head.codes and head.holds:
            context.add("treated")
    if any("recurrence" in each.head.codes and each.head.assertion == "absent" for each in mentions):
        context.add("no_tumour_left")
    return context


def read_context(
    facts: ReportFacts, folded: str, statements: list[Statement], mentions: list[Mention], lexicon: Lexicon
) -> None:
    context = facts.context
    context |= {code for code in _EXAM_CODES if lexicon.pattern("exam", code).search(folded)}
    if "screening" in context and not any(_names_screening(statement, lexicon) for statement in statements):
        context.remove("screening")
    terms = [term for statement in statements for term in statement.terms if term.time not in ("advice", "question")]
    if any(term.kind == "treatment" and term.assertion != "absent" for term in terms):
        context.add("treated")
    if any(
        term.kind == "gone"
        and "resected" in term.codes
        and ("lung" in term.codes or any(place.kind == "lung" for place in term.places))
        for term in terms
    ):
        context.add("resected")
    if any(term.kind == "lymph" for term in terms):
        context.add("nodes_mentioned")
    reporting = [statement for statement in statements if statement.sentence.section in REPORTING]
    outside = any(term.kind in ("effusion", "lymph") for term in terms) or any(
        place.kind in ("organ", "vessel", "pleura") or place.name == "mediastinum" for statement in reporting for place in statement.places
    )  # fmt: skip
    if outside or any(statement.sentence.section == "findings" for statement in statements):
        context.add("full_report")
    for mention in mentions:
        head = mention.head
        if head.holds and head.assertion != "possible":
            if mention.what == "opacity" and "infection" in head.codes and any(place.level for place in mention.places):
                context.add("infection")
            if mention.what == "metastasis" and "distant" in head.codes and not mention.places:
                context.add("distant_spread")
    _read_categories(facts, statements)
    if "screening" in context or facts.stated_lung_rads:
        facts.months_since_prior = _months(statements, lexicon)
    facts.cysts = [cyst for statement in reporting if (cyst := _atypical_cyst(statement, lexicon))]


def _names_screening(statement: Statement, lexicon: Lexicon) -> bool:
    """Advice to screen, a guideline's mention of it, and the screening of other organs make no screening exam."""
    found = lexicon.pattern("exam", "screening").search(statement.text)
    before = [term for term in statement.terms if found and term.start - term.sentence < found.start()]
    advised = statement.sentence.section == "advice" or any(term.time == "advice" for term in statement.terms[:1])
    return (
        bool(found)
        and not advised
        and not (before and before[-1].kind == "organ")
        and not any(term.kind == "advice" and "condition" in term.codes for term in before)
    )


def _read_categories(facts: ReportFacts, statements: list[Statement]) -> None:
    found: list[tuple[str, Stated]] = []
    for statement in statements:
        categories = [term for term in statement.terms if term.kind == "category"]
        for term in categories:
            if "other_system" in term.codes:
                continue
            section = statement.sentence.section
            earlier = section in ("history", "comparison") or term.time == "past" or _is_earlier(statement, term)
            rest = _VERSION.sub(
                " ",
                statement.text[term.start - statement.sentence.start :][:60].partition("rads")[2]
                if "lung_rads" in term.codes
                else term.text,
            )
            if "lung_rads" in term.codes or (
                "bare" in term.codes
                and term.index == len(statement.terms) - 1
                and any(
                    "lung_rads" in each.codes or "rads" in each.text for other in statements for each in other.terms
                )
            ):
                lead = statement.text[: term.end - term.sentence].rpartition("lung")[0][-9:]  # "4A on Lung-RADS"
                if category := _CATEGORY.search(rest) or _CATEGORY.search(lead):
                    value = "".join(filter(None, category.groups())).upper()
                    if earlier:
                        facts.prior_lung_rads = value.rstrip("S")
                    elif len(categories) <= 2 and not any(
                        each.kind == "advice" and "condition" in each.codes for each in statement.terms[: term.index]
                    ):
                        found.append((section, Stated(value, [term.span])))
            elif not earlier and term.holds and term.assertion != "possible":
                for part, pattern in _TNM.items():
                    if stated := pattern.search(term.text):
                        value = stated[1].upper() if part == "group" else part.upper() + stated[1].replace("x", "X")
                        facts.stated_tnm[part] = Stated(value, [term.span])
    facts.stated_lung_rads = _this_exam(found)


def _is_earlier(statement: Statement, category: Term) -> bool:
    before = [term for term in statement.terms[: category.index] if term.clause >= category.clause - 1]
    since = [term for term in before if term.kind in ("earlier", "category", "size")]
    return (
        bool(since)
        and since[-1].kind == "earlier"
        and "now" not in statement.links_between(since[-1], category)
        and category.at - since[-1].at < 3
    )


def _this_exam(found: list[tuple[str, Stated]]) -> Stated | None:
    """An addendum's category wins. Otherwise the highest, unless so many follow that they are a legend."""
    for sections in (("addendum",), ("impression", "findings", "body"), ("advice",)):
        own = [stated for section, stated in found if section in sections]
        if len({stated.value for stated in own}) >= 4:
            return (
                own[0]
                if sections != ("advice",) and own[0].value not in ("0", "1")
                else own[-1]
                if sections != ("advice",)
                else None
            )
        if own:
            return own[-1] if sections == ("addendum",) else max(own, key=lambda stated: stated.value)
    return None


def _months(statements: list[Statement], lexicon: Lexicon) -> float | None:
    """The interval to the earlier exam, from a clause that gives no advice."""
    units = lexicon.entries("interval")
    number = "|".join([r"\d+", *(word for word, value in lexicon.numbers.items() if value != ".")])
    pattern = re.compile(rf"(?<![\d.a-z-])({number})[ -]?(?:({units['months']})|{units['years']})")
    for statement in statements:
        advice = next(
            (term.start - statement.sentence.start for term in statement.terms if term.kind == "advice"), None
        )
        compares = statement.sentence.section == "comparison" or any(
            term.kind in ("earlier", "change") for term in statement.terms
        )
        if compares or statement is statements[0]:
            for found in pattern.finditer(statement.text):
                months = float(lexicon.numbers.get(found[1], found[1])) * (1 if found[2] else 12)
                if months <= _TYPICAL_MONTHS and (
                    advice is None
                    or (found.start() < advice + 20 and statement is statements[0])
                    or found.end() < advice - 15
                ):
                    return months
    return None


def _atypical_cyst(statement: Statement, lexicon: Lexicon) -> Lesion | None:
    cysts = [
        term
        for term in statement.terms
        if term.kind in ("mass", "opacity", "benign") and term.holds and "cyst" in lexicon.codes("opacity", term.text)
    ]
    if not cysts or any(place.kind == "organ" for place in statement.places):
        return None
    traits = set(lexicon.codes("sentence", statement.text)) | {"cyst"}
    walls = [
        size
        for term in statement.terms
        if term.kind == "measure"
        for size in read_size(term.text, lexicon).millimetres(None)
    ]
    if "thick_wall" in traits and walls and max(walls) < 2:
        traits.remove("thick_wall")
    changes = [term.codes[0] for term in statement.terms if term.kind == "change" and term.codes and term.holds]
    return Lesion(traits=sorted(traits | set(changes)), evidence=[statement.evidence(*cysts)])
