"""Random trees and labels for the property tests."""

from hypothesis import strategies as st

import workbench as wb

# Anything but the tab, line ends and NUL, which no file of rows can hold.
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\t\n\r\0")
WORDS = st.sampled_from(["_", "#", "(", "a b", "1", '"', "null"]) | st.text(
    CHARACTERS, min_size=1, max_size=4
)
TAGS = st.sampled_from(["NOUN", "VERB", ".", None])
AWKWARD = st.sampled_from(["3", "007", "1.50", "_", "", " a", "a|b", "a=b", "true", '"q"', "x\ny"])
LABEL_KINDS = st.sampled_from(
    [
        st.integers(-3, 3),
        st.floats(allow_nan=False, allow_infinity=False),
        st.booleans(),
        AWKWARD | WORDS,
        st.integers(0, 1) | AWKWARD | st.tuples(st.integers(0, 1), TAGS),
    ]
)


def exactly(size, items):
    return st.lists(items, min_size=size, max_size=size)


@st.composite
def heads(draw, size):
    """Any forest, crossing arcs and several roots included."""
    order = draw(st.permutations(range(1, size + 1)))
    chosen = {word: draw(st.sampled_from([0, *order[:i]])) for i, word in enumerate(order)}
    return [chosen[word] for word in range(1, size + 1)]


@st.composite
def phrase_parents(draw, size):
    """Join neighbours until one node is left."""
    parents, row = [-1] * size, list(range(size))
    while len(row) > 1:
        start = draw(st.integers(0, len(row) - 2))
        stop = draw(st.integers(start + 2, len(row)))
        for child in row[start:stop]:
            parents[child] = len(parents)
        row[start:stop] = [len(parents)]
        parents.append(-1)
    return parents


@st.composite
def trees(draw, labels, words=WORDS):
    size = draw(st.integers(1, 5))
    sentence, tags = draw(exactly(size, words)), draw(exactly(size, TAGS))
    kind = draw(st.sampled_from(["heads", "phrases", "unparsed"]))
    if kind == "phrases":
        parents = draw(phrase_parents(size))
        categories = draw(exactly(len(parents), TAGS))
        tree = wb.Tree.from_nodes(sentence, parents, tags=tags, categories=categories)
    else:
        tree = wb.Tree(sentence, draw(heads(size)) if kind == "heads" else None, tags=tags)
    node_labels = draw(st.none() | exactly(tree.node_count, st.none() | labels))
    return tree.replace(node_labels=node_labels, label=draw(st.none() | labels))


def treebanks(words=WORDS):
    return LABEL_KINDS.flatmap(
        lambda labels: st.lists(trees(labels, words), min_size=1, max_size=3).map(wb.Treebank)
    )


def covered(tree):
    """The set of words under each node."""
    sets = [set() for _ in range(tree.node_count)]
    for word in range(len(tree)):
        node = word
        while node >= 0:
            sets[node].add(word)
            node = tree.parents[node]
    return [frozenset(words) for words in sets]
