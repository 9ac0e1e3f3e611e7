"""Our figures against those of seqeval, nervaluate and scikit-learn, and against cases worked out on paper."""

import random
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nervaluate import Evaluator
from seqeval.metrics import classification_report
from sklearn.metrics import cohen_kappa_score, jaccard_score

from extractor.labelled.agreement import kappa, pair_documents
from extractor.labelled.conll import parse_conll
from extractor.labelled.document import Document
from extractor.labelled.metrics import at_least, is_discontinuous, measure
from extractor.labelled.scoring import score_entities
from extractor.tagging.entities import Entity
from extractor.training.experiments.plots import plot_f1_by_type, plot_losses
from tests.labelled.documents import SEEDED, worded

TAGS = ["O", "O", "O", "B-A", "I-A", "I-A", "B-B", "I-B", "B-C"]


def entity(*edges, label="A"):
    return Entity(label, tuple(zip(edges[::2], edges[1::2], strict=True)))


@pytest.fixture(scope="module")
def rows():
    """Two sides' tags; the second has slips, and a label of its own."""
    chance = random.Random(0)
    gold = [chance.choices(TAGS, k=chance.randint(1, 20)) for _ in range(150)]
    return gold, [[chance.choice([*TAGS, "B-D"]) if chance.random() < 0.2 else tag for tag in row] for row in gold]


def entities_of(rows):
    content = "\n".join("".join(f"字 {tag}\n" for tag in row) for row in rows)
    return [document.entities for document in parse_conll(content, "tags")]


def test_exact_scores_are_seqevals(rows):
    theirs = classification_report(*rows, output_dict=True, zero_division=0)
    ours = measure(*map(entities_of, rows))
    assert list(ours.by_type) == ["A", "B", "C", "D"] and 0.5 < ours.micro.f1 < 0.9
    for name, figures in {"micro avg": ours.micro, "macro avg": ours.macro, **ours.by_type}.items():
        assert figures == pytest.approx([theirs[name][key] for key in ("precision", "recall", "f1-score", "support")])


def test_inexact_scores_are_nervaluates_where_no_entity_overlaps_two():
    chance = random.Random(0)

    def side():
        starts = [10 * slot + chance.randint(0, 4) for slot in range(8) if chance.random() < 0.8]
        return [entity(start, start + chance.randint(1, 5), label=chance.choice("AAB")) for start in starts]

    gold, found = ([side() for _ in range(60)] for _ in range(2))
    dicts = (
        [
            [{"label": each.label, "start": each.spans[0][0], "end": each.spans[0][1] - 1} for each in row]
            for row in rows
        ]
        for rows in (gold, found)
    )
    theirs = Evaluator(*dicts, tags=["A", "B"], loader="dict").evaluate()
    for match, name in (("exact", "strict"), ("inexact", "ent_type")):
        ours = measure(gold, found, match)
        for figures, result in [
            (ours.micro, theirs["overall"]),
            *((ours.by_type[x], theirs["entities"][x]) for x in "AB"),
        ]:
            assert figures[:3] == pytest.approx((result[name].precision, result[name].recall, result[name].f1))
        assert 0 < ours.micro.f1 < 1


_entities = st.lists(
    st.one_of(*(st.sets(st.integers(0, 12), min_size=n, max_size=n) for n in (2, 4))).map(lambda s: entity(*sorted(s))),
    min_size=1,
    max_size=3,
    unique=True,
)


@settings(SEEDED, max_examples=30)
@given(_entities, _entities)
def test_lenient_credit_is_the_best_pairing_by_scikit_learns_jaccard(gold, found):
    def characters(each):
        return [any(start <= at < end for start, end in each.spans) for at in range(12)]

    table = {(a, b): jaccard_score(characters(a), characters(b)) for a in gold for b in found}
    orders = permutations([*found, None, None])
    best = max(sum(table.get(pair, 0) for pair in zip(gold, order, strict=False)) for order in orders)
    assert measure([gold], [found], "lenient").micro[:2] == pytest.approx((best / len(found), best / len(gold)))


def test_one_entity_found_for_two():
    gold, found = [[entity(0, 4), entity(5, 10)]], [[entity(0, 10), entity(0, 10), entity(0, 4, label="B")]]
    assert measure(gold, found, "exact").micro == (0, 0, 0, 2)
    assert measure(gold, found, "inexact").micro[:2] == (0.5, 1)
    assert measure(gold, found, "lenient").micro[:2] == (0.25, 0.25)


def test_a_gap_is_no_part_of_an_entity():
    assert measure([[entity(0, 2, 8, 10)]], [[entity(2, 8)]], "inexact").micro.f1 == 0


def test_a_subset_is_scored_on_its_own_members():
    gold = [[entity(0, 2, 8, 10), entity(20, 22, 28, 30), entity(40, 50)]]
    found = [[entity(0, 2, 8, 10), entity(20, 22), entity(40, 45), entity(60, 70)]]
    assert measure(gold, found, "exact", is_discontinuous).micro == (1, 0.5, pytest.approx(2 / 3), 2)
    assert measure(gold, found, "inexact", at_least(10)).micro == (0, 1, 0, 1)


def test_a_label_named_all_does_not_hide_the_total():
    scores = score_entities([[entity(0, 1, label="all"), entity(2, 3)]], [[entity(2, 3)]])
    assert (scores["all"].recall, scores["all (label)"].recall, scores["macro"].f1) == (0.5, 0, 0.5)


def test_kappa_is_scikit_learns(rows):
    sides = [entities_of(each) for each in rows]
    texts = ["字" * len(row) for row in rows[0]]

    def tags(side, label):
        for text, entities in zip(texts, side, strict=True):
            row = ["O"] * len(text)
            for name, ((start, end),), _ in entities:
                if label in (None, name):
                    row[start:end] = [f"B-{name}"] + [f"I-{name}"] * (end - start - 1)
            yield from row

    for label in (None, "A", "C"):
        assert kappa(texts, *sides, label) == pytest.approx(cohen_kappa_score(*([*tags(x, label)] for x in sides)))


def test_kappa_sees_a_nested_entity_and_no_white_space():
    outer = entity(0, 5)
    expected = cohen_kappa_score(["B", "I", "I+B", "I+I", "O"], ["B", "I", "I", "I", "O"])
    assert kappa(["ab cd   e"], [[outer, entity(3, 5, label="B")]], [[outer]]) == pytest.approx(expected)
    assert kappa(["ab"], [[]], [[]]) is None


def test_documents_pair_by_text_and_then_by_id():
    first = [Document("a", "No mass", []), Document("b", "No mass", []), Document("c", "Cyst", [])]
    second = [Document("b", "No\r\nmass", [entity(4, 8)]), Document("z", "No mass", [])]
    paired = pair_documents(first, second)
    assert [worded(Document("", "No mass", each)) for each in paired.second] == [[], [("A", "mass")]]
    assert (paired.only_first, paired.only_second) == (first[2:], [])


def test_the_plots_show_the_means_of_the_runs(tmp_path):
    figure = plot_losses({"With": [[4, 2, 1], [2, 1]], "Without": [[5, 3]]}, tmp_path / "loss.png")
    lines, names = figure.axes[0].get_legend_handles_labels()
    assert names == ["With (mean of 2 runs)", "Without"]
    assert [list(line.get_ydata()) for line in lines] == [[3, 1.5], [5, 3]]
    gold = [[entity(0, 1), entity(2, 3, label="B"), entity(4, 5, label="B")]]
    axes = plot_f1_by_type({"BTN": [measure(gold, gold), measure(gold, [gold[0][1:]])]}, tmp_path / "f1.svg").axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["B (2)", "A (1)"]
    assert [bar.get_width() for bar in axes.patches] == [100, 50]
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG") and "<svg" in (tmp_path / "f1.svg").read_text()
