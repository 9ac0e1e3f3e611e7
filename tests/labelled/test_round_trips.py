import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor.labelled import losses
from extractor.labelled.corpus_files import read_documents, write_documents
from extractor.labelled.document import Document
from extractor.labelled.examples import examples_of, read_corpus
from extractor.labelled.passages import WHOLE
from extractor.labelled.scoring import tag_documents
from extractor.tagging.columns import Columns
from extractor.tagging.entities import Entity
from extractor.text.fold import fold
from tests.labelled.documents import SEEDED, documents, essence, worded


def through(originals, form, **options):
    with tempfile.TemporaryDirectory() as folder:
        counted = write_documents(originals, Path(folder) / f"corpus.{form}", form, **options)
        return read_documents([Path(folder)]), counted


@pytest.mark.parametrize(
    ("form", "strategy"), [("jsonl", documents(tidy=False)), ("brat", documents()), ("conll", documents(pieces=1))]
)
@SEEDED
@given(data=st.data())
def test_ids_texts_and_entities_come_back(form, strategy, data):
    originals = data.draw(st.lists(strategy, min_size=1, max_size=3))
    back, counted = through(originals, form)
    assert sorted(map(essence, back)) == sorted(map(essence, originals))
    assert counted.lines() == []


@SEEDED
@given(documents(tidy=False), st.sampled_from([("brat", None), ("conll", 1), ("conll", 3)]))
def test_every_entity_comes_back_or_is_counted(original, target):
    [back], counted = through([original], target[0], columns=target[1])
    assert back.text == original.text
    assert counted.entities == len(original.entities)
    assert counted.lost.total() == len(set(original.entities) - set(back.entities))


@SEEDED
@given(documents(pieces=1))
def test_conll_without_comments_keeps_each_entitys_letters(original):
    def letters(each):
        return sorted(
            (label, "".join(words.replace("\ufeff", "").split())) for one in each for label, words in worded(one)
        )

    assert letters(through([original], "conll", comments=False)[0]) == letters([original])


@SEEDED
@given(documents(), st.sampled_from([0, 1, 30, WHOLE]))
def test_cutting_loses_no_entity_and_moves_none(document, characters):
    def unspaced(documents):  # cleaning tidies white space
        pairs = (pair for each in documents for pair in worded(each))
        bare = ((label, "".join(words.replace("\u0301", "").split()).split("+")) for label, words in pairs)
        return sorted((label, "+".join(filter(None, pieces))) for label, pieces in bare if any(pieces))

    folded = Document("", fold(document.text), document.entities)
    examples = examples_of([document], characters)
    assert unspaced(examples) == unspaced([folded])
    if characters:
        kept = "".join(each.text for each in examples)
        assert "".join(kept.split()) == "".join(folded.text.replace("\u0301", "").split())


def test_a_document_is_cut_as_extraction_cuts_it_unless_an_entity_spans_the_cut():
    text = "FINDINGS: A mass. The liver is large. It has a cyst."
    document = Document("r1", text, [Entity("Mass", ((12, 16),)), Entity("Lesion", ((22, 27), (47, 51)))])
    assert [(each.text, worded(each), each.language) for each in examples_of([document])] == [
        ("a mass.", [("Mass", "mass")], "en"),
        ("the liver is large. it has a cyst.", [("Lesion", "liver+cyst")], "en"),
    ]
    assert [each.text for each in examples_of([document._replace(entities=[])], 37)] == [
        "findings: a mass. the liver is large.",
        "it has a cyst.",
    ]


def test_scoring_cuts_without_the_labels_and_answers_in_the_original_text():
    seen = []

    def tag(passages):
        seen.extend(passages)
        return [[Entity("First", ((0, passage.index(" ")),))] for passage in passages]

    document = Document("r1", "Lesio\u0301n so\u0301lida. No\u0301dulo apical.", [Entity("All", ((0, 30),))])
    [found] = tag_documents(tag, [document])
    assert seen == ["lesion solida.", "nodulo apical."]
    assert worded(document._replace(entities=found)) == [("First", "Lesio\u0301n"), ("First", "No\u0301dulo")]


@pytest.mark.parametrize("form", ["markup", "jsonl", "brat", "conll"])
def test_decomposed_accents_train_as_composed_ones_do(form, tmp_path):
    read = []
    for normal in ("NFC", "NFD"):
        path = tmp_path / f"{normal}.txt"
        path.write_text(unicodedata.normalize(normal, "[Lesión|M] [sólida|D] de [3 x 2 cm|S] según TC"), "utf-8")
        if form != "markup":
            [sentence] = read_documents([path])
            write_documents([sentence._replace(id="r1")], path := tmp_path / f"{normal}.{form}", form)
        read.append(read_corpus([path]))
    assert read[0] == read[1]
    assert worded(read[1][0])[:2] == [("Mass", "lesion"), ("Density", "solida")]


def test_training_columns_count_their_losses_by_reason():
    tokens = [(0, 4), (5, 9), (10, 14)]
    entities = [
        Entity("A", ((0, 9),)),
        Entity("A", ((0, 9),)),
        Entity("A", ((5, 9),)),
        Entity("A", ((11, 14),)),
        Entity("A", ((0, 4), (10, 14))),
        Entity("B", ((0, 4), (10, 14))),
        Entity("C", ((0, 4),)),
    ]
    flat = Columns(["A"], 1, discontinuous=False)
    counted = losses.column_losses([flat, Columns(["B"], 3, discontinuous=True)], [(entities, tokens)])
    assert counted.entities == 6
    assert counted.lost == {losses.NO_COLUMN: 1, losses.OFF_TOKENS: 1, losses.DISCONTINUOUS: 1, losses.OTHER_LABEL: 1}
