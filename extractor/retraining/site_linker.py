"""Train and export a site's linker. Like its tagger, it always starts from the shipped one."""

import json
import random
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn

from extractor.facts.linking import folder, site_network
from extractor.labelled.linked import read_linked
from extractor.resources import CORPUS, SHIPPED_LINKER
from extractor.retraining.linker_tuning import tune_linker
from extractor.retraining.row_lessons import RowLesson
from extractor.tagging.folder import linker_files
from extractor.training.linking.build import export_network
from extractor.training.linking.lessons import Lessons
from extractor.training.linking.networks import Linker

_SEED = 0


def train_site_linker(lessons: Sequence[RowLesson], output: Path) -> None:
    """All of the shipped linker goes with it, since a later release may ship another."""
    random.seed(_SEED)
    torch.manual_seed(_SEED)
    settings = folder.Settings.load(SHIPPED_LINKER)
    weights = load_file(SHIPPED_LINKER / folder.WEIGHTS)
    linker = Linker(len(weights["tokens.hints.weight"]), settings.tags, len(settings.codes))
    linker.load_state_dict(weights | dict(linker.named_buffers()))
    shipped_words = torch.from_numpy(np.load(SHIPPED_LINKER / folder.WORDS)).float() * settings.word_scale
    replay = list(_replay(settings))
    words = tune_linker(linker, shipped_words, lessons, replay)
    output.mkdir(parents=True)
    for file in linker_files(SHIPPED_LINKER.parent):
        shutil.copyfile(file, output / file.name)
    np.save(output / site_network.WORDS, (words / settings.word_scale).round().numpy().astype(np.int8))
    example = max((each.inputs for each in replay[:50]), key=lambda each: len(each.term_hints))
    table = nn.Embedding(len(words), words.shape[1], _weight=words, _freeze=True)
    export_network(linker, folder.LINKER_INPUTS, table, example, output / site_network.GRAPH)
    (output / site_network.SCOPE).write_text(json.dumps(_house_phrasing(lessons, replay)), encoding="utf-8")


def _house_phrasing(lessons: Sequence[RowLesson], replay: Sequence[RowLesson]) -> list[tuple[int, int]]:
    """The pairs of tokens that recur in the misread reports, and that the corpus never has."""
    counts = Counter(pair for each in lessons if each.labels for pair in site_network.token_pairs(each.inputs.tokens))
    recurring = {pair for pair, count in counts.items() if count > 1}
    return sorted(recurring.difference(*(recurring & site_network.token_pairs(each.inputs.tokens) for each in replay)))


def _replay(settings: folder.Settings) -> Iterator[RowLesson]:
    lessons = Lessons(Tokenizer.from_file(str(SHIPPED_LINKER / folder.TOKENIZER)), settings.hints)
    for file in sorted((CORPUS / "reports").glob("*/*.txt")):
        for report in read_linked(file):
            inputs = lessons.linker_inputs(report, report.terms)
            inputs.term_hints[inputs.term_hints >= len(settings.hints)] = 0  # as in use, for a hint it never met
            if len(inputs.term_hints):
                yield RowLesson(inputs)
