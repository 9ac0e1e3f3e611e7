"""Scripted patients, one for each case that an export treats apart. Every id, name and word has the marker in it."""

from datetime import date

from extractor.records.rows import Metastasis, Node
from extractor.registry import decisions
from extractor.registry.connection import open_registry, writing
from extractor.registry.outcomes import import_outcomes
from extractor.source.outcomes import GivenOutcome
from tests.analysis.cohort import SPAN, advice, report, spread, staged
from tests.site import MARKER, Site, cancer, lesion

LONG_ID = f"{MARKER}-<&>\x01肺"  # with its prefix, too long for a NAACCR record number


def planted(name: str) -> str:
    return f"{name}-{MARKER}"


def exam(name: str, patient: str | None, day: str | None, *lesions, person: dict | None = None, **parts) -> dict:
    row = report(planted(name), patient and planted(patient), day, *lesions, accession=planted(f"acc{name}"), **parts)
    return row | {"procedure": f"CT chest {MARKER}", **(person or {})}


_ANA = {"birth_date": "1950-06-15", "sex": "female"}
_OLD = {"birth_date": "1930-01-01"}
_TYPED = [Metastasis(site="other", organ=organ, evidence=SPAN) for organ in (MARKER.lower(), "kidney")]
_FAR_NODE = Node(region="axillary", metastatic="probable", evidence=SPAN)

REPORTS = [
    # Screened, staged, confirmed by a biopsy, spread later, and dead.
    exam("a1", "ana", "2020-03-01", lesion("RUL", 9, short_mm=7, density="solid"), category="4A", person=_ANA),
    exam("a2", "ana", "2020-06-01", cancer("RUL", 14, short_mm=11), **staged("T1b N0 M0")),
    exam("a3", "ana", "2021-03-01", cancer("RUL", 20), metastases=spread(bone="present", liver="possible"),
         **staged("T1b N0 M1b", "treated"), person={"death_date": "2022-01-05"}),
    # Only suspected, hilar, by the 9th edition, with codes that a registrar typed.
    exam("b1", "ben", "2025-02-01", cancer(None, 45.5, side="left", traits=["hilar", MARKER.lower()]),
         nodes=[_FAR_NODE], metastases=[*spread(adrenal="probable"), *_TYPED], **staged("T3 N2 M1b", edition=9),
         person={"age": 61, "sex": "male"}),
    # Ruled out by a registrar.
    exam("c1", "cy", "2021-02-01", cancer("LLL", 35), **staged("T2a N0 M0"), person={"age": 70}),
    # An unstaged mass, in a patient who turns 90 between the exams.
    exam("d1", "old", "2018-02-01", lesion("RML", 7), fleischner=advice("2019-02-01"), person=_OLD),
    exam("d2", "old", "2024-02-01", lesion("RML", 40), category="0", person=_OLD),
    # No age, no place and no stage group.
    exam("e1", LONG_ID, "2022-05-01", cancer(None, 25), **staged("TX N0 M0")),
    # No patient; no date; no final report; and quarantined.
    exam("f1", None, "2021-09-01", cancer("RLL", 18), **staged("T1b N0 M0"), person={"birth_date": "1925-01-01"}),
    exam("g1", "undated", None, cancer("LUL", 18), **staged("T1b N0 M0"), person={"age": 50}),
    exam("h1", "early", "2021-04-01", cancer("LUL", 30), **staged("T1c N0 M0"), status="preliminary"),
    exam("i1", "ana", "2021-07-10", lesion("RLL", 900)),
]  # fmt: skip


def fill(site: Site) -> Site:
    site.add_all(REPORTS)
    site.run()
    with open_registry(site.registry_url) as registry, writing(registry):
        biopsy = GivenOutcome(planted("ana"), date(2020, 6, 20), "confirmed", "right", "RUL", "8140/3")
        import_outcomes(registry, [biopsy], MARKER)
        (case,) = decisions.read_cases(registry, planted("cy"))
        decisions.rule_out_case(registry, case["case_id"], MARKER, MARKER, date(2021, 3, 1))
    return site
