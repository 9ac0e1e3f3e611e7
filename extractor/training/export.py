"""A trained network as an ONNX graph with int8 weights.

The scales are static, set here from sample sentences. Dynamic ones would come from each batch, and so make a
report's result depend on its neighbours.
"""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from tokenizers import Tokenizer

from extractor.tagging.folder import GRAPH, TOKENIZER
from extractor.tagging.network import Network
from extractor.tagging.tokens import plain, tokenise

_NAMES = ["tokens", "btn", "overlap"]


class _Samples:
    def __init__(self, folder: Path, texts: Sequence[str]) -> None:
        sentences = tokenise(Tokenizer.from_file(str(folder / TOKENIZER)), [plain(text) for text in texts])
        self._inputs = ({"tokens": np.array([ids], np.int64)} for each in sentences for ids, _, _ in each.windows())

    def get_next(self) -> dict[str, Any] | None:
        return next(self._inputs, None)


def export(folder: Path, samples: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch, quietly():
        _export(folder, Path(scratch) / GRAPH, samples)


@contextmanager
def quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of every shape that it reads
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)


def _export(folder: Path, draft: Path, samples: Sequence[str]) -> None:
    torch.onnx.export(
        Network.load(folder),
        (torch.ones((2, 9), dtype=torch.long),),
        draft,
        dynamo=False,  # dynamo fixes the example's length in the BiLSTM
        input_names=_NAMES[:1],
        output_names=_NAMES[1:],
        dynamic_axes={name: {0: "batch", 1: f"{name}_length"} for name in _NAMES},
    )
    graph = onnx.load(draft).graph
    weights = {weight.name for weight in graph.initializer}
    # Attention's own products are small, and the tag scores need their full precision.
    nodes = [
        node for node in graph.node if weights & set(node.input) and not node.name.startswith(("/btn/", "/overlap/"))
    ]
    quantization.quantize_static(
        draft,
        folder / GRAPH,
        _Samples(folder, samples),
        quant_format=quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["MatMul", "Gather"],
        nodes_to_quantize=[node.name for node in nodes if node.op_type == "MatMul" or "word_embeddings" in node.name],
        per_channel=True,
        reduce_range=True,  # so that processors without VNNI do not saturate
    )
