"""A small hospital's reports, scripted so that each way of miscounting them gives a wrong answer."""

from datetime import date

from extractor.guidelines.nodule_sizes import months_after
from extractor.guidelines.staging import stage_group
from extractor.records.guideline_results import Fleischner, LungRads, Reason, Stage, Tnm
from extractor.records.rows import Finding, Invasion, Metastasis, Node
from tests.site import MARKER, cancer, lesion, says

FORMULA_ID = '=HYPERLINK("x","患者")'
WORDS_AT = 4000  # after the script
NODE_WORDS = "隆突下淋巴结肿大"
SPAN = [(0, 1)]
_MONTHS = {"1": 12, "2": 12, "3": 6, "4A": 3}
_N_RULES = {"N0": "no_counted_node", "N2": "subcarinal_node"}
_M_RULES = {"M0": "no_metastasis_seen", "M1b": "one_distant_metastasis"}


def staged(tnm: str, *flags: str, edition: int = 8, upper_m: str | None = None) -> dict[str, Stage]:
    """Both editions of a stage that is written as in the 8th. M1b is only probable."""

    def by(edition: int) -> Stage:
        t, n, m = tnm.split()
        reasons = {
            "t_reason": Reason(rule="invades_chest_wall" if t == "T3" else "size", evidence=SPAN),
            "n_reason": Reason(rule=_N_RULES[n], evidence=[]),
            "m_reason": Reason(rule=_M_RULES[m], evidence=[], hedged=m == "M1b"),
        }
        n = "N2a" if (n, edition) == ("N2", 9) else n
        upper = Tnm(t=t, n=n, m=upper_m or m, group=stage_group(edition, t, n, upper_m or m))
        group = stage_group(edition, t, n, m)
        return Stage(
            edition=edition, t=t, n=n, m=m, group=group, primary=0, **reasons, upper_bound=upper, stated=None,
            flags=list(flags),
        )  # fmt: skip

    return {"stage": by(edition), "other_edition_stage": by(17 - edition)}


def report(report_id, patient_id, day, *lesions, category=None, status=None, accession=None, **parts) -> dict:
    if category:
        due = months_after(day and date.fromisoformat(day), _MONTHS.get(category))
        parts["lung_rads"] = LungRads(category=category, source="stated", due_date=due, evidence=SPAN)
        parts.setdefault("indication", "screening")
    text = f"{says(*lesions, **parts):{WORDS_AT}}{NODE_WORDS} {MARKER}"
    return {
        "report_id": report_id, "text": text, "patient_id": patient_id, "exam_date": day, "report_status": status,
        "accession": accession,
    }  # fmt: skip


def spread(**sites: str) -> list[Metastasis]:
    return [Metastasis(site=site, assertion=assertion, evidence=SPAN) for site, assertion in sites.items()]


def advice(due: str | None) -> Fleischner:
    return Fleischner(
        rule="solid_single_from_6_mm", low_risk="", high_risk="", risk_signs=[], follow_up_months=None, due_date=due,
        flags=[], evidence=SPAN,
    )  # fmt: skip


_NODE = Node(region="subcarinal", short_mm=14, evidence=[(WORDS_AT, WORDS_AT + len(NODE_WORDS))])
_DOUBTS = {
    "nodes": [_NODE, Node(region="hilar", side="left", assertion="possible", evidence=SPAN)],
    "findings": [Finding(finding="pleural_effusion", assertion="absent", evidence=SPAN)],
    "metastases": spread(liver="possible", brain="absent"),
}
_CHEST_WALL = [Invasion(structure="chest_wall", evidence=SPAN)]

REPORTS = [
    # A screened nodule grows into a cancer, which later spreads.
    report("0001", "007", "2020-03-01", lesion("RUL", 5, density="solid"), category="2"),
    report("0002", "007", "2021-03-01", lesion("RUL", 10), category="4A"),
    report("0003", "007", "2021-05-01", lesion("RUL", 11), category="4B"),
    report("0004", "007", "2021-06-20", cancer("RUL", 14), **staged("T1b N0 M0")),
    report("0005", "007", "2022-03-01", cancer("RUL", 20), metastases=spread(bone="probable"),
           **staged("T1b N0 M1b", "treated")),
    # Doubts and denials, under a preliminary report that was wrong.
    report("b0", "b", "2021-02-01", cancer("LLL", 35), metastases=spread(liver="probable"), **staged("T2a N0 M1b"),
           status="preliminary", accession="B"),
    report("b1", "b", "2021-02-01", cancer("LLL", 35), **_DOUBTS, **staged("T2a N2 M0", upper_m="M1b"),
           status="final", accession="B"),
    # One metastatic cancer, scanned three times.
    *(report(f"c{turn}", "c", day, cancer("RML", 45), invasions=_CHEST_WALL, metastases=spread(adrenal="probable"),
             **staged("T3 N0 M1b"))
      for turn, day in enumerate(["2021-11-01", "2022-02-01", "2022-05-01"])),
    # Only a preliminary report so far.
    report("d1", "d", "2021-04-01", cancer("LUL", 30), metastases=spread(brain="present"), nodes=[_NODE],
           **staged("T1c N2 M1b"), category="4X", status="preliminary"),
    # A screen that suspects a cancer, and nothing since.
    report("e1", "e", "2021-08-01", cancer("RLL", 18), **staged("T1b N0 M0"), category="4B"),
    # An incidental nodule, scanned again half a year late. That report is not final yet.
    report("f1", "f", "2021-07-01", lesion("LUL", 7, density="ground_glass"), fleischner=advice("2022-07-01")),
    report("f2", "f", "2023-01-01", lesion("LUL", 19), status="preliminary"),
    # One screen reported twice. Since then a cancelled exam and a quarantined one.
    report("g1", FORMULA_ID, "2021-01-15", lesion("RLL", 6), category="3"),
    report("g2", FORMULA_ID, "2021-01-15", lesion("RLL", 6), category="3"),
    report("g3", FORMULA_ID, "2021-07-01", status="cancelled"),
    report("g4", FORMULA_ID, "2021-07-10", lesion("RLL", 900)),
    # IIB by the edition in force, and IIIA by the 8th.
    report("h1", "h", "2025-02-01", cancer("LUL", 18), **staged("T1b N2 M0", edition=9), needs_review=True,
           review_reasons=["size_conflict"]),
    # First seen after treatment.
    report("i1", "i", "2022-09-01", cancer(None, 25), **staged("T1c N0 M0", "treated")),
    # A clear screen, never repeated; follow-up that is optional; and a screen of nobody.
    report("j1", "j", "2020-06-01", category="1"),
    report("k1", "k", "2020-06-01", lesion("RML", None), fleischner=advice(None)),
    report("x1", None, "2021-09-01", lesion("LLL", 9), category="4A"),
]  # fmt: skip
