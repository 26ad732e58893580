from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees
from workbench.model.analysis.subtrees import MOST_NODES
from workbench.widgets.colours import DISTINCT, DIVERGING, SEQUENTIAL, class_colours, ink, shade
from workbench.widgets.layout import STYLES, lay_out
from workbench.widgets.scene import Scene

SVG = "{http://www.w3.org/2000/svg}"
words = st.lists(st.text("aiW語", min_size=1, max_size=12), min_size=1, max_size=14)


@st.composite
def dependency_trees(draw):
    """Any forest: several roots and crossing arcs too."""
    sentence = draw(words)
    order = draw(st.permutations(range(1, len(sentence) + 1)))
    heads = {word: draw(st.sampled_from([0, *order[:at]])) for at, word in enumerate(order)}
    relations = [draw(st.sampled_from(["cc", "compound:prt"])) for _ in sentence]
    return wb.Tree(sentence, [heads[word] for word in sorted(heads)], relations=relations)


@st.composite
def phrase_trees(draw):
    sentence = draw(words)
    parents, tops = [-1] * len(sentence), list(range(len(sentence)))
    for _ in range(draw(st.integers(1, 12))):
        start = draw(st.integers(0, len(tops) - 1))
        joined = slice(start, start + draw(st.integers(1, 3)))
        for child in tops[joined]:
            parents[child] = len(parents)
        tops[joined] = [len(parents)]
        parents.append(-1)
    return wb.Tree.from_nodes(sentence, parents, categories=["A-LONG-CATEGORY"] * len(parents))


def laid_out(tree, style):
    shape = Scene(tree).drawings[0].shape
    return shape, lay_out(shape, style)


@given(dependency_trees() | phrase_trees() | words.map(wb.Tree), st.sampled_from(STYLES))
def test_boxes_stay_on_the_page_and_apart(tree, style):
    shape, layout = laid_out(tree, style)
    boxes = list(zip(layout.centres, shape.widths, strict=True))
    assert len(boxes) == tree.node_count
    for (x, y), width in boxes:
        assert width / 2 <= x <= layout.width - width / 2
        assert shape.box_height / 2 <= y <= layout.height - shape.box_height / 2
    for ((x0, y0), first), ((x1, y1), second) in combinations(boxes, 2):
        assert abs(x0 - x1) >= (first + second) / 2 or abs(y0 - y1) >= shape.box_height


@given(dependency_trees() | phrase_trees())
def test_top_down_puts_parents_above_their_children(tree):
    _, layout = laid_out(tree, "top-down")
    attached = [child for child, parent in enumerate(tree.parents) if parent >= 0]
    assert [edge.child for edge in layout.edges] == attached
    assert all(layout.centres[tree.parents[c]][1] < layout.centres[c][1] for c in attached)


@given(dependency_trees() | phrase_trees())
def test_arcs_keep_the_words_in_order_on_one_line(tree):
    centres = laid_out(tree, "arcs")[1].centres[: len(tree)]
    assert all(x0 < x1 and y0 == y1 for (x0, y0), (x1, y1) in pairwise(centres))


@given(dependency_trees())
def test_arcs_that_overlap_are_at_different_heights(tree):
    arcs = [edge for edge in laid_out(tree, "arcs")[1].edges if tree.parents[edge.child] >= 0]
    spans = [(sorted([arc.child, tree.parents[arc.child]]), arc.points[1][1]) for arc in arcs]
    for ((start, stop), height), ((other_start, other_stop), other) in combinations(spans, 2):
        assert height != other or max(start, other_start) >= min(stop, other_stop)


def test_hebrew_reads_from_the_right():
    _, layout = laid_out(wb.Tree(["הכלב", "נובח", "."], [2, 0, 2]), "arcs")
    assert layout.centres[0][0] > layout.centres[1][0] > layout.centres[2][0]


def test_the_deepest_tree_is_drawn_and_a_larger_one_explained():
    assert Scene(wb.Tree(["a"] * MOST_NODES, range(MOST_NODES))).snapshot().count("<rect") > 2000
    scene = Scene(wb.Tree(["a"] * 10_000, range(10_000))).to_json()
    assert scene["trees"] == []
    assert scene["notes"] == ["Not drawn: it has 10,000 nodes, and the limit is 2,000."]


@pytest.mark.parametrize("style", STYLES)
def test_words_that_look_like_markup_are_text_in_the_svg(style):
    picture = ElementTree.fromstring(Scene(awkward_trees()[0]).snapshot(style))
    kinds = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert kinds == {"svg", "g", "rect", "path", "text", "title"}
    assert [title.text for title in picture.iter(f"{SVG}title")] == AWKWARD


def test_a_control_character_leaves_the_svg_well_formed():
    picture = ElementTree.fromstring(Scene(wb.Tree(["a\x00b"], [0])).snapshot())
    assert "a␀b" in "".join(picture.itertext())


def test_a_class_keeps_its_colour_in_any_order():
    for classes in (["b", "a", "c"], [4, 0, 2], ["positive", "negative"]):
        assert class_colours(classes) == class_colours(classes[::-1])[::-1]
    assert len(set(class_colours(list(map(str, range(24)))))) == 24


def test_text_stands_out_from_every_fill():
    def luminance(colour):  # as WCAG 2 defines it
        channels = [value / 255 for value in bytes.fromhex(colour[1:])]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    ramps = [shade(stops, step / 20) for stops in (SEQUENTIAL, DIVERGING) for step in range(21)]
    for fill in [*DISTINCT, *ramps]:
        darker, lighter = sorted([luminance(fill), luminance(ink(fill))])
        assert (lighter + 0.05) / (darker + 0.05) > 4.2
