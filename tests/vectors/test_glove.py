import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.vectors.cooccurrence import cooccurrences
from workbench.vectors.glove import CELL, fit_glove, update


def counted(sentences, window, min_count=1):
    words, table = cooccurrences(sentences, window, min_count)
    return words, {(words[i], words[j]): value for (i, j), value in table.todok().items()}


def two_topics(count=400):
    rng = np.random.default_rng(0)
    words = ["owl", "hawk", "crow", "wren", "oak", "elm", "ash", "yew"]
    # GloVe learns nothing from words that never meet, so the topics leak a little.
    shares = [[0.24] * 4 + [0.01] * 4, [0.01] * 4 + [0.24] * 4]
    return [rng.choice(words, 5, p=shares[k % 2]).tolist() for k in range(count)]


class Recorder:
    def __init__(self, after_epoch=lambda run: None):
        self.events, self.after_epoch = [], after_epoch

    def on_start(self, run):
        self.events.append(("start", run.status))

    def on_progress(self, run):
        self.events.append(("progress", len(run.curve)))

    def on_epoch(self, run):
        self.events.append(("epoch", len(run.history), run.progress))
        self.after_epoch(run)

    def on_end(self, run):
        self.events.append(("end", run.status))


def test_counts_of_a_worked_example():
    words, cells = counted([["c", "b", "a"]], window=2)
    half = {("a", "b"): 1, ("b", "c"): 1, ("a", "c"): 0.5}
    assert words == ["a", "b", "c"]
    assert cells == half | {(b, a): value for (a, b), value in half.items()}


@given(
    st.lists(st.lists(st.sampled_from("abcdefg"), max_size=8), max_size=6),
    st.integers(1, 9),
    st.integers(1, 3),
)
def test_counts_match_nested_loops(sentences, window, min_count):
    frequency = Counter(word for sentence in sentences for word in sentence)
    expected = Counter()
    for sentence in sentences:
        kept = [word for word in sentence if frequency[word] >= min_count]
        for i, a in enumerate(kept):
            for j, b in enumerate(kept):
                if 0 < abs(i - j) <= window:
                    expected[a, b] += 1 / abs(i - j)
    words, cells = counted(sentences, window, min_count)
    assert cells == pytest.approx(dict(expected))
    ranked = sorted(sorted(frequency), key=frequency.get, reverse=True)
    assert words == [word for word in ranked if frequency[word] >= min_count]


def test_one_update_worked_out_on_paper():
    # error = 1*3 + 2*(-1) + 0.5 + 0.5 - 1 = 1, and the weight is 0.5.
    weights = np.array([[[1, 2, 0.5]], [[3, -1, 0.5]]], np.float32)
    squares = np.ones_like(weights)
    cost = update(np.array([(0, 0, 1, 0.5)], CELL), weights, squares, np.float32(0.1))
    assert cost == pytest.approx(0.25)
    assert weights.ravel() == pytest.approx([0.85, 2.05, 0, 2.95, -1.1, 0])
    assert squares.ravel() == pytest.approx([1.0225, 1.0025, 1.25, 1.0025, 1.01, 1.25])


@pytest.mark.parametrize("scale", [0.5, 10], ids=["ordinary", "clipped"])
def test_many_updates_match_the_equations_in_float64(scale):
    rng = np.random.default_rng(1)
    rows = [(*rng.integers(3, size=2), rng.normal(), rng.random()) for _ in range(12)]
    cells = np.array(rows, CELL)
    weights = rng.normal(0, scale, (2, 3, 20)).astype(np.float32)
    expected, sums, total = weights.astype(float), np.ones(weights.shape), 0
    for i, j, log_count, weight in cells.tolist():
        w, v = expected[0, i].copy(), expected[1, j].copy()
        error = w[:-1] @ v[:-1] + w[-1] + v[-1] - log_count
        total += weight * error**2 / 2
        for place, other in ((0, i), v), ((1, j), w):
            step = np.append(0.05 * np.clip(weight * error * other[:-1], -100, 100), weight * error)
            expected[place] -= step / np.sqrt(sums[place])
            sums[place] += step**2
    cost = update(cells, weights, np.ones_like(weights), np.float32(0.05))
    assert cost == pytest.approx(total, rel=1e-4)
    np.testing.assert_allclose(weights, expected, atol=1e-3 * scale)


def test_a_non_finite_update_is_skipped():
    weights = np.ones((2, 1, 3), np.float32)
    cells = np.array([(0, 0, np.inf, 1)], CELL)
    assert not math.isfinite(update(cells, weights, np.ones_like(weights), np.float32(0.1)))
    assert (weights == 1).all()


def test_the_first_loss_is_that_of_the_weighted_log_counts():
    # One cell each way with a count of 4, and weights that start near zero.
    vectors = fit_glove([["a", "b"]] * 4, dim=2000, epochs=1, x_max=16, alpha=0.5)
    assert vectors.history["loss"][0] == pytest.approx(0.5 * 0.5 * math.log(4) ** 2, rel=0.01)


def test_words_of_one_topic_end_up_near_each_other():
    vectors = fit_glove(two_topics(), dim=8, epochs=100)
    assert set(vectors.nearest("owl", 3)["word"]) == {"hawk", "crow", "wren"}
    assert vectors.history["loss"].iloc[-1] < vectors.history["loss"].iloc[0] / 10


def test_the_seed_fixes_the_vectors_whatever_holds_the_words():
    lists = two_topics(40)
    trees = wb.Treebank(map(wb.Tree, lists))
    pairs = wb.Pairs(map(wb.Pair, trees[::2], trees[1::2]))
    first, *others = (fit_glove(data, 4).matrix for data in (lists, trees, pairs, iter(lists)))
    assert all(np.array_equal(first, other) for other in others)
    assert not np.array_equal(first, fit_glove(lists, 4, seed=1).matrix)


def test_case_is_kept_unless_asked():
    assert fit_glove([["A", "a"]] * 2).words == ["A", "a"]
    assert fit_glove([["A", "a"]] * 2, lowercase=True).words == ["a"]


def test_callbacks_see_the_run():
    recorder = Recorder()
    fit_glove(two_topics(), epochs=2, callbacks=[recorder])
    assert recorder.events[:3] == [("start", "running"), ("progress", 1), ("epoch", 1, 0.5)]
    assert recorder.events[-2:] == [("epoch", 2, 1.0), ("end", "finished")]


def interrupt(run):
    raise KeyboardInterrupt


@pytest.mark.parametrize("ending", [interrupt, lambda run: run.stop()])
def test_an_interrupted_run_returns_its_vectors(ending):
    recorder = Recorder(ending)
    vectors = fit_glove(two_topics(), epochs=9, callbacks=[recorder])
    assert (recorder.events[-1], len(vectors.history)) == (("end", "stopped"), 1)
    assert np.array_equal(vectors.matrix, fit_glove(two_topics(), epochs=1).matrix)


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (["a b", "a b"], {}, TypeError, "list of words"),
        ([[1, 2]], {}, TypeError, "must be text"),
        ([], {}, ValueError, "more text"),
        ([["a", "b"]], {}, ValueError, "lower min_count"),
        (two_topics(), {"window": 0}, ValueError, "window"),
        (two_topics(), {"lr": math.nan}, ValueError, "lr"),
        (two_topics(), {"lr": 1e30}, FloatingPointError, "lower lr"),
    ],
)
def test_bad_input_is_explained(data, options, error, message):
    with pytest.raises(error, match=message):
        fit_glove(data, **options)


def test_counts_on_real_text_are_those_of_the_c_tool(data_dir):
    trees = [tree for name in ("ewt", "gum", "sst") for tree in wb.dataset(name).train]
    words, table = cooccurrences(([w.lower() for w in tree.words] for tree in trees), 10, 2)
    assert (len(words), table.nnz) == (17_730, 2_201_016)
