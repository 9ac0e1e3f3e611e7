"""The TNM and the Lung-RADS category that a report states."""

import re

from extractor.facts.linking.linker import Graph
from extractor.facts.terms import Term
from extractor.records.report_facts import ReportFacts, Stated

_OF_LUNG = 0.05  # the least chance of the code tnm, which another organ's TNM does not take
_VERSION = re.compile(r"\(?(?:v(?:ersion)?\.? ?)?(?:20\d\d|1\.[01])\)?")
_CATEGORY = re.compile(r"(?<![\d.])([0-4]) ?([abx](?![a-rt-z]))?[ -/]?(s\b)?(?![\d]|\.\d| ?[cm]m)", re.ASCII)
_FOURS = re.compile(r"\b4[abx]\b")  # several in one phrase are a legend
_TNM = {
    "t": re.compile(r"(?<![a-z])(?:[cpyr]{1,3})?t ?(is|x|0|1mi|1[abc]?|2[ab]?|3|4)(?![\d])"),
    "n": re.compile(r"(?:(?<=[\dabcx])|(?<![a-z])[cp]?)n ?(x|0|1|2[ab]?|3)(?!\d)"),
    "m": re.compile(r"(?:(?<=[\dabx])|(?<![a-z])[cp]?)m ?(0|1c[12]|1[abc]?)(?!\d)"),
    "group": re.compile(r"(?<![a-z])(iv[ab]?|iii[abc]?|ii[ab]?|ia[123]?|ib)(?![a-z])"),
}


def read_categories(facts: ReportFacts, graph: Graph) -> None:
    stated: list[tuple[bool, str, Term]] = []
    named = "rads" in graph.folded
    for term in (each for each in graph.terms if each.tag == "Cat"):
        codes = graph.lexicon.codes("category", term.text)
        if "other_system" in codes or len(_FOURS.findall(term.text)) > 1:
            continue
        if "lung_rads" not in codes and not (named and "lungrads" in term.codes):
            facts.stated_tnm |= (
                _tnm(term) if term.counts and term.odds.get("tnm", "tnm" in term.codes) > _OF_LUNG else {}
            )
        elif (value := _lung_rads(graph, term)) and (term.holds or _stands_alone(graph, term)):
            stated.append((graph.role(term) == "D", value, term))
        elif value and term.status == "past":
            facts.prior_lung_rads = value.rstrip("S")
    # An addendum's last category wins, and otherwise the highest.
    if stated:
        _, value, term = max(stated, key=lambda each: (each[0], each[0] * each[2].start, each[1]))
        facts.stated_lung_rads = Stated(value, [term.span])


def _stands_alone(graph: Graph, term: Term) -> bool:
    """A category that is a whole sentence of the findings or the impression is this exam's."""
    return (
        graph.role(term) in "FI"
        and graph.sentence_text(term.sentence).strip(" .。") == term.text
        and "D" not in graph.roles
    )


def _tnm(term: Term) -> dict[str, Stated]:
    return {
        part: Stated(found[1].upper() if part == "group" else part.upper() + found[1].replace("x", "X"), [term.span])
        for part, pattern in _TNM.items()
        if (found := pattern.search(term.text))
    }


def _lung_rads(graph: Graph, term: Term) -> str | None:
    before, system, after = term.text.partition("rads")
    after += graph.folded[term.end : min(term.end + 2, graph.sentences[term.sentence].end)] * bool(after)
    found = _CATEGORY.search(_VERSION.sub(" ", after)) or _CATEGORY.search(before.removesuffix(system))
    return "".join(filter(None, found.groups())).upper() if found and (found[1] == "4" or not found[2]) else None
