"""Each analysis against a plain way to the same numbers."""

import copy
import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch
from scipy.stats import binomtest

import workbench as wb
from workbench.model import analysis
from workbench.model.analysis import Edit
from workbench.model.analysis.flips import decisive_node
from workbench.model.analysis.subtrees import Subtrees
from workbench.model.inspection import TreeValues

SOUP = wb.Tree(
    ["the", "soup", "was", "not", "very", "good"],
    [2, 6, 6, 6, 6, 0],
    relations=["det", "nsubj", "cop", "advmod", "advmod", "root"],
    label="negative",
)
ENCODER = wb.Embed("word", 6) >> wb.ChildSumTreeLSTM(6) >> wb.Root()


def sharpened(design, data):
    """An untrained model is nearly linear, which would make any integral exact."""
    model = wb.Model(design, data, kernels="torch")
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            parameter *= 12 if "Embed" in name else 1.5
    return model.eval()


@pytest.fixture(scope="module")
def trees():
    return wb.Treebank([SOUP, *wb.dataset("reviews", size=40).train])


@pytest.fixture(scope="module")
def model(trees):
    return sharpened(ENCODER >> wb.Classify(), trees)


def log_odds(logits, index):
    chance = logits.double().softmax(-1)[..., index]
    return (chance / (1 - chance)).log()


def test_losses_are_those_of_each_example_alone(model, trees):
    table = analysis.by_loss(model, trees)
    assert table["loss"].is_monotonic_decreasing
    alone = [model.evaluate([trees[index]])["loss"] for index in table.index]
    np.testing.assert_allclose(table["loss"], alone, rtol=1e-4)
    assert table["gold"].tolist() == [trees[index].label for index in table.index]
    assert table.sort_index()["predicted"].tolist() == model.predict(trees)["label"].tolist()
    assert table["correct"].mean() == pytest.approx(model.evaluate(trees)["accuracy"])


def test_an_unseen_label_is_the_worst_mistake_and_no_label_is_none(model):
    table = analysis.by_loss(model, [SOUP.replace(label=None), SOUP, SOUP.replace(label="odd")])
    assert table.index.tolist() == [2, 1, 0]
    assert table["correct"].isna().tolist() == [False, False, True]
    assert not table["correct"].iloc[0]


def test_a_tagger_is_scored_by_the_mean_over_its_nodes(trees):
    tagger = sharpened(
        wb.Embed("word", 6) >> wb.ChildSumTreeLSTM(6) >> wb.Classify("relation"), trees
    )
    alone = [tagger.evaluate([tree])["node_accuracy"] for tree in trees[:5]]
    np.testing.assert_allclose(analysis.predictions(tagger, trees[:5])["correct"], alone)
    with pytest.raises(ValueError, match="labels only nodes"):
        analysis.occlusion(tagger, SOUP)


@pytest.mark.parametrize("measure", ["depth", "length"])
def test_accuracy_by_size_counts_every_example_once(model, trees, measure):
    def depth(tree, node):
        return 1 if node < 0 else 1 + depth(tree, tree.parents[node])

    sizes = np.array(
        [len(t) if measure == "length" else max(depth(t, p) for p in t.parents) for t in trees]
    )
    right = (model.predict(trees)["label"] == trees.labels).to_numpy()
    table = analysis.accuracy_by(model, trees, measure, bins=3)
    assert 1 < len(table) <= 3
    assert table["examples"].sum() == len(trees)
    for _, row in table.iterrows():
        inside = right[(sizes >= row["from"]) & (sizes <= row["to"])]
        interval = binomtest(int(inside.sum()), len(inside)).proportion_ci(method="wilson")
        found = row[["examples", "accuracy", "low", "high"]].tolist()
        assert found == pytest.approx([len(inside), inside.mean(), *interval], abs=1e-4)


def test_the_decisive_node_is_the_lowest_that_clearly_shares_the_prediction():
    def decisive(*negative):
        chances = np.array([negative, 1 - np.array(negative)]).T
        return decisive_node(TreeValues(SOUP, np.zeros(6, bool), probabilities=chances))

    assert decisive(0.2, 0.3, 0.4, 0.1, 0.1, 0.9) == 5
    assert decisive(0.2, 0.3, 0.55, 0.1, 0.1, 0.9) == 5  # "was" agrees, but only just
    assert decisive(0.2, 0.95, 0.4, 0.8, 0.1, 0.9) == 1
    assert decisive(0.8, 0.95, 0.4, 0.8, 0.1, 0.9) == 0


def test_flips_are_the_nodes_that_agree_with_no_child(model, trees):
    for tree in trees[:8]:
        labels, table = model.inspect(tree).to_frame()["label"], analysis.flips(model, tree)
        parents = set(tree.parents) - {-1}
        expected = {p for p in parents if labels[p] not in labels[tree.parents == p].tolist()}
        assert set(table["node"]) == expected | {table["node"][0]}
        assert table["decisive"].tolist() == [True] + [False] * (len(table) - 1)
        assert table["predicted"][0] == model.predict([tree])["label"][0]


def test_occlusion_is_the_loss_of_score_with_those_embeddings_zeroed(model):
    table = analysis.occlusion(model, SOUP, "positive")
    index = model.classes.index("positive")

    def without(words):
        other = copy.deepcopy(model)
        codes = [model.vocabularies["Embed"].code(word) for word in words]
        with torch.no_grad():
            other.weights.at("Embed").weight[codes] = 0
            return float(log_odds(other([SOUP])[0], index))

    assert table.attrs == {"label": "positive", "score": pytest.approx(without([]), abs=1e-4)}
    for row in table.itertuples():
        expected = [without([]) - without(words) for words in ([row.word], row.phrase.split())]
        assert [row.own, row.subtree] == pytest.approx(expected, abs=1e-4)


def test_integrated_gradients_match_a_riemann_sum_over_the_embeddings(model):
    other = copy.deepcopy(model)
    table, start = other.weights.at("Embed").weight, model.weights.at("Embed").weight.detach()
    found = analysis.integrated_gradients(model, SOUP, tolerance=1e-4)
    assert found.attrs["label"] == model.predict([SOUP])["label"][0]
    for step in range(100):
        table.data = start * (step + 0.5) / 100
        log_odds(other([SOUP])[0], model.classes.index(found.attrs["label"])).backward()
    codes = [model.vocabularies["Embed"].code(word) for word in SOUP.words]
    np.testing.assert_allclose(found["own"], (table.grad * start).sum(1)[codes] / 100, atol=1e-3)
    assert found["subtree"][1] == pytest.approx(found["own"][:2].sum())


def nested(depth):
    return {"w": "ab"[depth % 2], "kids": [nested(below) for below in range(depth)]}


def kinds_of_model(trees):
    pairs = wb.Pairs(
        wb.Pair(a, b, 1.0 + k % 5) for k, (a, b) in enumerate(zip(trees, trees[::-1], strict=True))
    )
    inputs = wb.AllOf(wb.Embed("word", 4), wb.Embed("relation", 3)) >> wb.Concat()
    recursion = wb.Recursive(
        lambda down: (
            wb.AllOf(wb.Embed("w", 4), wb.Get("kids") >> wb.Map(down) >> wb.Sum())
            >> wb.Concat()
            >> wb.Linear(4)
            >> wb.Tanh()
        )
    )
    classify = wb.Root() >> wb.Classify()
    return {
        "relations": (inputs >> wb.ChildSumTreeGRU(5) >> classify, trees),
        "every node": (wb.Embed("word", 4) >> wb.ChildSumTreeLSTM(4) >> wb.Classify(), trees[1:]),
        "binary": (
            wb.Embed("word", 4) >> wb.NaryTreeLSTM(4) >> classify,
            wb.dependency_to_binary(trees),
        ),
        "sequence": (wb.Embed("word", 4) >> wb.BiLSTM(4) >> wb.Classify(), trees),
        "spelling": (wb.Characters(4, 3) >> wb.ChildSumTreeLSTM(4) >> classify, trees),
        "pairs": (wb.Map(ENCODER) >> wb.Similarity(hidden=4), pairs),
        "dicts": (recursion >> wb.Classify(), [nested(k) | {"label": k % 2} for k in (3, 2, 1)]),
    }


KINDS = ["relations", "every node", "binary", "sequence", "spelling", "pairs", "dicts"]


@pytest.mark.parametrize("kind", KINDS)
def test_integrated_gradients_are_complete(trees, kind):
    design, data = kinds_of_model(trees[:8])[kind]
    model = sharpened(design, data)
    blank = copy.deepcopy(model)
    for name, parameter in blank.named_parameters():
        parameter.data *= "Embed" not in name
    for example in data[:3]:
        table = analysis.integrated_gradients(model, example, tolerance=1e-4)
        said = [each.predict([example]).iloc[0] for each in (model, blank)]
        if kind == "pairs":
            score, baseline = (row["value"] for row in said)
        else:
            chances = np.array([row[f"p({table.attrs['label']})"] for row in said], dtype=float)
            score, baseline = np.log(chances / (1 - chances))
        assert abs(score - baseline) > 1e-3
        assert table["own"].sum() == pytest.approx(score - baseline, abs=5e-4)
        assert table.attrs["gap"] == pytest.approx(0, abs=5e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_finds_the_places_that_inspection_shows(trees, kind):
    design, data = kinds_of_model(trees[:8])[kind]
    model = sharpened(design, data)
    path = analysis.States(model, data).path
    views = [model.inspect(example).views for example in data]
    everything = np.concatenate([view.values[path] for each in views for view in each])
    query = views[1][0].values[path][0]
    cosines = everything @ query / np.linalg.norm(everything, axis=1) / np.linalg.norm(query)

    exciting, near = (
        analysis.most_exciting(model, data, 2, count=3),
        analysis.nearest(model, data[1], 0, data, count=3),
    )
    assert exciting["value"][0] == pytest.approx(np.nanmax(everything[:, 2]), abs=1e-5)
    assert near["similarity"][0] == pytest.approx(np.nanmax(cosines), abs=1e-5)
    lowest = analysis.most_exciting(model, data, 2, lowest=True)["value"][0]
    assert lowest == pytest.approx(np.nanmin(everything[:, 2]), abs=1e-5)
    assert near["phrase"].is_unique and near["similarity"].is_monotonic_decreasing
    for row in exciting.itertuples():
        view = views[row.example][row.tree]
        assert view.values[path][row.node, 2] == pytest.approx(row.value, abs=1e-5)
        assert Subtrees(view.tree).phrase(row.node) == row.phrase


def test_the_map_is_the_principal_components_of_the_states(model, trees):
    views = [model.inspect(tree).views[0] for tree in trees]
    for nodes in (False, True):
        table = analysis.state_map(model, trees, nodes, most=30)
        assert 30 <= len(table) < 60
        at = table["node"] if nodes else [trees[k].parents.argmin() for k in table["example"]]
        places = zip(table["example"], at, strict=True)
        states = np.array([views[k].values[views[k].state][node] for k, node in places])
        left, sizes, _ = np.linalg.svd(states - states.mean(0), full_matrices=False)
        np.testing.assert_allclose(abs(table[["x", "y"]]), abs(left * sizes)[:, :2], atol=1e-4)
        assert table.attrs["variance"] == pytest.approx((sizes**2 / sum(sizes**2))[:2], rel=1e-3)


def test_an_edit_changes_only_the_nodes_above_it(model):
    table = analysis.what_if(model, Edit(SOUP).set_word(0, "this").cut(3))
    whole, nodes = table.iloc[0], table.iloc[1:].set_index("was")
    edited = wb.Tree(["this", "soup", "was", "very", "good"], [2, 5, 5, 5, 0])
    before, after = (model.predict([tree]).iloc[0] for tree in (SOUP, edited))
    assert whole["change"] == pytest.approx(
        after[f"p({before.label})"] - before.confidence, abs=1e-5
    )
    assert nodes.index[nodes["state_change"] > 1e-5].tolist() == [0, 1, 5]
    assert nodes.loc[5, "change"] == pytest.approx(whole["change"], abs=1e-5)
    assert nodes.index[nodes["node"].isna()].tolist() == [3]


def test_arcs_move_and_the_original_stays():
    edit = Edit(SOUP).attach(3, 4).set_relation(3, "neg")
    assert (edit.edited.heads, edit.edited.relations[3]) == ([2, 6, 6, 5, 6, 0], "neg")
    rerooted = Edit(SOUP).attach(1, -1).edited
    assert (rerooted.heads, rerooted.relations[1]) == ([2, 0, 6, 6, 6, 2], "root")
    assert (edit.original.heads, edit.original.label, edit.edited.label) == (
        [2, 6, 6, 6, 6, 0],
        "negative",
        None,
    )


def test_any_cut_or_move_gives_a_tree_whose_nodes_know_their_origins(trees):
    random = np.random.default_rng(0)
    for tree in [*trees[:15], *wb.dependency_to_binary(trees[:15])]:
        below = Subtrees(tree)
        node = int(random.choice(np.flatnonzero(tree.parents >= 0)))
        cut = Edit(tree).cut(node)
        kept = [word for word in range(len(tree)) if word not in below.under(node)]
        assert cut.origins[0][: len(kept)] == kept
        after = Subtrees(cut.edited)
        for now, was in enumerate(cut.origins[0]):
            words = [word for word in below.words_under(was) if word in kept]
            assert [kept[word] for word in after.words_under(now)] == words
        if tree.has_phrases:
            assert {len(children) for children in after.children} <= {0, 2}
        root = below.parents.index(-1)
        moved = Edit(tree).attach(node, root)
        assert moved.edited.words == tree.words
        assert moved.origins[0][moved.edited.parents[moved.origins[0].index(node)]] == root


def test_a_span_follows_its_words():
    tree = SOUP.replace(meta={"span": (4, 6)})
    assert Edit(tree).cut(1).edited.meta["span"] == (2, 4)
    with pytest.raises(ValueError, match="remove the span"):
        Edit(SOUP.replace(meta={"span": 1})).cut(1)


def test_a_typed_sentence_is_matched_word_by_word():
    class Chain:
        def parse(self, text):
            return wb.Tree(text.split(), range(len(text.split())))

    edit = Edit(SOUP).retype("The stew was very good indeed", Chain())
    assert edit.origins == [[0, 1, 2, 4, 5, -1]]
    assert Edit(wb.dependency_to_binary(SOUP)).retype("a b c", Chain()).edited.node_count == 5
    assert Edit(wb.Tree(["a"])).retype("It isn't.").edited.words == ["It", "is", "n't", "."]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda edit: edit.attach(1, 0), "in its own subtree"),
        (lambda edit: edit.cut(5), "every word"),
        (lambda edit: edit.cut(6), "nodes are 0 to 5"),
        (lambda edit: edit.set_word(0, " "), "cannot be empty"),
        (lambda edit: edit.retype("Owls hoot"), "needs a parser"),
    ],
)
def test_an_impossible_edit_says_why(change, cause):
    with pytest.raises(ValueError, match=cause):
        change(Edit(SOUP))


def test_two_epochs_are_the_models_that_shorter_runs_end_with(trees):
    def trained(epochs, **options):
        model = wb.Model(ENCODER >> wb.Classify(), trees, kernels="torch")
        options |= {"lr_schedule": "1,1", "average": None, "progress": False}
        return wb.train(model, trees, epochs=epochs, **options).model

    kept = wb.KeepEpochs(most=4)
    last = trained(9, callbacks=[kept])
    first, middle, _, final = kept
    assert (first, final) == (0, 9)
    torch.testing.assert_close(kept[middle].state_dict(), trained(middle).state_dict())
    table = analysis.two_models(kept[0], last, SOUP).iloc[1:]
    column = f"p({kept[0].predict([SOUP])['label'][0]})"
    before, after = (each.inspect(SOUP).to_frame()[column] for each in (kept[0], last))
    np.testing.assert_allclose(table["change"], after - before, atol=1e-6)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+x", "@SUM(A1)", " =2", "-3", "#N/A", "שלום", "a\x00b"]
    table = pd.DataFrame({"=head": texts, "loss": [-0.5, np.nan, np.inf, 1, 2, 3, 4, 5]})
    analysis.save_table(table, tmp_path / "t.xlsx")
    first, second = openpyxl.load_workbook(tmp_path / "t.xlsx").active.columns
    assert [cell.value for cell in first] == ["=head", *texts[:-1], "a␀b"]
    assert {cell.data_type for cell in first} == {"s"}
    assert [cell.value for cell in second[1:4]] == [-0.5, None, "inf"]
    analysis.save_table(table[:7], tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=head", "'=1+1", "'+x", "'@SUM(A1)", "' =2", "-3", "#N/A", "שלום")
    assert second[1] == "-0.5"


def broken_at(word, design, data):
    model = wb.Model(design, data, kernels="torch")
    known = model.vocabularies["Embed"].values
    table = next(weight for name, weight in model.named_parameters() if "Embed" in name)
    with torch.no_grad():
        table[len(table) - len(known) + known.index(word)] = torch.nan
    return model


def test_outputs_that_are_not_finite_are_no_prediction(trees):
    data = trees.with_labels([int(index % 3 > 0) for index in range(len(trees))])
    model = broken_at("not", ENCODER >> wb.Classify(), data)
    broken = np.array(["not" in tree.words for tree in data])
    assert 0 in np.array(data.labels)[broken] and not broken.all()  # argmax would get these right
    labels = model.predict(data)["label"]
    assert labels.isna().tolist() == broken.tolist() and set(labels[~broken]) <= {0, 1}
    right = [mine == gold for mine, gold in zip(labels, data.labels, strict=True)]
    scores, table = model.evaluate(data), analysis.predictions(model, data)
    assert scores["accuracy"] == np.mean(right) and table["correct"].tolist() == right
    for counts in (scores["confusion"], analysis.mistakes.confusion(table)):
        assert (counts["not finite"].sum(), counts.to_numpy().sum()) == (broken.sum(), len(data))
    assert table["finite"].tolist() == (~broken).tolist() == np.isfinite(table["loss"]).tolist()
    assert analysis.accuracy_by(model, data, "length")["examples"].sum() == len(data)

    inspection = model.inspect(SOUP)
    assert (inspection.prediction, inspection.finite) == (None, False)
    assert inspection.views[0].not_finite == {3, 5}  # "not", and the root above it
    assert inspection.to_frame()["label"].isna().tolist() == [node in (3, 5) for node in range(6)]
    whole = analysis.what_if(model, Edit(SOUP).cut(3)).iloc[0]
    assert whole["before"] == "not finite" and whole["after"] in (0, 1)
    with pytest.raises(ValueError, match="not finite"):
        analysis.occlusion(model, SOUP)


def test_a_number_that_is_not_finite_is_the_worst_error(trees):
    data = trees.with_labels([float(len(tree)) for tree in trees])
    model = broken_at("soup", ENCODER >> wb.Regress(), data)
    worst = analysis.by_loss(model, data).iloc[0]
    assert "soup" in worst["text"] and worst["error"] == np.inf and not worst["finite"]
    assert model.inspect(data[0]).prediction is None


def test_a_pair_model_says_that_one_tree_is_not_enough(trees):
    pairs = wb.Pairs(wb.Pair(tree, SOUP, tree.label) for tree in trees)
    model = wb.Model(wb.Map(ENCODER) >> wb.Entailment("label"), pairs)
    with pytest.raises(ValueError, match=r"two trees at a time.*wb\.Pair"):
        model.inspect(SOUP)
