import random
from pathlib import Path

import pytest

from extractor.errors import ConfigError
from extractor.labelled.examples import read_corpus
from extractor.resources import SHIPPED_MODEL, schema
from extractor.tagging.backends import onnx_backend, torch_backend, within_memory
from extractor.tagging.entities import Entity
from extractor.tagging.formats import as_brat
from extractor.tagging.tagger import Tagger
from extractor.text.fold import fold

CORPUS = Path(__file__).parents[2] / "corpus"


@pytest.fixture(scope="module")
def sentences():
    examples = read_corpus(CORPUS / language for language in ("zh", "en", "es"))
    return [example.text for example in random.Random(0).sample(examples, 400)]


def entities(tagger, sentences):
    return [[entity[:2] for entity in tagged.entities] for tagged in tagger.tag(sentences)]


def words(pipeline, text, label):
    found = [entity for entity in pipeline.tagger.tag([fold(text)])[0].entities if entity.label == label]
    return sorted(" ".join(text[start:end] for start, end in entity.spans) for entity in found)


def test_a_sentence_is_tagged_alike_alone_and_in_any_batch(sentences):
    alone = Tagger(SHIPPED_MODEL, "cpu")
    expected = [entities(alone, [sentence])[0] for sentence in sentences]
    assert entities(Tagger(SHIPPED_MODEL, "cpu"), sentences) == expected
    assert entities(Tagger(SHIPPED_MODEL, "cpu"), sentences[::-1]) == expected[::-1]


def test_torch_and_the_quantised_graph_agree(sentences):
    onnx = entities(Tagger(SHIPPED_MODEL, "cpu"), sentences)
    torch = entities(Tagger(SHIPPED_MODEL, backend=torch_backend(SHIPPED_MODEL, "cpu")), sentences)
    shared = sum(len(set(first) & set(second)) for first, second in zip(onnx, torch, strict=True))
    assert shared >= 0.99 * max(sum(map(len, onnx)), sum(map(len, torch)))


def test_the_shipped_model_finds_every_label_of_both_schemes(sentences, pipeline):
    found = {label.partition(".")[0] for sentence in entities(pipeline.tagger, sentences) for label, _ in sentence}
    assert found == {label for labels in schema("labels")["schemes"].values() for label in labels}


def test_the_end_of_a_sentence_longer_than_the_window_is_tagged(pipeline):
    assert words(pipeline, "the airways are patent, " * 150 + "and there is a 7 mm nodule", "Size") == ["7 mm"]


def test_dimensions_share_their_unit(pipeline):
    assert words(pipeline, "Nódulo de 3,6 x 1,4 x 1,9mm en el LSD.", "Measure") == ["1,4 mm", "1,9mm", "3,6 mm"]


def test_the_shipped_model_is_small():
    assert sum(file.stat().st_size for file in SHIPPED_MODEL.iterdir()) < 30_000_000


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="no model folder"):
        Tagger(tmp_path)


def test_brat_parts_a_span_at_a_line_break():
    annotation = as_brat("left upper\r\nlobe", [Entity("Location.relative", ((0, 16),))])
    assert annotation == "T1\tLocation 0 10;12 16\tleft upper lobe\nA1\tKind T1 relative\n"


def test_sentences_without_tokens_and_long_ones_leave_their_neighbours_alone(sentences):
    mixed = ["", sentences[0], " ".join(sentences[1:30]), " ", sentences[30]]
    tagger = Tagger(SHIPPED_MODEL, "cpu")
    assert entities(Tagger(SHIPPED_MODEL, "cpu"), mixed) == [entities(tagger, [each])[0] for each in mixed]


@pytest.mark.parametrize(("cache", "rows"), [("1", 1), ("0", 3)])
def test_a_sentence_is_scored_once_whatever_its_digits(monkeypatch, cache, rows):
    monkeypatch.setenv("CTREG_SENTENCE_CACHE", cache)
    backend, scored = onnx_backend(SHIPPED_MODEL), []
    tagger = Tagger(SHIPPED_MODEL, backend=lambda tokens: scored.extend(tokens) or backend(tokens))
    tagger.tag(["a 7 mm nodule", "a 9 mm nodule"])
    tagger.tag(["a 4 mm nodule"])
    assert len(scored) == rows


def small_device(room, tried):
    backend = onnx_backend(SHIPPED_MODEL)

    def run(tokens):
        tried.append(tokens.size)
        if tokens.size > room and (len(tokens) > 1 or not room):
            raise MemoryError
        return backend(tokens)

    return Tagger(SHIPPED_MODEL, backend=within_memory(run, MemoryError))


def test_a_batch_that_runs_out_of_memory_is_halved_and_later_ones_stay_small(sentences, pipeline):
    tried = []
    assert entities(small_device(100, tried), sentences) == entities(pipeline.tagger, sentences)
    assert max(tried) > 100 and sum(size > 128 for size in tried) <= 2


def test_a_device_with_no_room_at_all_is_named(sentences):
    with pytest.raises(ConfigError, match="no memory left"):
        small_device(0, []).tag(sentences)
