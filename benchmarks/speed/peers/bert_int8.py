"""One multilingual BERT-base with a linear head, fused and quantised by ONNX Runtime's own tools."""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.speed.peers.runner import Tag, main
from benchmarks.speed.peers.sentences import MULTILINGUAL, tag_sentences

_GRAPH = "model.onnx"
_TAGS = 29


def prepare(folder: Path, language: str, sentences: list[dict]) -> None:
    # Imported here, so that a timed run does not pay for them.
    import onnx
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    AutoTokenizer.from_pretrained(MULTILINGUAL).save_pretrained(folder)
    network = AutoModelForTokenClassification.from_pretrained(
        MULTILINGUAL, num_labels=_TAGS, attn_implementation="eager"
    )
    ids = torch.ones((2, 9), dtype=torch.long)
    mask = torch.tril(ids, diagonal=7)  # with padding, or the export might drop the mask
    names = ["ids", "mask", "scores"]
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = str(Path(scratch) / _GRAPH)
        torch.onnx.export(
            network.eval(), (ids, mask), draft, dynamo=False, input_names=names[:2], output_names=names[2:],
            dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        )  # fmt: skip
        optimize_model(draft, "bert", opt_level=0).save_model_to_file(draft)
        quantize_dynamic(draft, folder / _GRAPH, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def load(folder: Path, language: str, threads: int) -> Tag:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / _GRAPH, options)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def predict(ids: np.ndarray, mask: np.ndarray) -> list[list[int]]:
        return session.run(None, {"ids": ids, "mask": mask})[0].argmax(-1).tolist()

    return lambda texts: tag_sentences(texts, tokenizer, predict)


if __name__ == "__main__":
    main(prepare, load, fewest_in_a_part=16)
