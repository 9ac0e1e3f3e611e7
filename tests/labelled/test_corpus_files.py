import json
from unicodedata import normalize

import pytest

from extractor.errors import InputError
from extractor.labelled.corpus_files import read_documents, write_documents
from extractor.labelled.examples import read_corpus
from tests.labelled.documents import worded

TEXT = "Lesión apical.\nVía biliar intra y extrahepática.\n"
ANNOTATIONS = (
    "T7\tMass 0 6\tLesión\n"
    "A1\tNegated T7\n"
    "T3\tOrgan 39 47;26 31\thepática intra\n"
    "A2\tKind T3 duct\n"
    "R1\tNear Arg1:T3 Arg2:T7\t\n"
    "E1\tGrowth:T7 Site:T3\n"
    "#1\tAnnotatorNotes T3\tlike T7\n"
)
ENTITIES = [("Mass", "Lesión"), ("Organ.duct", "intra+hepática")]


def saved(folder, **files):
    for name, content in files.items():
        (folder / name.replace("_", ".")).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def crlf(text):
    return text.replace("\n", "\r\n")


def with_offsets(mass, organ):
    return ANNOTATIONS.replace("0 6", mass).replace("39 47;26 31", organ)


@pytest.mark.parametrize(
    ("text", "annotations"),
    [
        (TEXT, ANNOTATIONS),
        (crlf(TEXT), crlf(with_offsets("0 6", "40 48;27 32"))),
        (crlf(TEXT), crlf(ANNOTATIONS)),
        (TEXT, with_offsets("0 6", "40 48;27 32")),
        ("\ufeff" + TEXT, "\ufeff" + ANNOTATIONS),
        ("\ufeff" + TEXT, with_offsets("1 7", "40 48;27 32")),
        (TEXT.replace("apical", "apica𠀋"), with_offsets("0 6", "40 48;27 32")),
        (TEXT.encode("utf-16"), ANNOTATIONS.encode("utf-16")),
        (TEXT, ANNOTATIONS.replace("\t", "    ")),
    ],
    ids=["plain", "crlf", "crlf-later", "lf-later", "bom", "bom-counted", "utf-16-units", "utf-16", "tabs-expanded"],
)
def test_brat_as_people_save_it(text, annotations, tmp_path):
    saved(tmp_path, r1_txt=text, r1_ann=annotations)
    for path in (tmp_path, tmp_path / "r1.txt", tmp_path / "r1.ann"):
        assert [(each.id, worded(each)) for each in read_documents([path])] == [("r1", ENTITIES)]


def test_brat_keeps_its_other_lines_on_the_right_entities(tmp_path):
    documents = read_documents([saved(tmp_path, r1_txt=TEXT, r1_ann=ANNOTATIONS)])
    assert write_documents(documents, tmp_path / "copy", "brat").lines() == []
    assert (tmp_path / "copy" / "r1.ann").read_text("utf-8").splitlines() == [
        "T1\tMass 0 6\tLesión",
        "T2\tOrgan 26 31;39 47\tintra hepática",
        "A2\tKind T2 duct",
        "A1\tNegated T1",
        "R1\tNear Arg1:T2 Arg2:T1\t",
        "E1\tGrowth:T1 Site:T2",
        "#1\tAnnotatorNotes T2\tlike T7",
    ]
    assert "Kind\tArg:<ENTITY>, Value:duct" in (tmp_path / "copy" / "annotation.conf").read_text("utf-8")
    dropped = write_documents(documents, tmp_path / "copy.jsonl", "jsonl").dropped
    assert dropped == {"BRAT attribute": 1, "BRAT relation": 1, "BRAT event": 1, "BRAT note": 1}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"r1_txt": TEXT, "r1_ann": with_offsets("0 6", "39 47;20 25")}, r"r1\.ann, line 3: the offsets disagree"),
        ({"r1_txt": "Una " + TEXT, "r1_ann": ANNOTATIONS}, r"r1\.ann, lines 1, 3: the offsets disagree"),
        ({"r1_txt": TEXT, "r1_ann": "T1\tMass 1 7\tLesión"}, r"r1\.ann, line 1: the offsets disagree"),
        ({"r1_txt": TEXT, "r1_ann": "T1\tMass 0 600\n"}, r"r1\.ann, line 1: the offsets disagree"),
        ({"r1_txt": TEXT, "r1_ann": "\nT1\tMass 0\tLesión"}, r"r1\.ann, line 2, is no BRAT line"),
        ({"r1_txt": TEXT, "r1_ann": ANNOTATIONS * 2}, r"r1\.ann, line 8, repeats the id of line 1"),
        ({"r1_ann": ANNOTATIONS}, r"r1\.ann has no r1\.txt"),
        ({"r1_txt": TEXT, "r1_ann": "", "r2_txt": TEXT}, r"r2\.txt has no \.ann"),
        ({"a_conll": "Lesión\tB-Mass\napical\tMass\n"}, r"a\.conll, line 2, is no CoNLL row"),
        ({"a_conll": "Lesión\tB-Mass\tO\napical\tO\n"}, r"a\.conll, line 2, is no CoNLL row of 3 columns"),
        ({"a_conll": "# text = Lesión apical\napical\tO\n"}, r"a\.conll, line 2: the token is not the next"),
        ({"a_conll": "# text = Lesión apical\nLesión\tO\n"}, r"a\.conll, line 1: the tokens end before"),
        ({"a_jsonl": '\n{"text": "Lesión"}'}, r"a\.jsonl, line 2, lacks 'entities'"),
        ({"a_jsonl": '{"text": "Lesión", "entities": [{"label": "M", "spans": [[0, 7]]}]}'}, "outside the text"),
        ({"a_jsonl": '{"text": "Lesión", "entities": [{"label": "M", "spans": [0, 6]}]}'}, "whole numbers"),
        ({"a_jsonl": '{"text": "Lesión", "enti'}, r"a\.jsonl, line 1, is not"),
    ],
)
def test_a_fault_is_named_by_file_and_line_without_quoting_the_text(files, message, tmp_path):
    with pytest.raises(InputError, match=message) as raised:
        read_documents([saved(tmp_path, **files)])
    assert "Lesión" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("big B-M\nmass I-M\ncyst B-M\n\n# O\nrib I-A\n", [[("M", "big mass"), ("M", "cyst")], [("A", "rib")]]),
        ("big\tB-M\r\nmass\tE-M\r\ncyst\tS-M\r\nrib\tU-M", [[("M", "big mass"), ("M", "cyst"), ("M", "rib")]]),
        ("结 B-M\n节 E-M\n  O\n3 B-S\nm M-S\nm E-S\n", [[("M", "结节"), ("S", "3mm")]]),
        ("liver\tB-F\tB-A\tO\ncyst\tI-F\tO\tO\n", [[("A", "liver"), ("F", "liver cyst")]]),
        ("liver\t0\t5\tB-F\tB-A\ncyst\t6\t10\tI-F\tO\n", [[("A", "liver"), ("F", "liver cyst")]]),
        ("-DOCSTART- -X- -X- O\n\nrib NN B-NP B-A\n\nmass NN B-NP B-M\n", [[("A", "rib"), ("M", "mass")]]),
    ],
    ids=["bio", "bioes", "characters", "three-columns", "offsets", "conll-2003"],
)
@pytest.mark.parametrize("name", ["train_txt", "train_conll"])
def test_conll_of_other_tools(content, expected, name, tmp_path):
    assert [worded(each) for each in read_documents([saved(tmp_path, **{name: content})])] == expected


def test_json_keeps_its_other_fields_and_counts_what_it_cannot(tmp_path):
    entity = {"label": "M", "spans": [[2, 6]], "confidence": 0.5, "code": "C34"}
    row = {"id": 0, "text": "A mass", "entities": [entity], "patient_id": "p1"}
    documents = read_documents([saved(tmp_path, a_jsonl=json.dumps(row))])
    assert write_documents(documents, tmp_path / "b.jsonl", "jsonl").dropped == {"entity field 'code'": 1}
    [copy] = read_documents([tmp_path / "b.jsonl"])
    assert (copy.id, copy.fields, copy.entities[0].confidence) == ("0", {"patient_id": "p1"}, 0.5)
    dropped = write_documents(documents, tmp_path / "b.conll", "conll").dropped
    assert dropped == {"entity field 'code'": 1, "field 'patient_id'": 1, "confidence": 1}


def test_accents_decomposed_after_labelling_are_followed_in_brat_and_refused_in_json(tmp_path):
    [document] = read_documents([saved(tmp_path, r1_txt=normalize("NFD", TEXT), r1_ann=ANNOTATIONS)])
    assert worded(document) == [(label, normalize("NFD", words)) for label, words in ENTITIES]
    row = {"text": "Se extirpo\u0301", "entities": [{"label": "Gone", "spans": [[3, 10]]}]}
    with pytest.raises(InputError, match=r"a\.json, item 1, .* NFD"):
        read_documents([saved(tmp_path, a_json=json.dumps([row], indent=2)) / "a.json"])


def test_a_refused_report_teaches_nothing(tmp_path):
    row = {"report_id": "r1", "text": "Une masse.", "entities": [], "reason": "unsupported_language"}
    assert read_corpus([saved(tmp_path, a_jsonl=json.dumps(row))]) == []
