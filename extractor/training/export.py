"""A trained network as an ONNX graph."""

import warnings
from pathlib import Path

import torch

from extractor.tagging.folder import GRAPH
from extractor.tagging.network import Network


def export(folder: Path) -> None:
    network = Network.load(folder)
    network.encoder.set_attn_implementation("eager")
    names = ["tokens", "btn", "overlap"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of every shape that it reads
        torch.onnx.export(
            network,
            (torch.ones((2, 9), dtype=torch.long),),
            folder / GRAPH,
            dynamo=False,  # dynamo fixes the example's length in the BiLSTM
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "batch", 1: f"{name}_length"} for name in names},
        )
