import pytest

WORDS = "left right lung nodule mass cyst likely possible cancer in the and mm 1 11 , . ; :".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A random BERT, small enough to train in a second."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    vocabulary = {word: index for index, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS])}
    config = BertConfig(
        vocab_size=len(vocabulary), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocabulary).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def ctreg():
    """Runs a command in this process, and returns what it prints."""
    from typer.testing import CliRunner

    from extractor.cli import app

    def run(*arguments):
        result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
