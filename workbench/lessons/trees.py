"""Lesson 1: trees, and why a bag of words fails."""

from collections import Counter
from numbers import Integral
from typing import Any

from workbench.model import Model
from workbench.transitions.parser import Parser
from workbench.trees import Tree

from .checking import Wrong, call, exercise, expect_list, shown

# Each word with its head, and a question that leads there.
_SENTENCE = [
    ("My", 2, "Whose what?"),
    ("sister", 3, "A subject hangs from what it does."),
    ("liked", 0, "Which word is the whole sentence about?"),
    ("the", 7, "A determiner hangs from its noun, however far away that is."),
    ("very", 6, "What is it that 'very' makes stronger?"),
    ("clever", 7, "An adjective hangs from the thing that it describes."),
    ("plot", 3, "An object hangs from what is done to it."),
]

# Each tree, a word in it, and the words under that word.
_DOUBT = Tree(["I", "doubt", "the", "very", "dull", "plot", "works"], [2, 0, 6, 5, 6, 7, 2])
_OWL = Tree(["the", "owl", "saw", "the", "mouse"], [2, 3, 0, 5, 3])
_SUBTREES = [
    (_DOUBT, 5, _DOUBT.words[3:5]),
    (_DOUBT, 4, _DOUBT.words[3:4]),
    (_DOUBT, 6, _DOUBT.words[2:6]),
    (_DOUBT, 2, _DOUBT.words),
    (_OWL, 3, _OWL.words),
]


def tree_with(words: list[str], heads: Any) -> Tree:
    """The tree that a student's list of heads describes."""
    heads = expect_list(heads, Integral, "a list of whole numbers")
    if len(heads) != len(words):
        raise Wrong(f"There are {len(words)} words, but you gave {len(heads)} heads.")
    if heads.count(0) != 1:
        raise Wrong(
            f"Exactly one word is the root, with head 0, but you have {heads.count(0)}. "
            "Words count from 1."
        )
    try:
        return Tree(words, heads)
    except ValueError as error:
        raise Wrong(f"These heads make no tree: {error}") from error


@exercise("1.1", "Find the root first. Then ask of each other word: which word does it tell about?")
def heads_of_a_sentence(answer: Any) -> str:
    words = [word for word, _, _ in _SENTENCE]
    heads = tree_with(words, answer).heads or []
    for (word, right, question), head in zip(_SENTENCE, heads, strict=True):
        if head != right:
            place = f"hangs from {words[head - 1]!r}" if head else "is the root"
            raise Wrong(f"In your tree, {word!r} {place}. {question}")
    return "Seven numbers hold the whole structure."


@exercise(
    "1.2",
    "Work with word numbers first. Those under a word are its own and, by recursion, those under "
    "each of its children. Turn them into words last.",
)
def words_under_a_word(answer: Any) -> str:
    for tree, number, right in _SUBTREES:
        word = tree.words[number - 1]
        case = f"word {number} ({word!r}) of {tree.text!r}"
        words = expect_list(call(answer, case, tree, number), str, "a list of words")
        if words == right:
            continue
        if Counter(words) == Counter(right):
            cause = "Those are the right words, but not in the sentence's order."
        elif word not in words:
            cause = "The word itself belongs to its subtree. Words count from 1, and lists from 0."
        elif set(words) == set(right):
            cause = "Each word should come as often as it does in the subtree."
        elif set(words) < set(right):
            cause = "Some are missing: children have children too."
        else:
            cause = "Some of those do not hang under it."
        raise Wrong(f"For {case}, you gave {shown(words)}. {cause}")
    return "Every word stands for a phrase, and a tree network computes one vector for each."


@exercise(
    "1.3",
    "The reviews also use 'although', 'despite' and 'not'. Write one sentence with a good and a "
    "bad thing in it, then move words about. The model knows only the reviews' words.",
)
def twins_that_the_tree_tells_apart(answer: Any, model: Model) -> str:
    sentences = expect_list(answer, str, "a list of two sentences")
    if len(sentences) != 2:
        raise Wrong(f"Give two sentences, not {len(sentences)}.")
    trees = Parser.english().parse(sentences)
    first, second = (Counter(word.lower() for word in tree.words) for tree in trees)
    if spare := (first - second) + (second - first):
        raise Wrong(f"A bag of words could tell these apart, by {shown(list(spare))}.")
    if "but" in first:
        raise Wrong("The lesson has already used 'but'. Find another way.")
    labels = list(model.predict(trees)["label"])
    said = f"The Tree-LSTM calls them {labels[0]} and {labels[1]}"
    if {label.split()[-1] for label in labels} != {"positive", "negative"}:
        unknown = [word for word in first if not model.vocabularies["Embed"].code(word)]
        cause = f" It has never seen {shown(unknown)}." if unknown else ""
        raise Wrong(f"{said}, which are not opposites.{cause}")
    return f"{said}. No bag of words could."
