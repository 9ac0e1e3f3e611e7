from collections import Counter
from pathlib import Path

import pytest

from extractor.errors import InputError
from extractor.labelled.examples import from_markup, read_corpus, write_corpus
from extractor.labelled.markup import unmark
from extractor.training.augment import Augmenter

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(ROOT / "corpus" / language for language in ("zh", "en", "es"))


def labelled(example):
    return sorted((each.label, "+".join(example.text[a:b] for a, b in each.spans)) for each in example.entities)


def test_markup_holds_nested_discontinuous_and_within_word_spans():
    assert labelled(from_markup(r"[[hepato|A]megalia|F] [intra|A#1] y [extra|A#2][renal|A#1#2] \[2\]")) == [
        ("Anatomical_Entity", "extrarenal"),
        ("Anatomical_Entity", "hepato"),
        ("Anatomical_Entity", "intra+renal"),
        ("Finding", "hepatomegalia"),
    ]


def test_each_dimension_of_a_size_is_a_measure():
    assert labelled(from_markup("[3 x 2 cm|S]")) == [("Measure", "2 cm"), ("Measure", "3+cm"), ("Size", "3 x 2 cm")]


@pytest.mark.parametrize("line", ["[mass|M", "mass|M]", "[mass|Nope]", "[ mass|M]", "[|M]", "[[lung|L] mass|M]", "[a]"])
def test_broken_markup_is_refused(line):
    with pytest.raises(ValueError, match=r"span|stray|tag"):
        unmark(line)


def test_a_fault_is_named_by_file_and_line(tmp_path):
    (tmp_path / "mine.txt").write_text("[mass|M]\n[mass|M\n")
    with pytest.raises(InputError, match=r"mine\.txt, line 2"):
        read_corpus([tmp_path])


def test_the_guides_examples_are_sound():
    examples = (ROOT / "docs" / "labelling.md").read_text(encoding="utf-8").split("```text\n")[1].split("\n```")[0]
    assert all(from_markup(line).entities for line in examples.splitlines())


def test_the_corpus_covers_each_language_and_the_rare_types(corpus):
    sizes = Counter(example.language for example in corpus)
    assert sizes["zh"] >= 4000 and sizes["en"] >= 2500 and sizes["es"] >= 2000
    labels = Counter(entity.label for example in corpus for entity in example.entities)
    assert min(labels["Vessel"], labels["VertebralBody"], labels["PAOP"]) >= 300


def test_a_corpus_written_as_json_reads_back(corpus, tmp_path):
    write_corpus(corpus[::40], tmp_path / "copy.jsonl")
    assert [each[:2] for each in read_corpus([tmp_path / "copy.jsonl"])] == [each[:2] for each in corpus[::40]]


def test_augmenting_keeps_each_label_on_words_of_its_kind(corpus):
    augmenter = Augmenter(corpus, seed=0)
    known = {pair for example in corpus for pair in labelled(example)}
    varied = [augmenter.vary(example) for example in corpus[::10]]
    pairs = [pair for example in varied for pair in labelled(example)]
    assert sum(new.text != old.text for new, old in zip(varied, corpus[::10], strict=True)) > len(varied) / 2
    assert sum(pair in known for pair in pairs) > 0.95 * len(pairs)  # the rest hold a typist's slip


def test_a_suffix_in_capitals_is_read_the_same(tmp_path):
    examples = read_corpus([ROOT / "corpus" / "en"])[:3]
    write_corpus(examples, tmp_path / "SENTENCES.JSONL")
    assert [each.entities for each in read_corpus([tmp_path])] == [each.entities for each in examples]
