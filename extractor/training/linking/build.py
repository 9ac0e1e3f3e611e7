"""From the labelled corpus to a folder with the line sorter and the linker."""

import logging
import random
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization
from safetensors.torch import save
from tokenizers import Tokenizer
from torch import nn

from extractor.facts.linking import folder
from extractor.facts.linking.features import Inputs
from extractor.labelled.glossary import Wording, read_glossary
from extractor.labelled.linked import LinkedReport, linked_report, read_linked
from extractor.labelled.markup import marked_texts
from extractor.tagging.folder import TOKENIZER
from extractor.tagging.network import Network
from extractor.tagging.opening import AnyTagger, open_tagger
from extractor.text.lexicon import languages
from extractor.training.export import quietly
from extractor.training.linking.fitting import fit, linker_loss, sorter_loss
from extractor.training.linking.lessons import (
    CODES,
    TAGS,
    Lessons,
    LinkerLesson,
    SorterLesson,
    implied_codes,
    joined,
    tagged_terms,
)
from extractor.training.linking.networks import WORD_WIDTH, Linker, Sorter
from extractor.training.linking.rewording import Rewording

log = logging.getLogger(__name__)
_ONE_REPORT_IN = 40  # is held out, to show the loss on unseen text
_SENTENCE_SHARE = 0.4  # of the lone sentences, in each epoch: whole reports are the better teachers
_TAGGED_SHARE, _REWORDED_SHARE = 0.4, 0.85
_JOINED = (1, 1, 2, 3, 5)  # how many lone sentences make one lesson
_DROPOUT = 0.25
_SORTER_EPOCHS = 14
_IN_CHEST = frozenset({"lung", "upper", "middle", "lower", "hilum", "med", "s7", "pleura", "atel"})
_SPARE_HINTS = 64  # for those that only the sorter meets


def build_linker(corpus: Path, tagger_folder: Path, output: Path, epochs: int, seed: int = 0) -> None:
    """The tagger lends its word vectors and its mistakes, so one that never trained on these reports serves best."""
    random.seed(seed)
    torch.manual_seed(seed)
    tokenizer = Tokenizer.from_file(str(tagger_folder / TOKENIZER))
    tagger, lessons = open_tagger(tagger_folder), Lessons(tokenizer)
    texts = [each for file in _files(corpus) + _files(corpus / "reports") for each in read_linked(file)]
    words = _word_vectors(tagger_folder)
    linker = _trained_linker(texts, read_glossary([corpus / "glossary"]), tagger, lessons, words, epochs)
    words.requires_grad_(False)
    scale = float(words.weight.abs().max()) / 127
    words.weight.copy_((words.weight / scale).round() * scale)
    sorter, example = _trained_sorter(corpus, list(filter(_is_chest_excerpt, texts)), tagger, lessons, words)
    output.mkdir(parents=True, exist_ok=True)
    np.save(output / folder.WORDS, (words.weight / scale).round().numpy().astype(np.int8))
    tokenizer.save(str(output / folder.TOKENIZER), pretty=False)
    folder.Settings(TAGS, CODES, list(lessons.hints), scale, implied_codes(texts)).save(output)
    (output / folder.WEIGHTS).write_bytes(save({name: each.half() for name, each in linker.named_parameters()}))
    export_network(sorter, folder.SORTER_INPUTS, words, example, output / folder.SORTER)
    export_network(
        linker, folder.LINKER_INPUTS, words, example.with_roles(example.sentence_hints[:, 0]), output / folder.LINKER
    )


def _files(corpus: Path) -> list[Path]:
    return [file for language in languages() for file in sorted((corpus / language).glob("*.txt"))]


def _is_held_out(report: LinkedReport) -> bool:
    return bool(report.exam) and not zlib.crc32(report.folded.encode()) % _ONE_REPORT_IN


def _is_chest_excerpt(text: LinkedReport) -> bool:
    """A lone sentence about the chest is in scope too."""
    return not text.exam and any(term.codes & _IN_CHEST for term in text.terms if term.tag in ("L", "M", "Ef", "PA"))


def _word_vectors(tagger_folder: Path) -> nn.Embedding:
    vectors = Network.load(tagger_folder).encoder.get_input_embeddings().weight.detach()
    vectors = vectors - vectors.mean(dim=0)
    reduced = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:WORD_WIDTH].T
    words = nn.Embedding(*reduced.shape)
    words.weight.data = reduced * 0.6 / reduced.std()
    return words


def _trained_linker(
    texts: Sequence[LinkedReport], glossary: Sequence[Wording], tagger: AnyTagger, lessons: Lessons,
    words: nn.Embedding, epochs: int,
) -> Linker:  # fmt: skip
    held_out = [each for each in texts if _is_held_out(each)]
    texts = [each for each in texts if not _is_held_out(each)]
    labelled = [(each, lesson) for each in texts if (lesson := lessons.for_linker(each, each.terms))]
    reports, sentences = ([each for each in labelled if bool(each[0].exam) == whole] for whole in (True, False))
    tagged = _as_tagged([report for report, _ in reports], tagger, lessons)
    rewording = Rewording(texts, glossary)

    def varied(report: LinkedReport, lesson: LinkerLesson) -> LinkerLesson:
        is_kept = random.random() > _REWORDED_SHARE
        return lesson if is_kept else lessons.reworded(lesson, report, rewording.reworded(report))

    def epoch() -> list[LinkerLesson]:
        drawn = sorted(random.sample(sentences, int(_SENTENCE_SHARE * len(sentences))), key=lambda x: x[0].language)
        some = []
        while drawn:
            some.append(joined([varied(*drawn.pop()) for _ in range(min(len(drawn), random.choice(_JOINED)))]))
        pairs = zip(reports, tagged, strict=True)
        return some + [found if found and random.random() < _TAGGED_SHARE else varied(*own) for own, found in pairs]

    log.info("Training the linker on %d reports and %d sentences", len(reports), len(sentences))
    unseen = list(filter(None, _as_tagged(held_out, tagger, lessons)))
    linker = Linker(len(lessons.hints) + _SPARE_HINTS, TAGS, len(CODES), _DROPOUT)
    linker.tokens.hints.weight.data[len(lessons.hints) :] = 0
    fit(linker, words, partial(linker_loss, linker, words), epoch, epochs, unseen)
    return linker


def _as_tagged(reports: Sequence[LinkedReport], tagger: AnyTagger, lessons: Lessons) -> list[LinkerLesson | None]:
    return list(map(lessons.for_linker, reports, tagged_terms(reports, tagger)))


def _trained_sorter(
    corpus: Path, excerpts: list[LinkedReport], tagger: AnyTagger, lessons: Lessons, words: nn.Embedding
) -> tuple[Sorter, Inputs]:
    """It is given the tagger's entities alone, since lines that are not the report have no labelled ones."""
    forms = list(_with_other_frames(corpus))
    reports = [form for each in forms for form in each]
    terms = iter(tagged_terms(reports, tagger))
    taught = [[lessons.for_sorter(form, next(terms)) for form in each] for each in forms]
    held_out = [own[0] for own, each in zip(taught, forms, strict=True) if _is_held_out(each[0])]
    taught = [own for own, each in zip(taught, forms, strict=True) if not _is_held_out(each[0])]

    excerpts = random.sample(excerpts, min(len(excerpts), len(taught)))
    alone = list(map(lessons.for_sorter, excerpts, tagged_terms(excerpts, tagger)))

    def epoch() -> list[SorterLesson]:
        others = [own for own in taught if own[0].exams[0]]  # they are few, so they come twice
        return [random.choice([own[0], *own]) for own in taught + others] + random.sample(alone, len(alone) // 3)

    log.info("Training the line sorter on %d reports", len(taught))
    sorter = Sorter(len(lessons.hints), _DROPOUT)
    fit(sorter, words, partial(sorter_loss, sorter, words), epoch, _SORTER_EPOCHS, held_out)
    return sorter, max((own[0].inputs for own in taught[:50]), key=lambda each: len(each.term_hints))


def _with_other_frames(corpus: Path) -> Iterator[list[LinkedReport]]:
    """Each report as it is, inside other reports' letterheads and footers, and without its title."""
    texts = [
        (file.parent.name, exam, markup)
        for file in _files(corpus / "reports") + _files(corpus / "exams")
        for _, exam, markup in marked_texts(file.read_text(encoding="utf-8"))
    ]
    heads, feet = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for language, _, markup in texts:
        first, *rest = markup.split("{X}")
        heads[language] += [rest[0].partition("{")[0].strip()] if rest and not first and "{" in rest[0] else []
        feet[language] += [rest[-1]] if rest and "{" not in rest[-1] and (first or len(rest) > 1) else []
    for language, exam, markup in texts:
        head = f"{{X}}{random.choice(heads[language] or [''])}\n" * (random.random() < 0.4)
        foot = random.choice(["\n", "\n\n", " "]) + "{X}" + random.choice(feet[language] or [""])
        markups = [markup, f"{head}{{F}}{markup}{foot}"]
        title, _, rest_of_it = markup.partition("\n")
        markups += [rest_of_it] * (
            exam == "chest" and title.startswith("{T}") and "=" not in title and ":lung" in rest_of_it
        )
        if forms := [report for each in markups if (report := linked_report(each, language, exam)).sentences]:
            yield forms


def export_network(network: nn.Module, names: Sequence[str], words: nn.Embedding, example: Inputs, file: Path) -> None:
    """Int8 with dynamic scales, which are safe here because a call holds one report."""
    values = [torch.from_numpy(getattr(example, name))[None] for name in names]
    values[0] = words(values[0])
    with tempfile.TemporaryDirectory() as scratch, quietly():
        torch.onnx.export(
            network.eval(),
            tuple(values),
            draft := Path(scratch) / file.name,
            dynamo=False,  # dynamo fixes the example's length in the BiLSTM
            input_names=list(names),
            dynamic_axes={name: {1: f"{name}_length"} for name in names},
        )
        quantization.quantize_dynamic(
            draft, file, op_types_to_quantize=["MatMul", "LSTM"], per_channel=True, reduce_range=True
        )
