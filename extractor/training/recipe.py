"""How a model is trained, as read from a TOML file."""

import math
import random
import tomllib
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from extractor.errors import ConfigError
from extractor.tagging.folder import Design

VARIANTS = Path(__file__).parent / "variants"
_SHIPPED = Design()
_PATHS = ("corpus", "dev", "test", "unlabelled", "glossary")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Schedule(_Section):
    epochs: int = Field(4, ge=1)
    patience: int = Field(0, ge=0, description="Stop after so many epochs with no better dev F1; 0 never stops early")
    step_tokens: int = Field(1000, ge=2)
    batch: int = Field(0, ge=0, description="Windows a step, on average, in place of step_tokens")
    pad_to: int = Field(1, ge=1, description="Pad training windows to a multiple of this, so that batches are fuller")
    encoder_rate: float = Field(7e-5, ge=0)
    head_rate: float = Field(1e-3, gt=0)
    matrix_rate: float = Field(0.0, ge=0, description="If not 0, weight matrices learn by Muon at this rate")
    decay: bool = Field(True, description="The rates warm up and then fall to zero, or else are constant")
    weight_decay: float = Field(0.02, ge=0, description="With 0, AdamW is Adam")
    dropout: float = Field(0.1, ge=0, lt=1)
    token_dropout: float = Field(0.0, ge=0, lt=1, description="Share of tokens hidden, so that context alone must tell")
    varied: float = Field(0.5, ge=0, le=1, description="Share of sentences that an epoch replaces by augmented ones")
    train_embeddings: bool = False
    lstm_size: PositiveInt = 128
    transformer_layers: NonNegativeInt = 1
    heads: PositiveInt = 4


class Teacher(Schedule):
    """Any member of the model family. With no student, it is the model."""

    encoder: str = Field("google-bert/bert-base-multilingual-uncased", description="A hub name or a folder")
    encoder_layers: int = Field(0, ge=0, description="Keep only so many of its lower layers; 0 keeps all")
    frozen: bool = False
    fasttext_size: int = Field(0, ge=0, description="FastText vectors of the encoder's tokens, in the encoder's place")
    projection: int = Field(0, ge=0, description="Narrow the encoder's states to this width, which is faster")
    spelling_size: int = Field(0, ge=0, description="Width of an added embedding of each word, its stem and its shape")
    lstm_layers: NonNegativeInt = 1
    pretraining_epochs: NonNegativeInt = 0
    decoder: Literal["both", "flat", "columns", "independent", "spans"] = "both"
    labels: list[str] = Field([], description="Learn and score these alone; by default, all of the corpus's")
    crf: bool = Field(True, description="On the flat head, and on each independent tagger")
    columns: PositiveInt = _SHIPPED.columns
    inner_labels: tuple[str, ...] = Field(_SHIPPED.inner_labels, description="These fill columns from the last")
    discontinuous: bool = Field(True, description="The D tag in columns; links between pieces in the span decoder")
    longest_span: int = Field(_SHIPPED.longest_span, ge=1, description="In tokens, for the span decoder")
    window: int = Field(_SHIPPED.window, ge=64)
    whole_texts: bool | None = Field(None, description="Read documents whole, and not sentence by sentence")
    keep_case: bool = Field(False, description="Give the encoder a whole text's capitals, accents and digits")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.pretraining_epochs and not (self.lstm_layers or self.transformer_layers):
            raise ValueError("pre-training needs a BiLSTM or a Transformer layer")
        if self.pad_to > 1 and not self.frozen:
            raise ValueError("pad_to needs a frozen encoder")
        if self.heads > 2 * self.lstm_size:
            raise ValueError("heads may be at most twice lstm_size")
        return self

    @property
    def pretraining(self) -> Schedule:
        return self.model_copy(update={"epochs": self.pretraining_epochs})

    @property
    def design(self) -> Design:
        chosen = {field.name: getattr(self, field.name) for field in fields(Design)}
        return replace(Design(**chosen), whole_texts=bool(self.whole_texts))


class Student(Schedule):
    layers: int
    width: int
    feed_forward: int
    common_tokens: int = Field(
        description="How many of the teacher's commonest word pieces to keep beside the corpus's"
    )
    word_uses: int = Field(0, description="A word or phrase used this often becomes one token; 0 makes none")
    taught_sentences: int = Field(description="How many new sentences the teacher labels")


class Recipe(_Section):
    corpus: list[Path] = []
    dev: list[Path] = []
    test: list[Path] = []
    unlabelled: list[Path] = Field([], description="Plain sentences for the teacher to label")
    glossary: list[Path] = Field([], description="Folders of wordings to swap into the corpus's sentences")
    split: tuple[PositiveInt, NonNegativeInt, NonNegativeInt] = Field((100, 0, 0), description="Train, dev and test")
    folds: int = Field(0, ge=0, description="Cross-validate: each fold in turn is the test set")
    held_out_folds: int = Field(0, description="Keep one sentence in this many out of training; 0 keeps none out")
    seed: int = 0
    seeds: int = Field(1, ge=1, description="Runs on each split, from `seed` upwards")
    grid: dict[str, list[Any]] = Field({}, description="Values to try for the model's settings")
    trials: int = Field(0, ge=0, description="Try only so many points of the grid, drawn at random; 0 tries all")
    teacher: Teacher = Teacher()
    student: Student | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.folds == 1:
            raise ValueError("folds is 0, or 2 or more")
        if self.student and (self.folds or self.seeds > 1 or self.grid or self.teacher.design != _SHIPPED):
            raise ValueError("a student is trained once, with no grid, from a teacher of the shipped model's design")
        if empty := [name for name, values in self.grid.items() if not values]:
            raise ValueError(f"the grid has no value for {empty[0]}")
        return self

    @classmethod
    def load(cls, name: Path | str | None, changes: Sequence[str] = ()) -> "Recipe":
        """From a file or a variant's name. Each change is a setting such as `model.epochs=3`."""
        values = _read(Path(name), ()) if name else {}
        for change in changes:
            values = _merged(values, _change(change))
        recipe = _checked(values, f"{name or 'The default'}{' with these settings' * bool(changes)}")
        for setting, tried in recipe.grid.items():  # now, and not hours into the search
            for value in tried:
                recipe.at({setting: value})
        return recipe

    def grid_points(self) -> list[dict[str, Any]]:
        count = math.prod(map(len, self.grid.values())) if self.grid else 0
        points: list[dict[str, Any]] = []
        for number in sorted(random.Random(self.seed).sample(range(count), min(count, self.trials or count))):
            points.append({})
            for setting, values in self.grid.items():
                number, place = divmod(number, len(values))
                points[-1][setting] = values[place]
        return points

    def at(self, point: dict[str, Any]) -> "Recipe":
        """The recipe at one point of its grid."""
        return _checked(_merged(self.model_dump(exclude={"grid"}), {"teacher": point}), f"The grid at {point}")


def variant_names() -> list[str]:
    return sorted(file.stem for file in VARIANTS.glob("*.toml"))


def _read(name: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    path = name if name.is_file() else VARIANTS / f"{name}.toml"
    if not path.is_file():
        raise ConfigError(f"There is no recipe {name}. Name a TOML file, or one of {', '.join(variant_names())}.")
    if path.resolve() in extending:
        raise ConfigError(f"The recipe {path} extends itself.")
    try:
        values = _with_teacher(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigError(f"{path} is not valid TOML in UTF-8: {error}") from None
    for key in _PATHS:
        if isinstance(values.get(key), list):
            values[key] = [path.parent / each if isinstance(each, str) else each for each in values[key]]
    if base := str(values.pop("extends", "")):
        beside = path.parent / base
        return _merged(_read(beside if beside.is_file() else Path(base), (*extending, path.resolve())), values)
    return values


def _change(change: str) -> dict[str, Any]:
    key, equals, value = change.partition("=")
    for written in (value, f"'{value}'"):  # a shell takes the quotes off a string
        try:
            if equals:
                return _with_teacher(tomllib.loads(f"{key} = {written}"))
        except tomllib.TOMLDecodeError:
            continue
    raise ConfigError(f"Cannot read the setting {change!r}. Write it as in the recipe, such as model.epochs=3.")


def _with_teacher(values: dict[str, Any]) -> dict[str, Any]:
    """[model] is another name for [teacher]."""
    return _merged(values, {"teacher": values.pop("model")}) if "model" in values else values


def _merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    tables = [key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)]
    return base | over | {key: base[key] | over[key] for key in tables}


def _checked(values: dict[str, Any], what: str) -> Recipe:
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ") for fault in error.errors()
        )
        raise ConfigError(f"{what} is not a training recipe: {faults}") from None
