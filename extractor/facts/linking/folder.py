"""The line sorter and the linker on disk. They are apart from the tagger, so they serve a site's own tagger too."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from extractor.facts.terms import Status
from extractor.resources import schema

SETTINGS, TOKENIZER, WORDS, SORTER, LINKER = (
    "settings.json",
    "tokenizer.json",
    "words.npy",
    "sorter.onnx",
    "linker.onnx",
)
WEIGHTS = "linker.safetensors"  # for retraining
_SHARED_INPUTS = ("tokens", "token_terms", "token_sentences", "sentence_hints")
SORTER_INPUTS = (*_SHARED_INPUTS, "sentence_edges", "term_hints")
LINKER_INPUTS = (*_SHARED_INPUTS, "term_hints", "term_edges", "term_sentences", "term_clauses", "millimetres")
STATUSES: tuple[Status, ...] = ("present", "probable", "possible", "absent", "past", "unasserted")
EXAMS = ("other", "screening")


@cache
def codes_by_tag() -> dict[str, frozenset[str]]:
    groups, tags = schema("codes")["groups"], schema("codes")["tags"]
    return {
        tag: frozenset(code for name in names for code in groups.get(name[1:] if name[0] == "@" else "", [name]))
        for tag, names in tags.items()
    }


@dataclass
class Settings:
    tags: list[str]  # the first is for no entity
    codes: list[str]
    hints: list[str]  # the first is for none
    word_scale: float  # the word vectors are stored as int8
    implied: dict[str, list[str]]  # the codes that nearly always go with a hint, which a site's own term is given

    def save(self, folder: Path) -> None:
        (folder / SETTINGS).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Settings":
        return cls(**json.loads((folder / SETTINGS).read_text(encoding="utf-8")))
