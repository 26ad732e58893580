"""Figures for a paper, and the widths and waves that a drawing shows."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

import workbench as wb
from tests.widgets.examples import AWKWARD, awkward_trees, tree_lstm
from workbench.widgets.arc_widths import THICKEST, THINNEST
from workbench.widgets.scene import Scene

SVG = "{http://www.w3.org/2000/svg}"
LATEX = [r"\input{x}", "50%", "a_b^c", "#1 & ~", "}{", "--", "$"]


@pytest.fixture(scope="module")
def model():
    return wb.Model(tree_lstm(), awkward_trees(), kernels="torch")


@pytest.fixture(scope="module")
def inspection(model):
    return model.inspect(wb.Tree(LATEX, [3, 3, 0, 6, 6, 3, 3], relations=LATEX))


def texts(picture):
    return [text.text for text in picture.iter(f"{SVG}text")]


@pytest.mark.parametrize(("width", "number", "unit"), [(500, 500, ""), ("8,5 cm", 8.5, "cm")])
def test_an_svg_has_the_given_width_and_its_legends(inspection, tmp_path, width, number, unit):
    inspection.save_figure(tmp_path / "tree.svg", width=width, drawn_as="arcs")
    picture = ElementTree.parse(tmp_path / "tree.svg").getroot()
    _, _, across, down = map(float, picture.get("viewBox").split())
    assert picture.get("width") == f"{number}{unit}"
    height = float(picture.get("height").removesuffix(unit))
    assert height == pytest.approx(number * down / across, rel=1e-3)
    assert {*LATEX, *AWKWARD, "unknown to the model"} <= {t and t[:40] for t in texts(picture)}


def test_a_figure_can_be_coloured_by_one_unit(inspection, tmp_path):
    inspection.save_figure(tmp_path / "tree.svg", colour="ChildSumTreeLSTM/input", unit=3)
    picture = ElementTree.parse(tmp_path / "tree.svg").getroot()
    captions = [text.text for text in picture.iter() if text.get("class") == "wb-caption"]
    units = inspection.views[0].values["ChildSumTreeLSTM/input"][:, 3]
    assert captions == [f"{unit:.2f}" for unit in units]


def test_tikz_has_the_svgs_colours_and_no_command_of_the_users(inspection, tmp_path):
    for suffix in ("svg", "tex"):
        inspection.save_figure(tmp_path / f"tree.{suffix}", width="3in")
    picture, code = ((tmp_path / f"tree.{suffix}").read_text("utf-8") for suffix in ("svg", "tex"))
    fills = set(re.findall(r'fill="#(\w{6})"', picture)) - {"ffffff"}
    assert fills <= {colour.lower() for colour in re.findall(r"\{HTML\}\{(\w+)\}", code)}
    assert code.count(r"\node") == sum(map(bool, texts(ElementTree.fromstring(picture))))
    for escaped in (r"\textbackslash{}input\{x\}", r"50\%", r"a\_b\textasciicircum{}c", r"\}\{"):
        assert f"{{{escaped}}};" in code
    step, across = re.search(r"x=([\d.]+)bp.*?rectangle \((\d+)", code, re.DOTALL).groups()
    assert float(step) * int(across) == pytest.approx(3 * 72, abs=0.01)
    if shutil.which("pdflatex"):  # too large to ask of everyone who runs the tests
        check = r"\sbox0{\input{tree}}\typeout{width \the\wd0}"
        preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{tikz}"
        (tmp_path / "paper.tex").write_text(rf"{preamble}\begin{{document}}{check}\end{{document}}")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
        said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert float(re.search(r"width ([\d.]+)pt", said.stdout)[1]) == pytest.approx(
            216.8, abs=0.5
        )


@pytest.mark.parametrize(
    ("name", "look", "cause"),
    [
        ("tree.png", {}, r"\.svg, or as TikZ"),
        ("tree.svg", {"width": "wide"}, "number of pixels"),
        ("tree.svg", {"width": 0}, "10 to 20,000 pixels"),
        ("tree.svg", {"colour": "forget"}, "ChildSumTreeLSTM/forget"),
        ("tree.tex", {"unit": 8}, "has 8 units"),
    ],
)
def test_a_bad_choice_is_explained_and_writes_nothing(inspection, tmp_path, name, look, cause):
    with pytest.raises(ValueError, match=cause):
        inspection.save_figure(tmp_path / name, **look)
    assert not list(tmp_path.iterdir())


def test_edges_are_as_wide_as_their_forget_gates(inspection):
    def gates(inspection):
        ((widths,),) = (each.widths for each in Scene(inspection).arc_widths)
        return (np.array(widths, dtype=float) - THINNEST) / (THICKEST - THINNEST)

    means = inspection.views[0].values["ChildSumTreeLSTM/forget"].mean(1)
    np.testing.assert_allclose(gates(inspection), means, atol=0.01)

    trees = wb.dependency_to_binary(awkward_trees())
    design = wb.Embed("word", 2) >> wb.NaryTreeLSTM(2) >> wb.Root() >> wb.Classify()
    model = wb.Model(design, trees)
    model.weights.at("NaryTreeLSTM/forget_2/Linear").bias.data -= 3
    binary = model.inspect(trees[0])
    tree, values = trees[0], binary.views[0].values
    for phrase in range(len(tree), tree.node_count):
        children = sorted(np.flatnonzero(tree.parents == phrase), key=tree.positions.__getitem__)
        expected = [values[f"NaryTreeLSTM/forget_{k}"][phrase].mean() for k in (1, 2)]
        np.testing.assert_allclose(gates(binary)[children], expected, atol=0.01)


def test_waves_rise_through_a_tree_and_run_along_a_sequence(inspection):
    assert Scene(inspection).to_json()["trees"][0]["waves"] == [0, 0, 2, 0, 0, 1, 0]
    reader = wb.Model(wb.Embed("word", 2) >> wb.LSTM(2) >> wb.Classify(), awkward_trees())
    assert reader.inspect(awkward_trees()[0]).views[0].waves.tolist() == [0, 1, 2, 3, 4]
