"""Change an example's words and arcs, and remember which node was which."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

from workbench.model.analysis.subtrees import Subtrees
from workbench.trees import Pair, Tree
from workbench.trees.transforms import dependency_to_binary
from workbench.trees.words import tokenise


class Edit:
    """A tree or pair and a changed version of it. Each method returns a further edit.

    Nodes count from 0 in the tree as edited so far; `tree=1` is the second of a pair. `origins`
    has, for each node of each edited tree, the node that it was, or -1. The edited example has no
    labels, since they may no longer be true.

    >>> Edit(Tree(["not", "good"], [2, 0])).cut(0).set_word(0, "bad").edited.words
    ['bad']
    """

    def __init__(self, original: Tree | Pair) -> None:
        if not isinstance(original, Tree | Pair):
            raise ValueError(
                f"Only a tree or a pair can be edited, not a {type(original).__name__}."
            )
        self.original = original
        self.trees = [original] if isinstance(original, Tree) else list(original)
        self.origins = [list(range(tree.node_count)) for tree in self.trees]
        self.steps: list[str] = []

    @property
    def edited(self) -> Tree | Pair:
        trees = [tree.replace(label=None, node_labels=None) for tree in self.trees]
        if isinstance(self.original, Tree):
            return trees[0]
        return self.original.replace(a=trees[0], b=trees[1], label=None)

    def __repr__(self) -> str:
        return f"Edit({'; '.join(self.steps)})"

    def _then(self, tree: int, new: Tree, step: str, was: list[int] | None = None) -> Edit:
        made = copy.copy(self)
        made.trees, made.origins = list(self.trees), list(self.origins)
        made.steps = [*self.steps, step]
        meta = dict(new.meta)
        if new.words != self.trees[tree].words:
            meta.pop("text", None)
        if was is not None:
            made.origins[tree] = [-1 if node < 0 else self.origins[tree][node] for node in was]
            if "span" in meta:
                meta["span"] = _moved_span(meta["span"], was)
        made.trees[tree] = new.replace(meta=meta)
        return made

    def _at(self, tree: int, node: int) -> tuple[Tree, Subtrees]:
        below = Subtrees(self.trees[tree])
        below.check(node)
        return self.trees[tree], below

    def set_word(self, node: int, word: str, tree: int = 0) -> Edit:
        """Put another word at a node. It is its own lemma, and keeps the old word's tag."""
        old, below = self._at(tree, node)
        if node >= len(old):
            raise ValueError(f"Node {node} is a phrase, so it has no word to change.")
        if not (word := word.strip()):
            raise ValueError("A word cannot be empty. To remove one, cut it.")
        changes = {"words": _put(old.words, node, word)}
        if old.lemmas[node] is not None:
            changes["lemmas"] = _put(old.lemmas, node, word.lower())
        return self._then(tree, old.replace(**changes), f"“{below.names[node]}” → “{word}”")

    def set_relation(self, node: int, relation: str, tree: int = 0) -> Edit:
        old, below = self._at(tree, node)
        new = old.replace(relations=_put(old.column("relation"), node, relation.strip() or None))
        return self._then(tree, new, f"“{below.names[node]}” as {relation}")

    def attach(self, node: int, parent: int, tree: int = 0) -> Edit:
        """Hang a node from another. With parent -1 it becomes the root, above the old one."""
        old, below = self._at(tree, node)
        name, parents = below.names[node], list(below.parents)
        if old.parents is None:
            raise ValueError("This sentence has no arcs to move. Parse it first.")
        if parent == -1 and not old.has_phrases:
            roots = [root for root, above in enumerate(parents) if above < 0 and root != node]
            parents = _put([node if above < 0 else above for above in parents], node, -1)
            relations = old.relations
            if roots and below.parents[node] >= 0:
                relations[node], relations[roots[0]] = relations[roots[0]], relations[node]
            new = old.replace(heads=[above + 1 for above in parents], relations=relations)
            return self._then(tree, new, f"“{name}” as the root")
        below.check(parent)
        if old.has_phrases and parent < len(old):
            raise ValueError("In a tree of phrases, a node can hang only from a phrase.")
        if parent in below.under(node):
            raise ValueError(
                f"“{name}” cannot hang from “{below.names[parent]}”, which is in its own subtree. "
                "Move the lower one out first."
            )
        new, was = _rebuilt(old, _put(parents, node, parent), range(len(old)))
        return self._then(tree, new, f"“{name}” under “{below.names[parent]}”", was)

    def cut(self, node: int, tree: int = 0) -> Edit:
        """Remove a node and all below it, and any phrase that this leaves with a single child."""
        old, below = self._at(tree, node)
        gone = set(below.under(node))
        if not (words := [word for word in range(len(old)) if word not in gone]):
            raise ValueError("That would cut every word. Choose a node below the root.")
        new, was = _rebuilt(old, below.parents, words)
        return self._then(tree, new, f"without “{below.phrase(node)}”", was)

    def retype(self, text: str, parser: Any = None, tree: int = 0) -> Edit:
        """Put a typed sentence in a tree's place, by `parser.parse(text)` unless it needs no heads.

        In place of a tree of phrases, the parse is made binary.
        """
        old = self.trees[tree]
        if not text.strip():
            raise ValueError("Type a sentence first.")
        if parser is None and old.parents is not None:
            raise ValueError("A typed sentence needs a parser, such as wb.Parser.english().")
        new = Tree(tokenise(text)) if parser is None else parser.parse(text)
        if old.has_phrases and not new.has_phrases:
            new = dependency_to_binary(new)
        return self.replace(new, tree)

    def replace(self, new: Tree, tree: int = 0) -> Edit:
        """Put any tree in a tree's place. Words are matched in order, phrases by their words."""
        old = self.trees[tree]
        changed = new.replace(meta={**old.meta, "text": new.text})
        return self._then(tree, changed, f"“{new.text}”", _aligned(old, new))


def _put(values: list[Any], index: int, value: Any) -> list[Any]:
    return [*values[:index], value, *values[index + 1 :]]


def _moved_span(span: Any, was: list[int]) -> Any:
    """`Span` reads node numbers from the example, and they shift when nodes come and go."""
    if not isinstance(span, int | tuple | list):
        return span
    chosen = range(span, span + 1) if isinstance(span, int) else range(*span)
    if not (now := [node for node, earlier in enumerate(was) if earlier in chosen]):
        raise ValueError("That would remove the span that the model is asked about.")
    return now[0] if isinstance(span, int) else (now[0], now[-1] + 1)


def _rebuilt(old: Tree, parents: list[int], words: Any) -> tuple[Tree, list[int]]:
    """The tree with only these words and these arcs, and the old number of each of its nodes."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        children.setdefault(parent, []).append(node)
    downwards = list(children[-1])
    for node in downwards:
        downwards += children.get(node, [])
    earlier = Subtrees(old).children
    kept, above = list(words), list(parents)
    stand_in = {word: word for word in kept}
    for node in (node for node in reversed(downwards) if node >= len(old)):
        left = [stand_in[child] for child in children.get(node, []) if child in stand_in]
        if len(left) == 1 < len(earlier[node]):
            stand_in[node] = left[0]
            above[left[0]] = parents[node]
        elif left:
            stand_in[node] = node
            kept.append(node)
    number = {node: place for place, node in enumerate(kept)} | {-1: -1}
    given: Mapping[str, list[Any]] = {name: old.column(name) for name in old.column_names}
    columns = {name: [values[node] for node in kept] for name, values in given.items()}
    texts, about = columns.pop("word")[: len(words)], {"label": old.label, "meta": old.meta}
    if old.parents is None:
        return Tree(texts, columns=columns, **about), kept
    joined = [number[above[node]] for node in kept]
    return Tree.from_nodes(texts, joined, columns=columns, **about), kept


def _aligned(old: Tree, new: Tree) -> list[int]:
    was = [-1] * new.node_count
    earlier, later = ([word.lower() for word in tree.words] for tree in (old, new))
    for _, start, stop, first, last in SequenceMatcher(None, earlier, later, False).get_opcodes():
        if stop - start == last - first:  # the same words, or others one for one
            was[first:last] = range(start, stop)
    before, after = Subtrees(old), Subtrees(new)
    phrases = {tuple(before.words_under(node)): node for node in range(len(old), old.node_count)}
    for node in reversed(range(len(new), new.node_count)):
        was[node] = phrases.pop(tuple(was[word] for word in after.words_under(node)), -1)
    if new.has_phrases and old.has_phrases and before.parents.index(-1) not in was:
        was[after.parents.index(-1)] = before.parents.index(-1)
    return was
