"""What a report says has become of a lung cancer or a lung lesion: known, treated, resected, resolved or benign."""

from collections.abc import Iterator

from extractor.facts.anatomy.worded import Where, worded_place
from extractor.facts.linking.linker import Graph
from extractor.facts.rows.passages import Passage, Places
from extractor.facts.terms import HEADS, SITES, Term
from extractor.records.course import Kind, Statement
from extractor.records.rows import Span, merged_spans

_TAGS = ("Ca", "Ben", "Gone", "Tx", "Was")


def statement_rows(graph: Graph, places: Places) -> list[Statement]:
    """One for each kind and place."""
    terms = [
        term for term in graph.terms if term.tag in _TAGS and term.status != "unasserted" and graph.role(term) != "A"
    ]
    has_other_cancer = any(term.means("Ca", "other") and term.status != "absent" for term in terms)
    treatments = set(cancer_treatments(graph))
    found: dict[tuple[Kind, Where], list[Span]] = {}
    for term in terms:
        sentence = Passage.of_sentence(graph, term.sentence)
        part = sentence.around(term)
        if term.tag == "Tx":
            kinds: list[Kind] = ["treated"] if term in treatments and _is_against_cancer(term, sentence) else []
        else:
            kinds = list(_kinds(term, part, sentence, has_other_cancer))
        for kind in kinds:
            unlinked = part.unlinked_place(term)
            for where in places.get(term) or [unlinked if unlinked.side else sentence.unlinked_place(term)]:
                found.setdefault((kind, where), []).append(part.span)
    # Only a cancer recurs, so an operation after which none has recurred was for one.
    cured = [term.span for term in terms if term.means("Ca", "recur") and term.status == "absent"]
    for (kind, where), spans in list(found.items()) if cured and not has_other_cancer else ():
        if kind == "resected":
            found.setdefault(("treated", where), []).extend([*spans, *cured])
    return [
        Statement(kind=kind, **where._asdict(), evidence=merged_spans(spans)) for (kind, where), spans in found.items()
    ]


def cancer_treatments(graph: Graph) -> list[Term]:
    """The treatments that may have been of a lung cancer: no antibiotics, and none of another organ's cancer."""
    cancers = [term for term in graph.terms if term.tag == "Ca" and term.status not in ("absent", "unasserted")]
    others = {term.sentence for term in cancers if "other" in term.codes}
    lungs = {term.sentence for term in cancers if term.names_lung and term.status == "past"}
    return [
        term for term in graph.terms
        if term.tag == "Tx" and graph.role(term) != "A"
        and not Passage.of_sentence(graph, term.sentence).around(term).has("course", "other_treatment")
        and (not others or term.sentence in lungs or (lungs and term.sentence not in others))
    ]  # fmt: skip


def _is_against_cancer(treatment: Term, sentence: Passage) -> bool:
    """A bare "after treatment" may as well be of a pneumonia."""
    is_named = any(term.names_lung and term.status in ("past", "present") for term in sentence.terms)
    is_given = treatment.status != "absent" and not sentence.has("course", "planned")
    return is_given and (is_named or sentence.has("course", "cancer_treatment"))


def _kinds(term: Term, part: Passage, sentence: Passage, has_other_cancer: bool) -> Iterator[Kind]:
    if term.tag == "Ca" and "other" not in term.codes:
        yield from _of_cancer(term, part, sentence, has_other_cancer)
    elif term.tag == "Ben" and _is_proven_benign(term, part, sentence):
        yield "benign"
    elif term.tag == "Gone" and term.status != "absent" and _is_surgery(term, part):
        if _is_lung_surgery(term, part):
            yield "resected"
    elif term.tag in ("Gone", "Was") and _has_resolved(term, part, sentence):
        yield "resolved"


def _of_cancer(cancer: Term, part: Passage, sentence: Passage, has_other_cancer: bool) -> Iterator[Kind]:
    is_resected = any(
        term.tag == "Gone" and _is_surgery(term, part) and _is_lung_surgery(term, sentence) for term in sentence.terms
    )
    if "recur" in cancer.codes and cancer.counts and ("lung" in cancer.codes or not has_other_cancer):
        yield "recurrence"
    elif "second" in cancer.codes and "lung" in cancer.codes and cancer.holds:
        yield "second_primary"
    if cancer.status not in ("past", "present") or part.has("course", "suspected"):
        return
    if cancer.status == "past" and is_resected and ("lung" in cancer.codes or not has_other_cancer):
        yield "treated"
    elif "lung" in cancer.codes and (cancer.status == "past" or part.has("course", "known") or _is_proof(sentence)):
        yield "known"


def _is_proof(passage: Passage) -> bool:
    is_awaited = passage.has("course", "unproven") or any(term.tag == "Adv" for term in passage.terms)
    return passage.has("course", "proven") and not is_awaited


def _is_proven_benign(verdict: Term, part: Passage, sentence: Passage) -> bool:
    others = [term for term in sentence.terms if term.tag in ("Ca", "Met", "Ly") and term.status != "absent"]
    is_elsewhere = not verdict.codes.isdisjoint({*SITES, "node"}) or sentence.has("advising", "elsewhere")
    is_of_lung = any("lung" in each.codes for each in verdict.targets) or not (verdict.targets or is_elsewhere)
    return verdict.status in ("present", "past") and _is_proof(part) and is_of_lung and not others


def _is_surgery(gone: Term, part: Passage) -> bool:
    return part.is_lung_operation(gone) or bool(part.graph.lexicon.pattern("gone", "resected").search(gone.text))


def _is_lung_surgery(gone: Term, passage: Passage) -> bool:
    is_elsewhere = passage.has("advising", "elsewhere") or any(term.means("Ca", "other") for term in passage.terms)
    return passage.is_lung_operation(gone) or (not is_elsewhere and bool(passage.unlinked_place(gone).lobe))


def _has_resolved(cue: Term, part: Passage, sentence: Passage) -> bool:
    """As in "the mass has resolved", and in "the mass seen before is not there"."""
    tags = {term.tag for term in part.terms}
    heads = [term for term in (part if tags & HEADS else sentence).terms if _may_be_a_case(term, part.graph)]
    subjects = [term for term in heads if term.status in ("past", "absent")]
    if cue.tag == "Was":
        is_absent = any(term.status == "absent" for term in subjects)
        return is_absent and bool(part.unlinked_place(cue).lobe) and tags.isdisjoint({"Chg", "Also"})
    is_whole = cue.status != "absent" and not part.graph.lexicon.pattern("gone", "partly").search(cue.text)
    # "The pneumonia has resolved" may be of one beside a tumour that this report passes over.
    is_plain = any(term.tag == "M" for term in subjects) or any(
        worded_place([term], part.graph.lexicon).lobe for term in sentence.terms if term.tag == "L"
    )
    return is_whole and bool(subjects) and (is_plain or _lungs_are_clear(part.graph))


def _lungs_are_clear(graph: Graph) -> bool:
    """As in "the lungs are clear" and "no nodules", but not "no new nodules" or "the left lung is clear"."""
    for term in graph.terms:
        if term.status == "absent" and (term.tag == "Ok" or term.means("M", "lung")):
            part = Passage.of_sentence(graph, term.sentence).around(term)
            places = [each for each in part.terms if each.tag == "L"]
            is_of_lungs = term.tag == "M" or any("lung" in each.codes for each in places)
            is_whole = worded_place(places, graph.lexicon).side in (None, "bilateral")
            if is_of_lungs and is_whole and not any(each.tag in ("Chg", "Also") for each in part.terms):
                return True
    return False


def _may_be_a_case(head: Term, graph: Graph) -> bool:
    if head.tag == "Ben":
        return "infection" in head.codes or bool(graph.lexicon.pattern("benign", "infection").search(head.text))
    return head.tag == "Op" or head.means("M", "lung")
