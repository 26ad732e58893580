"""What the page on extending builds behaves as the page says."""

import pytest
import torch
from torch.testing import assert_close

import workbench as wb
from tests.manual import run_page
from tests.transitions.samples import random_trees
from workbench.blocks import editing
from workbench.engine.cpu_kernels import CpuKernels
from workbench.widgets.compose_palette import OWN, Palette


@pytest.fixture(scope="module")
def page():
    names = run_page("docs/extending.md")
    yield type("Page", (), names)
    names["verdict"].close()
    names["panel"].close()
    names["buttons"].close()


def test_the_cell_computes_its_equations_in_fused_kernels(page):
    model = wb.Model(wb.Embed("word", 5) >> page.OneGate(4), page.data.train, device="cpu").eval()
    tree = max(page.data.train[:20], key=len)
    words = model.block("Embed").eval(tree)

    def layer(step, *inputs):
        linear = model.weights.at(f"OneGate/{step}/Linear")
        return linear.weight @ torch.cat(inputs) + linear.bias

    def state(node):
        children = [state(k) for k, parent in enumerate(tree.parents) if parent == node]
        mean = torch.stack(children).mean(0) if children else torch.zeros(4)
        keep = layer("keep", words[node], mean).sigmoid()
        return keep * mean + (1 - keep) * layer("fresh", words[node], mean).tanh()

    assert_close(model([tree]), torch.stack([state(node) for node in range(len(tree))]))
    assert model.weights.at("OneGate/keep/Linear").bias.tolist() == [1] * 4
    run = model.run(model.results, next(model.encode([tree], labelled=False).batches([[0]])), True)
    assert type(run.workspace.backend) is CpuKernels and not run.workspace.calls


def test_the_cell_learns_and_loads(page):
    model, data = page.model, page.data
    assert model.evaluate(data.dev)["accuracy"] > model.majority_score(data.train, data.dev) + 0.1
    assert page.loaded.predict(data.dev).equals(model.predict(data.dev))


def test_the_opened_cell_has_the_same_weights_and_loads_without_its_class(page, tmp_path):
    cells = page.OneGate(4), page.OneGate(4).open().named("OneGate")
    own, opened = (wb.Model(wb.Embed("word", 5) >> cell, page.data.train) for cell in cells)
    opened.save(tmp_path / "opened.wb")
    assert_close(wb.load(tmp_path / "opened.wb").state_dict(), own.state_dict())


def test_the_cell_joins_the_palette_and_can_stand_in_for_another(page):
    palette = Palette()
    entry = palette.groups[OWN]["OneGate"]
    assert type(entry.block) is page.OneGate and entry.about.startswith("A cell with one gate")
    assert type(palette.groups[OWN]["Residual"].block) is page.Residual
    assert "OneGate" in palette.alternatives(wb.ChildSumTreeLSTM(4))


def test_an_argument_annotated_as_a_block_takes_a_torch_function():
    class Twice(wb.Composite):
        layer: wb.Block
        after: wb.Block | None = None

        def open(self):
            return self.layer.named("first") >> self.layer

    assert_close(Twice(torch.exp).eval(torch.zeros(1)), torch.ones(1).exp())
    assert editing.vacancies(Twice(torch.exp)) == ["after"]


def test_the_systems_oracle_rebuilds_any_projective_tree(page):
    for tree in random_trees(30):
        assert page.ArcEager().start(tree).finish().tree() == tree


def test_the_system_learns_and_loads(page):
    assert page.parser.evaluate(page.data.dev[:100])["las"] > 0.8
    assert "REDUCE" in page.parser.actions["parser"]


def test_the_tool_ranks_the_nodes_and_selects_the_one_that_is_picked(page):
    panel = page.panel
    panel.go("dev", 3)
    lengths = torch.stack(
        panel.model.block("OneGate").eval(panel.model.block("Embed").eval(panel.example))
    ).norm(dim=1)
    assert panel.table["node"].tolist() == lengths.argsort(descending=True)[:5].tolist()
    node = int(panel.table["node"].iloc[1])
    assert f'data-pick="0 {node}"' in panel.tool.rows.html
    panel.tool.rows.pick(0, node)
    assert panel.view.selected == [0, node] and panel.message.value == ""


def test_the_panel_follows_the_example_and_keeps_its_words_as_text(page):
    page.panel.go("dev", 5)
    label = page.model.predict(page.data.dev[5:6])["label"][0]
    assert f"<b>{label}</b>" in page.verdict.text.value
    page.panel.session.example = wb.Tree(["<i>"], [0])
    assert "&lt;i&gt;" in page.verdict.text.value


def test_the_scripted_view_is_a_module_with_the_pages_script(page):
    module = str(page.buttons._esm)
    assert page.script.read_text() in module and module.count("export default") == 1
    assert page.buttons.get_state()["words"] == page.data.dev[0].words
