from collections import Counter

import pytest
import torch

import workbench as wb
from workbench.trees.reviews import SENTIMENTS
from workbench.trees.reviews_grammar import Grammar
from workbench.trees.shape import is_projective

VALUES = {name: value for value, name in SENTIMENTS.items()}


@pytest.fixture(scope="module")
def reviews():
    return wb.dataset("reviews")


def test_it_says_that_it_is_synthetic(reviews):
    assert reviews.synthetic
    assert "synthetic" in repr(reviews).lower()
    assert "synthetic" in reviews.test[0].id


def test_no_sentence_occurs_twice(reviews):
    trees = reviews.train + reviews.dev + reviews.test
    assert len({" ".join(tree.words).lower() for tree in trees}) == len(trees) == 12_000


def test_the_seed_fixes_the_corpus_and_the_size_leaves_held_out_sets_alone(reviews):
    small = wb.dataset("reviews", size=50)
    assert (len(small.train), list(small.test)) == (50, list(reviews.test))
    assert list(small.train) == list(reviews.train[:50])
    assert list(wb.dataset("reviews", size=50, seed=1).train) != list(small.train)


def test_trees_are_complete(reviews):
    for tree in reviews.dev:
        assert tree.heads.count(0) == 1
        assert is_projective(tree.heads)
        assert None not in tree.tags + tree.lemmas + tree.relations + tree.node_labels
        assert tree.label == tree.node_labels[tree.heads.index(0)]
        assert tree.relations[tree.heads.index(0)] == "root"
    assert min(Counter(reviews.dev.labels)[name] for name in VALUES) > 50


def test_labels_follow_contrast_negation_and_intensifiers(reviews):
    met = Counter()
    for tree in reviews.train[:3000]:
        values = [VALUES[label] for label in tree.node_labels]
        for lemma, head in zip(tree.lemmas, tree.heads, strict=True):
            above = tree.heads[head - 1]
            dependents = [tree.relations[k] for k, h in enumerate(tree.heads) if h == head]
            if lemma in ("but", "yet"):
                assert values[above - 1] == values[head - 1]
            elif lemma in ("although", "despite"):
                assert values[above - 1] * values[head - 1] < 0
            elif lemma == "not" and "conj" not in dependents:
                assert abs(values[head - 1]) == 1
                if tree.lemmas[head - 1] == "good":
                    assert values[head - 1] == -1
            elif lemma == "very" and dependents == ["advmod"]:
                assert abs(values[head - 1]) == 2
            else:
                continue
            met[lemma] += 1
    assert len(met) == 6


def test_a_subtree_has_the_same_sentiment_wherever_it_occurs(reviews):
    def unordered(tree, node):
        below = [unordered(tree, k) for k, head in enumerate(tree.heads) if head == node + 1]
        return tree.words[node].lower(), tuple(sorted(below))

    seen = {}
    for tree in reviews.train[:3000]:
        for node, label in enumerate(tree.node_labels):
            assert seen.setdefault(unordered(tree, node), label) == label


def test_a_bag_of_words_falls_far_short(reviews):
    words = sorted({word for tree in reviews.train + reviews.dev for word in tree.words})

    def encode(trees):
        counts = [Counter(tree.words) for tree in trees]
        bags = torch.tensor([[count.get(word, 0) for word in words] for count in counts])
        return bags.float(), torch.tensor([VALUES[label] + 2 for label in trees.labels])

    (bags, labels), (dev_bags, dev_labels) = encode(reviews.train), encode(reviews.dev)
    weights = torch.zeros(len(words), 5, requires_grad=True)
    optimizer = torch.optim.Adam([weights], 0.2)
    for _ in range(100):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(bags @ weights, labels).backward()
        optimizer.step()
    assert 0.5 < ((dev_bags @ weights).argmax(1) == dev_labels).float().mean() < 0.7


@pytest.mark.parametrize("line", ["Review -> a/DET", "Review 1 -> a/DET b/DET"])
def test_a_mistake_in_the_grammar_names_its_line(line):
    with pytest.raises(ValueError, match="line 2"):
        Grammar(f"# comment\n{line}")
