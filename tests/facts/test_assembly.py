"""Rows from marked-up entities and links, with no model (docs/labelling-reports.md)."""

import pytest

from extractor.facts.assembly import assemble
from extractor.facts.linking.grounding import ground
from extractor.facts.linking.linker import Graph
from extractor.guidelines.derivation import derive_record
from extractor.guidelines.primary import infer_indication
from extractor.labelled.linked import linked_report
from extractor.source.report import Report
from extractor.text.lexicon import lexicon
from tests.facts.shorthand import rows

MASS = "A [34 mm|S>a] [RUL|L:RUL>a] [mass|M:lung=a]"
CANCER = f"{MASS}, [likely|Prob] [lung|L] [cancer|Ca:lung>a~]. [No|No] [adenopathy|Ly-]. "


def facts_of(markup):
    report = linked_report(markup, "en")
    ground(report.terms, report.folded, lexicon("en"))
    return assemble(Graph(report.folded, report.sentences, report.roles, report.terms, lexicon("en")))


def record_of(markup):
    facts = facts_of(markup)
    return derive_record(Report("r", ""), "en", facts, infer_indication(facts), 8)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[Left lung|L:lung,L>a] [upper lobe|L:upper>a] [nodule|M:lung=a], [1.2 cm|S>a].", "LUL:12"),
        (
            "[Nodules|M:lung,many=a] of [7|S>a] and [4 mm|S>a] in the [RLL|L:RLL>a] and [lingula|L:LUL>a].",
            "RLL:7 LUL:4",
        ),
        (
            "[Right upper and left lower lobe|L:RUL,LLL>a] [nodules|M:lung,many=a], [6|S>a] and [9 mm|S>a].",
            "RUL:6 LLL:9",
        ),
        ("[Bilateral|L:B>a] [nodules|M:lung,many=a], the [largest|Top>a] [6 mm|S>a] in the [RML|L:RML>a].", "RML:6+"),
        ("[4 mm|S>a] [RUL|L:RUL>a] [nodule|M:lung=a]. [4 mm|S>b] [RUL|L:RUL>b] [nodule|M:lung=b].", "RUL:4 RUL:4"),
        ("[8.6 mm|S>a] [lingular|L:LUL>a] [nodule|M:lung=a]. {I}[9 mm|S>a] [nodule|M:lung=a].", "LUL:8.6"),
        (f"{MASS}. {{I}}[Pulmonary|L:lung>c] [nodules|M:lung,many=c>a].", "RUL:34"),
        (f"{MASS}. {{D}}The [mass|M:lung=a] is in the [LUL|L:LUL>a] and measures [43 mm|S>a].", "LUL:43"),
        ("[Nodule|M:lung=a] in [S6|L:R,lung>a], [was|Was] [5 mm|Old>a], now [8 mm|S>a].", "RLL:8"),
        ("A [12 mm|S>a] [nodule|M=a]. A [9 mm|S>b] [thyroid|A>b] [nodule|M:other=b]. [No|No] [mass|M-].", ""),
        ("[Nodes|Ly:many=n] at [4R|L:s4,R>n] ([14 mm|S>n]) and [4L|L:s4,L>n] ([6 mm|S>n]).", "mediastinal/right"),
        ("A [14 x 8 mm|S>n] [subcarinal|L:s7>n] [node|Ly=n].", ""),
        ("A [12 mm|S>n] [subcarinal|L:s7>n] [node|Ly=n], [reactive|Ben>n].", ""),
        (
            "[Enlarged|Big>n] [4R|L:s4,R>n] [node|Ly:big=n]. {I}[Mediastinal|L:med>n] [adenopathy|Ly:big=n].",
            "mediastinal/right",
        ),
        (f"{MASS} with an [ipsilateral|L:ipsi>e] [effusion|Ef:pleura=e].", "RUL:34 pleural_effusion/right"),
        (f"{MASS} [may|Poss] [invade|Inv:invades=i?] the [ribs|A:chest_wall>i].", "RUL:34 invades/chest_wall?"),
        ("[Nodes|Ly] [encase|Inv=i] the [aorta|V:great_vessel>i].", ""),
        ("[Malignant|Ca:bare>e] [left|L:L>e] [effusion|Ef:pleura=e].", "pleural_effusion/left spread/pleura"),
        ("[Liver|A:liver>m] and [bone|A:bone>m] [metastases|Met:liver,bone=m].", "spread/bone spread/liver"),
        ("[Nodules|M:lung,many=a] of [9 mm|S>a] in the [right upper and left lower lobes|L:RUL,LLL>a].", "RUL:9 LLL:9"),
        ("[Biapical|L:upper,B>a] [nodules|M:lung,many=a], the [largest|Top>a] [7 mm|S>a], [left|L:L>a].", "LUL:7+"),
        ("[Previously|Was] [enlarged|Big>n] [hilar|L:hilum>n] [node|Ly:big=n], now [6 mm|S>n].", ""),
        ("[Left|L:L>e] [effusion|Ef:pleura,pericardium=e].", "pleural_effusion/left"),
        ("[Nodules|M:lung,many=a]: [one|M:lung=b>a] [RUL|L:RUL>b], [one|M:lung=c>a] [LLL|L:LLL>c].", "RUL:0+ LLL:0"),
        (
            "[Nodules|M:lung,many=a]: [RUL|L:RUL>a] [8 x 6 mm|S>a] (mean [7 mm|S>a]), [RML|L:RML>a] [3 mm|S>a].",
            "RUL:8 RML:3",
        ),
        (
            "[Both lower lobes|L:lower,B>a] [nodules|M:lung,many=a], [5|S>a] [right|L:R>a], [7 mm|S>a] [left|L:L>a].",
            "RLL:5 LLL:7",
        ),
        ("[RUL|L:RUL>a] [nodule|M:lung=a] of [1-1/2 cm|S>a].", "RUL:15"),
        ("A [3 cm|S>a] [RUL|L:RUL>a] [cavity|M:lung,cav=a], [tuberculous|Ben:infection>a].", ""),
        ("A [3 cm|S>a] [RUL|L:RUL>a] [cavity|M:lung,cav=a], a [carcinoma|Ca:lung>a].", "RUL:30 cavitation"),
        ("[Effusion|Ef-]: [none|No]\n[Atelectasis|PA:atel]: yes", "atelectasis"),
        ("[Enlarged|Big>n] [hilar|L:hilum>n] [nodes|Ly:big,many=n], [not|No] [matted|Big>n-].", "hilar/None"),
        (
            "[Enlarged|Big>n] [hilar|L:hilum>n] and [axillary|L:axilla>n] [nodes|Ly:big=n] [shrank|Chg:smaller>n], "
            "the [largest|Top>n] [15 mm|S>n] and [subcarinal|L:s7>n].",
            "hilar/None axillary/None subcarinal/None",
        ),
        ("[Left|L:L>e] [effusion|Ef:pleura=e] [without|No] complication.", "pleural_effusion/left"),
        ("The [RUL|L:RUL>a] [nodule|M:lung=a] was [5 mm|Old>a] and then [7 mm|Old>a].", "RUL:0"),
        ("Widespread [metastases|Met:lung,liver].", ""),
    ],
)
def test_rows(markup, expected):
    assert rows(record_of(markup)) == sorted(expected.split())


@pytest.mark.parametrize(
    ("markup", "stage"),
    [
        (CANCER, "T2a N0 M0"),
        (f"{MASS}.", None),
        (f"{MASS}. [Colon|A] [cancer|Ca:other]. The [mass|M:lung=a] is [malignant|Ca:lung,bare>a].", None),
        (f"{MASS}. A known [primary|Ca:lung].", None),
        (CANCER + "[Metastatic|Met:lung>b] [RLL|L:RLL>b] [nodule|M:lung=b].", "T4 N0 M0"),
        (CANCER + "One [adrenal|A>b] [nodule|M:adrenal=b], a [metastasis|Met:adrenal>b].", "T2a N0 M1b"),
        (CANCER + "[Metastatic|Met:bone=m] [bone|A:bone>m] disease.", "T2a N0 M1"),
        (CANCER + "A [satellite|Met:lung,satellite>b] [nodule|M:lung=b], also [cancer|Ca:lung>b].", "T3 N0 M0"),
        (CANCER + "[Spread|Met:lung,bone=m] to the [left lung|L:lung,L>m] and [T5 and T8|VB:bone>m].", "T2a N0 M1c"),
        (CANCER + "A [rib|A>b] [lesion|M:bone=b] with a [mass|M:bone=b], a [metastasis|Met:bone>b].", "T2a N0 M1b"),
        ("{H}[Lung|L:lung] [cancer|Ca:lung]. {F}[Effusion|Ef:pleura]. [No|No] [recurrence|Ca:lung,recur-].", None),
        (f"{MASS}. The [oesophagus|A] is [T4b N1|Cat].", None),
        (CANCER + "A [metastasis|Met:bone=m] in [T6|VB:bone>m].", "T2a N0 M1b"),
        ("A [38 mm|S>a] [LLL|L:LLL>a] [thickening|F:lung=a], a [carcinoma|Ca:lung>a].", "T2a NX M0"),
        (f"{MASS}. [No|No] [recurrent|Ca:lung,recur-] [lung|L:lung] [cancer|Ca:lung].", None),
        ("[Spread|Met:lung=m] to the [lung|L:lung>m] of the [cancer|Ca:lung].", None),
        (f"{{H}}Prior [lung|L:lung] [cancer|Ca:lung]: [no|No]\n{{F}}{MASS}.", None),
        (f"{MASS}. [Lung|L] [cancer|Ca:lung>a~] is [unlikely|No].", None),
        (f"{MASS}, a [relapse|Ca:lung,recur>a~] of [vasculitis|Ben>a~].", None),
        (f"{MASS}, a [lung|L] [cancer|Ca:lung>a], [no|No] [adenopathy|Ly-].", "T2a N0 M0"),
        ("A [stable|Chg:stable>a] [4 mm|S>a] [RUL|L:RUL>a] [nodule|M:lung=a]. [Lung|L:lung] [cancer|Ca:lung].", None),
        (f"{MASS}, [stable|Chg:stable>a]. [Lung|L:lung] [cancer|Ca:lung].", "T2a NX M0"),
        (CANCER + "Stage [T3 N0|Cat:tnm].", "T3 N0 M0"),
        (CANCER + "Stage [T1b N0|Cat:tnm].", "T2a N0 M0"),
        (CANCER + "It was [T4|Cat:tnm^] at first.", "T2a N0 M0"),
    ],
)
def test_stage(markup, stage):
    found = record_of(markup).stage
    assert (found and f"{found.t} {found.n} {found.m}") == stage


def test_evidence_holds_only_the_rows_own_words():
    markup = "A [5 mm|S>a] [nodule|M:lung=a], coronary [calcification|F] and, in the [RUL|L:RUL>a], nothing else."
    text = linked_report(markup, "en").folded
    assert [text[start:end] for start, end in facts_of(markup).lesions[0].evidence] == ["5 mm nodule", "rul"]


@pytest.mark.parametrize(
    ("markup", "doubt"),
    [
        ("A [3 cm|S>a] [mass|M=a].", "mass_without_organ"),
        ("1. [Left lower lobe|L], [solid|D], [9 mm|S].", "mass_without_organ unlinked_size"),
        ("A [3 cm|S>a] [RUL|L:RUL>a] [cavity|M:lung,cav=a].", "mass_without_organ"),
        (f"{MASS}, a [neoplasm|Ca>a].", "cancer_unsure"),
        (f"{MASS}. {{I}}A [54 mm|S>a] [RUL|L:RUL>a] [mass|M:lung=a].", "size_conflict"),
        (f"{MASS}. {{I}}A [34 mm|S>a] [LUL|L:LUL>a] [mass|M:lung=a].", "place_conflict"),
    ],
)
def test_what_is_unsure_is_flagged(markup, doubt):
    assert facts_of(markup).doubts.keys() == set(doubt.split())
