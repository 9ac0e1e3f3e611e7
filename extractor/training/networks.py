"""Untrained networks: a teacher on a pretrained encoder, and a student cut down from a teacher."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import BertConfig

from extractor.errors import ConfigError
from extractor.labelled.examples import Example
from extractor.resources import schema
from extractor.tagging.folder import WINDOW, Settings
from extractor.tagging.network import Network
from extractor.tagging.tokens import plain
from extractor.training.recipe import Student, Teacher
from extractor.training.vocabulary import common_words, with_words


def new_teacher(recipe: Teacher, encoder: Any, labels: Iterable[str]) -> Network:
    own = sorted(set(labels))
    btn = {"both": schema("labels")["schemes"]["btn"], "flat": own, "independent": own}.get(recipe.decoder, [])
    overlap = [label for label in own if label not in btn] if recipe.decoder in ("both", "columns") else []
    config = encoder.config.to_diff_dict() | {"dtype": "float32"}
    settings = Settings(config, btn, overlap, recipe.lstm_size, recipe.transformer_layers, recipe.heads)
    settings.span_labels, settings.design = own if recipe.decoder == "spans" else [], recipe.design
    return Network(settings, encoder, recipe.dropout)


def new_student(
    recipe: Student, teacher: Network, tokenizer: Tokenizer, examples: Sequence[Example]
) -> tuple[Network, Tokenizer]:
    """Its embeddings are the teacher's principal components, so that words outside the corpus keep their meaning."""
    pieces, kept = _cut_vocabulary(tokenizer, [example.text for example in examples], recipe.common_tokens)
    words = common_words(pieces, examples, recipe.word_uses) if recipe.word_uses else []
    config = BertConfig(
        vocab_size=len(kept) + len(words),
        hidden_size=recipe.width,
        num_hidden_layers=recipe.layers,
        num_attention_heads=recipe.heads,
        intermediate_size=recipe.feed_forward,
        max_position_embeddings=WINDOW + 2,
        hidden_act="relu",
        hidden_dropout_prob=0.0,  # the heads' dropout is enough, and drawing masks is slow
        attention_probs_dropout_prob=0.0,
    )
    labels = teacher.settings.btn_labels, teacher.settings.overlap_labels
    settings = Settings(config.to_diff_dict(), *labels, recipe.lstm_size, recipe.transformer_layers, recipe.heads)
    student = Network(settings, dropout=recipe.dropout)
    with torch.no_grad():
        vectors = teacher.encoder.get_input_embeddings().weight[kept]
        vectors = vectors - vectors.mean(dim=0)
        reduced = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: recipe.width].T
        spellings = [each.ids for each in pieces.encode_batch(words, add_special_tokens=False)]
        reduced = torch.cat([reduced, *(reduced[ids].sum(dim=0, keepdim=True) / len(ids) ** 0.5 for ids in spellings)])
        # Large against the learning rate, so that training moves a word only a little from its untrained neighbours.
        student.encoder.get_input_embeddings().weight.copy_(reduced * 0.25 / reduced.std())
    return student, with_words(pieces, words)


def _cut_vocabulary(tokenizer: Tokenizer, texts: Sequence[str], common_tokens: int) -> tuple[Tokenizer, list[int]]:
    """Keep the corpus's tokens, every single character of its scripts, and the commonest other Latin pieces."""
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "WordPiece":
        raise ConfigError("A student needs a teacher with a WordPiece vocabulary, as BERT's is. Change the encoder.")
    vocabulary: dict[str, int] = spec["model"]["vocab"]
    kept = {token["id"] for token in spec["added_tokens"]}
    kept |= {token for each in tokenizer.encode_batch([plain(text) for text in texts]) for token in each.ids}
    kept |= {index for piece, index in vocabulary.items() if len(piece) == 1 and piece.encode("gb2312", "ignore")}
    latin = sorted(index for piece, index in vocabulary.items() if piece.isascii() and piece.lstrip("#").isalpha())
    order = sorted(
        kept
        | set(latin[:common_tokens])
        | {vocabulary.get(f"##{letter}", 0) for letter in "abcdefghijklmnopqrstuvwxyz"}
    )
    renumbered = {old: new for new, old in enumerate(order)}
    spec["model"]["vocab"] = {piece: renumbered[index] for piece, index in vocabulary.items() if index in renumbered}
    for token in spec["added_tokens"]:
        token["id"] = renumbered[token["id"]]
    for marker in spec["post_processor"]["special_tokens"].values():
        marker["ids"] = [renumbered[index] for index in marker["ids"]]
    return Tokenizer.from_str(json.dumps(spec)), order
