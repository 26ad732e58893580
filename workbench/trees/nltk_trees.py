"""Exchange trees with nltk, without recursion."""

from typing import Any

from . import limits
from .checks import too_large_a_tree
from .phrases import PhraseBuilder, bracket_names, walk
from .tree import Tree

_GRAPH_KEYS = {"lemma": "lemma", "tag": "ctag", "xpos": "tag", "feats": "feats", "relation": "rel"}


def to_nltk(tree: Tree, kind: str | None) -> Any:
    if kind not in (None, "tree", "graph"):
        raise ValueError(f'kind must be "tree" or "graph", not {kind!r}')
    if tree.parents is None:
        raise ValueError("the sentence has no heads yet. Parse it first.")
    # A bracketed tree of one word has no phrase, but it has a category column.
    bracketed = tree.has_phrases or (len(tree) == 1 and "category" in tree._columns.given)
    if kind == "graph" or (kind is None and not bracketed):
        return _graph(tree)
    return _phrase_tree(tree) if bracketed else _word_tree(tree)


def _phrase_tree(tree: Tree) -> Any:
    import nltk

    names, words = bracket_names(tree), tree.words
    open_phrases: list[Any] = [[]]
    for step, node in walk(tree):
        name = "" if names[node] is None else str(names[node])
        if step == "word":
            is_bare = not name and tree.has_phrases
            open_phrases[-1].append(words[node] if is_bare else nltk.Tree(name, [words[node]]))
        elif step == "open":
            open_phrases.append(nltk.Tree(name, []))
        else:
            phrase = open_phrases.pop()
            open_phrases[-1].append(phrase)
    return open_phrases[0][0]


def _word_tree(tree: Tree) -> Any:
    """Like `DependencyGraph.tree()`, but several roots all stay, under one called ROOT."""
    import nltk

    nodes = [nltk.Tree(word, []) for word in ["ROOT", *tree.words]]
    heads = tree.heads or []
    governors = set(heads)
    for number, head in enumerate(heads, 1):
        is_leaf = head and number not in governors
        nodes[head].append(nodes[number].label() if is_leaf else nodes[number])
    return nodes[0][0] if len(nodes[0]) == 1 else nodes[0]


def _graph(tree: Tree) -> Any:
    from nltk.parse import DependencyGraph

    heads = tree.heads
    if heads is None:
        raise ValueError('a tree of phrases has no dependency graph. Use kind="tree".')
    graph = DependencyGraph()
    columns = {key: tree.column(name) for name, key in _GRAPH_KEYS.items()}
    for index, (word, head) in enumerate(zip(tree.words, heads, strict=True)):
        node = {key: values[index] or "_" for key, values in columns.items()}
        graph.nodes[index + 1].update(node, address=index + 1, word=word, head=head)
        graph.nodes[head]["deps"][node["rel"]].append(index + 1)
    graph.root = graph.nodes[heads.index(0) + 1]
    graph.top_relation_label = graph.root["rel"]
    return graph


def from_nltk(source: Any) -> Tree:
    import nltk

    if isinstance(source, nltk.Tree):
        return _from_phrases(source)
    if not isinstance(source, nltk.DependencyGraph):
        raise TypeError(f"expected an nltk Tree or DependencyGraph, not {type(source).__name__}")
    nodes = [node for address, node in sorted(source.nodes.items()) if address and node["word"]]
    numbers = {0: 0} | {node["address"]: number for number, node in enumerate(nodes, 1)}
    # `add_arc` records an arc only at its head.
    heads = {
        child: address
        for address, node in source.nodes.items()
        for children in node["deps"].values()
        for child in children
    }
    heads |= {node["address"]: node["head"] for node in nodes if node.get("head") is not None}
    columns = {
        name: [None if node.get(key) in ("_", "") else node.get(key) for node in nodes]
        for name, key in _GRAPH_KEYS.items()
    }
    found = [numbers.get(heads.get(node["address"], 0), -1) for node in nodes]
    return Tree([node["word"] for node in nodes], found, columns=columns)


def _from_phrases(source: Any) -> Tree:
    import nltk

    builder, pending = PhraseBuilder(), [(source, False)]
    entered: set[int] = set()
    nodes = 0
    while pending:
        node, leaving = pending.pop()
        nodes += not leaving
        if nodes > limits.MAX_NODES:  # a small nltk tree may hold one subtree many times
            raise too_large_a_tree()
        if leaving:
            entered.remove(id(node))
            builder.close()
        elif isinstance(node, tuple):  # a chunker's (word, tag)
            builder.word(str(node[0]), str(node[1]))
        elif not isinstance(node, nltk.Tree):
            builder.word(str(node))
        elif id(node) in entered:
            raise ValueError("the nltk tree contains itself")
        elif len(node) == 1 and not isinstance(node[0], nltk.Tree | tuple):
            builder.word(str(node[0]), str(node.label()) or None)
        else:
            entered.add(id(node))
            builder.open(str(node.label()))
            pending += [(node, True), *((child, False) for child in reversed(node))]
    if not builder.words:
        raise ValueError("the nltk tree has no words")
    return builder.tree({})
