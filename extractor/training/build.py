"""One run, from a recipe and a split to a model folder: train a network, or a teacher and its student, and export."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer

from extractor.errors import InputError
from extractor.labelled.document import Document
from extractor.labelled.examples import Example
from extractor.labelled.glossary import read_glossary
from extractor.labelled.reading import examples_in
from extractor.tagging.folder import GRAPH, TOKENIZER, network_folders
from extractor.tagging.inputs import prepare_texts
from extractor.tagging.network import Network
from extractor.tagging.opening import AnyTagger, open_tagger
from extractor.tagging.variant import VariantTagger
from extractor.training.augment import Augmenter
from extractor.training.encoders import open_encoder
from extractor.training.export import export
from extractor.training.frozen import FrozenStates
from extractor.training.journal import History, Journal
from extractor.training.networks import new_student, new_teacher
from extractor.training.pretraining import pretrain, start_from
from extractor.training.recipe import Recipe, Schedule, Teacher
from extractor.training.splits import Split
from extractor.training.supervised import fit
from extractor.training.teaching import TAUGHT, taught_examples
from extractor.training.validation import dev_f1, unrepresented

log = logging.getLogger(__name__)
_CALIBRATION_SENTENCES = 600


@dataclass
class Sources:
    """What runs draw on besides their recipe."""

    teacher: Path = Path("build/teacher")
    reuse_teacher: bool = False
    pretrained: Path | None = None
    cache: Path | None = None
    _frozen: dict[tuple[str, int], tuple[Any, Tokenizer, FrozenStates]] = field(default_factory=dict)

    def encoder(self, recipe: Teacher, texts: Sequence[str], seed: int) -> tuple[Any, Tokenizer, FrozenStates | None]:
        """A frozen encoder and its states serve one run after another."""
        if recipe.fasttext_size and self.pretrained:  # its layers were trained on its own vectors
            encoder = Network.load(self.pretrained).encoder
            tokenizer = Tokenizer.from_file(str(self.pretrained / TOKENIZER))
        elif recipe.fasttext_size or not recipe.frozen:
            encoder, tokenizer = open_encoder(recipe, texts, seed)
        else:
            if (key := (recipe.encoder, recipe.encoder_layers)) not in self._frozen:
                encoder, tokenizer = open_encoder(recipe, texts, seed)
                self._frozen = {key: (encoder, tokenizer, FrozenStates(encoder, self.cache))}
            return self._frozen[key]
        return encoder, tokenizer, FrozenStates(encoder) if recipe.frozen else None

    def save_states(self) -> None:
        for _, _, states in self._frozen.values():
            states.save()


class Built(NamedTuple):
    tagger: AnyTagger
    histories: dict[str, History]  # by stage
    unrepresented: dict[str, Any]


def build(recipe: Recipe, split: Split, seed: int, output: Path, journals: Path, sources: Sources) -> Built:
    """With no student in the recipe, the teacher is the model. Each stage resumes from its file in `journals`."""
    run = _Run(recipe, split, seed, journals, sources)
    if recipe.student is None:
        networks, tokenizer, frozen = run.teachers()
    else:
        if not sources.reuse_teacher:
            run.keep_teacher()
        (networks, tokenizer), frozen = run.student(), None
    save_model(networks, tokenizer, output)
    losses = unrepresented(networks[0], tokenizer, run.train)
    for line in losses.lines():
        log.info("%s", line)
    if networks[0].settings.is_variant:
        return Built(VariantTagger(networks, tokenizer, frozen), run.histories, losses.as_json())
    export(output, [each.text for each in random.sample(run.train, min(len(run.train), _CALIBRATION_SENTENCES))])
    return Built(open_tagger(output), run.histories, losses.as_json())


def pretrain_alone(recipe: Recipe, reports: Sequence[Document], output: Path, journals: Path, sources: Sources) -> None:
    model = recipe.teacher.model_copy(update={"decoder": "flat"})  # with no labels, it has no head
    texts = [[each.text for each in examples_in([report], model.design.whole_texts)] for report in reports]
    encoder, tokenizer, frozen = sources.encoder(model, [text for report in texts for text in report], recipe.seed)
    _reseed(recipe.seed, "pretraining")
    network = new_teacher(model, encoder, [])
    pretrain(network, tokenizer, texts, model.pretraining, Journal(journals / "pretraining.pt"), frozen)
    sources.save_states()
    save_model([network], tokenizer, output)


def save_model(networks: Sequence[Network], tokenizer: Tokenizer, folder: Path) -> None:
    for network, own_folder in zip(networks, network_folders(folder, networks[0].settings.design), strict=False):
        network.save(own_folder)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    (folder / GRAPH).unlink(missing_ok=True)


class _Run:
    def __init__(self, recipe: Recipe, split: Split, seed: int, journals: Path, sources: Sources) -> None:
        self._recipe, self._seed, self._journals, self._sources = recipe, seed, journals, sources
        self.histories: dict[str, History] = {}
        # A teacher with nothing to label lends its word vectors alone, and needs no training.
        self._teaches = bool(recipe.unlabelled or (recipe.student and recipe.student.taught_sentences))
        whole, folds = recipe.teacher.design.whole_texts, recipe.held_out_folds
        self._reports = [examples_in([each], whole) for each in (*split.train, *split.dev)]
        own = {each.text: each for report in self._reports[: len(split.train)] for each in report if each.text.strip()}
        self.train = [each for each in own.values() if not folds or each.fold_of(folds)]
        self._dev = [each for report in self._reports[len(split.train) :] for each in report]
        self._glossary = [each.example for each in read_glossary(recipe.glossary)]
        self._labels = {entity.label for each in self.train for entity in each.entities}
        if not self._labels:
            raise InputError("There is nothing to train on: the training set has no entity of the labels to learn.")

    def teachers(self) -> tuple[list[Network], Tokenizer, FrozenStates | None]:
        """One network, or an independent one for each column."""
        recipe, networks = self._recipe.teacher, []
        independent = recipe.decoder == "independent"
        reports = [[each.text for each in report] for report in self._reports]
        for column in range(recipe.columns if independent else 1):
            stage = f"column-{column + 1}" if independent else "model"
            log.info("Training %s on %d texts", stage.replace("-", " "), len(self.train))
            texts = [text for report in reports for text in report]
            encoder, tokenizer, frozen = self._sources.encoder(recipe, texts, self._seed)
            _reseed(self._seed, stage)
            network = new_teacher(recipe, encoder, self._labels)
            if self._sources.pretrained:
                start_from(network, tokenizer, self._sources.pretrained)
            elif recipe.pretraining_epochs:
                log.info("Pre-training on the %d texts outside the test set", len(reports))
                journal = Journal(self._journals / f"{stage}-pretraining.pt")
                pretrain(network, tokenizer, reports, recipe.pretraining, journal, frozen)
                self.histories[f"{stage}-pretraining"] = journal.history
            own = partial(_in_column, network, tokenizer, column) if independent else list
            if self._recipe.student is None or self._teaches:
                self._fit(stage, network, tokenizer, recipe, own, [], frozen)
            networks.append(network)
        return networks, tokenizer, frozen

    def keep_teacher(self) -> None:
        networks, tokenizer, _ = self.teachers()
        save_model(networks, tokenizer, self._sources.teacher)
        if not (self._journals / "student.pt").exists():
            (self._sources.teacher / TAUGHT).unlink(missing_ok=True)

    def student(self) -> tuple[list[Network], Tokenizer]:
        recipe, folder = self._recipe.student, self._sources.teacher
        assert recipe
        teacher = Network.load(folder)
        _reseed(self._seed, "teaching")
        teach = partial(
            taught_examples, folder, self.train, self._recipe.unlabelled, recipe.taught_sentences, self._seed
        )
        taught = teach() if self._teaches else []
        log.info("Training the student on %d labelled and %d taught sentences", len(self.train), len(taught))
        _reseed(self._seed, "student")
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        network, tokenizer = new_student(recipe, teacher, tokenizer, [*self.train, *self._glossary])
        self._fit("student", network, tokenizer, recipe, list, taught, None)
        return [network], tokenizer

    def _fit(
        self, stage: str, network: Network, tokenizer: Tokenizer, schedule: Schedule,
        own: Callable[[Sequence[Example]], list[Example]], taught: Sequence[Example], frozen: FrozenStates | None,
    ) -> None:  # fmt: skip
        """`own` gives the network's share of some examples' labels."""
        augmenter = Augmenter(self.train if schedule.varied else [], self._seed, self._glossary)

        def epoch_examples() -> list[Example]:
            augmenter.random.seed(random.random())  # the journal keeps the one generator's state
            varied = [augmenter.vary(each) if random.random() < schedule.varied else each for each in self.train]
            return own(varied + random.sample(taught, min(len(taught), len(self.train) // 2)))

        validate = partial(dev_f1, network, tokenizer, own(self._dev), frozen) if self._dev else None
        journal = Journal(self._journals / f"{stage}.pt", validate)
        examples = epoch_examples if schedule.varied or taught else own(self.train)
        fit(network, tokenizer, examples, schedule, journal, frozen)
        self.histories[stage] = journal.history


def _reseed(seed: int, stage: str) -> None:
    random.seed(f"{seed} {stage}")
    torch.manual_seed(random.getrandbits(32))


def _in_column(network: Network, tokenizer: Tokenizer, column: int, examples: Sequence[Example]) -> list[Example]:
    scheme = network.settings.independent
    prepared_texts = prepare_texts(tokenizer, network.settings.design, [each.text for each in examples])
    own = []
    for example, ((_, offsets), _) in zip(examples, prepared_texts, strict=True):
        tags = scheme.encode(example.entities, offsets)[column]
        own.append(example._replace(entities=scheme.decode(tags, offsets, [1.0] * len(tags))))
    return own
