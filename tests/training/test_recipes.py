import pytest

from extractor.errors import ConfigError, InputError
from extractor.labelled.document import Document
from extractor.resources import CORPUS
from extractor.training.recipe import Recipe
from extractor.training.splits import Split, splits_of

DOCUMENTS = [Document(str(number), f"text {number}", []) for number in range(100)]


def texts(documents):
    return sorted(each.text for each in documents)


def test_the_shipped_recipe_gives_the_shipped_design():
    recipe = Recipe.load(CORPUS / "recipe.toml")
    assert recipe.student and recipe.corpus[0] == CORPUS / "zh"


def test_a_recipe_extends_another_and_settings_go_over_both(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "bert-btn"\ncorpus = ["a"]\n[teacher]\nepochs = 2\nheads = 2')
    (tmp_path / "own.toml").write_bytes(b'\xef\xbb\xbfextends = "base.toml"\r\n[model]\r\nheads = 8')
    recipe = Recipe.load(tmp_path / "own.toml", ["model.encoder=some/folder", "seeds=2"])
    model = recipe.teacher
    assert (model.frozen, model.epochs, model.heads, model.encoder, recipe.seeds) == (True, 2, 8, "some/folder", 2)
    assert recipe.corpus == [tmp_path / "a"]


def test_the_papers_grid_is_sampled_or_searched_whole():
    assert len(Recipe.load("bert-btn-grid").grid_points()) == 30
    points = Recipe.load("bert-btn-grid", ["trials=0"]).grid_points()
    assert len({str(point) for point in points}) == 4 * 6 * 2 * 2 * 2 * 4 * 7


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("bert", "seed=1", "one of bert-bilstm"),
        ("spans", "epochs", "Cannot read the setting"),
        ("spans", "model.epoch=1", "epoch: Extra inputs"),
        ("spans", "grid.dropout=[0.1, 2]", "The grid at"),
        ("spans", "folds=1", "2 or more"),
        ("bert-fine-tuned", "model.pretraining_epochs=1", "needs a BiLSTM"),
        (CORPUS / "recipe.toml", "model.decoder=spans", "a student is trained once"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(name, change, message):
    with pytest.raises(ConfigError, match=message):
        Recipe.load(name, [change])


def test_a_split_is_by_text_whatever_the_order_of_the_files():
    recipe = Recipe(split=(70, 10, 20))
    (split,), (doubled,) = (splits_of(Split(given, [], []), recipe) for given in (DOCUMENTS, DOCUMENTS[::-1] * 2))
    assert [len(part) for part in split] == [70, 10, 20]
    assert [texts(part * 2) for part in split] == [texts(part) for part in doubled]


def test_folds_test_each_text_once_and_never_train_on_it():
    splits = splits_of(Split(DOCUMENTS, [], []), Recipe(folds=7, split=(90, 10, 0)))
    assert texts(each for split in splits for each in split.test) == texts(DOCUMENTS)
    assert all(texts(each for part in split for each in part) == texts(DOCUMENTS) for split in splits)


def test_given_sets_are_kept_and_taken_out_of_training():
    (split,) = splits_of(Split(DOCUMENTS, DOCUMENTS[:5], DOCUMENTS[5:9]), Recipe(folds=10, split=(70, 10, 20)))
    assert (texts(split.train), split.dev, split.test) == (texts(DOCUMENTS[9:]), DOCUMENTS[:5], DOCUMENTS[5:9])


def test_too_few_texts_to_split_are_refused():
    with pytest.raises(InputError, match="too few"):
        splits_of(Split(DOCUMENTS[:3], [], []), Recipe(folds=5))
