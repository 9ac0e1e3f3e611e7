"""What turns tokens into vectors: a pretrained encoder from a hub or a folder, or FastText vectors trained here."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer, pre_tokenizers
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig
from transformers.utils import logging as transformers_logging

from extractor.errors import ConfigError
from extractor.tagging.inputs import prepare_texts
from extractor.training.recipe import Teacher

_FASTTEXT_EPOCHS = 15
_FASTTEXT_BUCKETS = 100_000


def open_encoder(recipe: Teacher, texts: Sequence[str], seed: int) -> tuple[Any, Tokenizer]:
    """FastText learns from `texts`, and takes only its tokenizer from the named encoder."""
    transformers_logging.set_verbosity(logging.ERROR)  # it lists every weight of the layers left out
    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = _tokenizer(recipe.encoder)
        encoder = None if recipe.fasttext_size else _pretrained(recipe)
    except (OSError, ValueError):
        raise ConfigError(f"Cannot load the encoder {recipe.encoder!r}. Give a hub name or a model folder.") from None
    return encoder or _fasttext(recipe, tokenizer, texts, seed), tokenizer


def _tokenizer(name: str) -> Tokenizer:
    tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    # A number and its unit are one word to BERT, and must be able to take different tags.
    splitters = [each for each in (tokenizer.pre_tokenizer, pre_tokenizers.Digits()) if each]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if tokenizer.num_special_tokens_to_add(False) != 2:
        raise ConfigError(f"{name} does not put a marker on each side of a text, as BERT does. Change the encoder.")
    return tokenizer


def _pretrained(recipe: Teacher) -> Any:
    config = AutoConfig.from_pretrained(recipe.encoder)
    if recipe.window + 2 > getattr(config, "max_position_embeddings", recipe.window + 2):
        raise ConfigError(f"{recipe.encoder} cannot read {recipe.window} tokens at once. Set a smaller model.window.")
    config.num_hidden_layers = min(recipe.encoder_layers or config.num_hidden_layers, config.num_hidden_layers)
    return AutoModel.from_pretrained(recipe.encoder, config=config, dtype=torch.float32)


def _fasttext(recipe: Teacher, tokenizer: Tokenizer, texts: Sequence[str], seed: int) -> Any:
    """The vectors as a BERT of no layers and no positions, so that all else treats them as any encoder."""
    try:
        from gensim.models import FastText
    except ModuleNotFoundError:
        raise ConfigError("FastText needs gensim, which the `train` extra installs up to Python 3.13.") from None

    pieces = [tokenizer.id_to_token(index) or "" for index in range(tokenizer.get_vocab_size())]
    prepared_texts = prepare_texts(tokenizer, recipe.design, texts)
    vectors = FastText(
        [[pieces[index] for index in each.tokens.ids] for each in prepared_texts], vector_size=recipe.fasttext_size,
        sg=1, min_count=1, epochs=_FASTTEXT_EPOCHS, bucket=_FASTTEXT_BUCKETS, seed=seed, workers=1,
    ).wv  # fmt: skip
    config = BertConfig(
        vocab_size=len(pieces), hidden_size=recipe.fasttext_size, num_hidden_layers=0, num_attention_heads=1,
        max_position_embeddings=recipe.window + 2, hidden_dropout_prob=0.0,
    )  # fmt: skip
    encoder = AutoModel.from_config(config)  # type: ignore[no-untyped-call]
    with torch.no_grad():
        table = torch.from_numpy(vectors[pieces])
        encoder.embeddings.word_embeddings.weight.copy_(table - torch.from_numpy(vectors.vectors).mean(dim=0))
        encoder.embeddings.position_embeddings.weight.zero_()
        encoder.embeddings.token_type_embeddings.weight.zero_()
    return encoder
