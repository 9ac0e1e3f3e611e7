"""From a recipe to a model folder: train a teacher, let it label more text, train a student on both, export it."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer

from extractor.errors import InputError
from extractor.tagging.backends import torch_backend
from extractor.tagging.folder import GRAPH, TOKENIZER
from extractor.tagging.network import Network
from extractor.tagging.tagger import Tagger
from extractor.training.augment import Augmenter
from extractor.training.corpus import Example, read_corpus, write_corpus
from extractor.training.export import export
from extractor.training.networks import new_student, new_teacher
from extractor.training.recipe import Recipe, Schedule, Student
from extractor.training.trainer import fit

log = logging.getLogger(__name__)
_TAUGHT = "taught.jsonl"
_SURE_ENOUGH = 0.45
_CALIBRATION_SENTENCES = 600


def build(recipe: Recipe, output: Path, teacher_folder: Path, reuse_teacher: bool = False) -> None:
    """With no student in the recipe, the teacher is the model."""
    random.seed(recipe.seed)
    torch.manual_seed(recipe.seed)
    examples = read_corpus(recipe.corpus)
    examples = [each for each in examples if not recipe.held_out_folds or each.fold_of(recipe.held_out_folds)]
    if not examples:
        raise InputError("There is nothing to train on. Name a labelled corpus, in the recipe or on the command line.")
    augmenter = Augmenter(examples, recipe.seed)
    if recipe.student is None:
        teacher_folder = output
    if not reuse_teacher:
        log.info("Training %s on %d sentences", recipe.teacher.encoder, len(examples))
        (teacher_folder / _TAUGHT).unlink(missing_ok=True)
        _train(*new_teacher(recipe.teacher, examples), recipe.teacher, examples, [], augmenter, teacher_folder)
    if recipe.student is not None:
        if not (teacher_folder / _TAUGHT).exists():
            write_corpus(_teach(recipe, recipe.student, teacher_folder, examples, augmenter), teacher_folder / _TAUGHT)
        taught = read_corpus([teacher_folder / _TAUGHT])
        log.info("Training the student on %d labelled and %d taught sentences", len(examples), len(taught))
        tokenizer = Tokenizer.from_file(str(teacher_folder / TOKENIZER))
        student = new_student(recipe.student, Network.load(teacher_folder), tokenizer, examples)
        _train(*student, recipe.student, examples, taught, augmenter, output)
    export(output, [example.text for example in random.sample(examples, min(len(examples), _CALIBRATION_SENTENCES))])


def _train(
    network: Network,
    tokenizer: Tokenizer,
    schedule: Schedule,
    examples: Sequence[Example],
    taught: Sequence[Example],
    augmenter: Augmenter,
    folder: Path,
) -> None:
    def epoch_examples() -> list[Example]:
        varied = [augmenter.vary(each) if random.random() < schedule.varied else each for each in examples]
        return varied + random.sample(taught, min(len(taught), len(examples) // 2))

    def checkpoint() -> None:
        network.save(folder)
        tokenizer.save(str(folder / TOKENIZER))
        (folder / GRAPH).unlink(missing_ok=True)

    fit(network, tokenizer, epoch_examples, schedule, checkpoint)


def _teach(
    recipe: Recipe, student: Student, teacher_folder: Path, examples: Sequence[Example], augmenter: Augmenter
) -> list[Example]:
    texts = [example.text for example in read_corpus(recipe.unlabelled)]
    texts += [augmenter.rewrite(random.choice(examples)) for _ in range(student.taught_sentences)]
    log.info("The teacher is labelling %d sentences", len(texts))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tagged = Tagger(teacher_folder, backend=torch_backend(teacher_folder, device, half=True)).tag(texts)
    return [
        Example(text, each.entities)
        for text, each in zip(texts, tagged, strict=True)
        if each.confidence >= _SURE_ENOUGH
    ]
