"""How a model is trained, as read from a TOML file."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from extractor.errors import ConfigError


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Schedule(_Section):
    epochs: int = Field(4, ge=1)
    step_tokens: int = 1000
    encoder_rate: float = 7e-5
    head_rate: float = 1e-3
    dropout: float = 0.1
    token_dropout: float = Field(0.0, description="Share of tokens hidden, so that context alone must tell")
    varied: float = Field(0.5, description="Share of sentences that an epoch replaces by augmented ones")
    train_embeddings: bool = False
    lstm_size: int = 128
    transformer_layers: int = 1
    heads: int = 4


class Teacher(Schedule):
    encoder: str = Field("google-bert/bert-base-multilingual-uncased", description="A hub name or a folder")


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
    unlabelled: list[Path] = Field([], description="Plain sentences for the teacher to label")
    held_out_folds: int = Field(0, description="Keep one sentence in this many out of training; 0 keeps none out")
    seed: int = 0
    teacher: Teacher = Teacher()
    student: Student | None = None

    @classmethod
    def load(cls, path: Path) -> "Recipe":
        try:
            recipe = cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"{path} is not valid TOML: {error}") from None
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ConfigError(f"{path} is not a training recipe: {faults}") from None
        recipe.corpus = [path.parent / each for each in recipe.corpus]
        recipe.unlabelled = [path.parent / each for each in recipe.unlabelled]
        return recipe
