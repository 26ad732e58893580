"""Each function uses one interface as a user would, and yields a name after every feature."""

import subprocess
import sys

import workbench as wb
from workbench import display

DESIGN = wb.Embed("word", 64) >> wb.ChildSumTreeLSTM(64) >> wb.Root() >> wb.Classify()


def python(files):
    out = files.folder
    trees = wb.read(files.trees, label="kind")
    yield "read CoNLL-U"
    train, dev = trees.split(0.9)
    yield "split"
    trees.summary()
    yield "summarise"
    trees.to_frame()
    yield "to_frame"
    trees.write(out / "copy.conllu")
    yield "write CoNLL-U"
    wb.dependency_to_binary(trees)
    yield "make binary"
    wb.glove(train, dim=50, epochs=1, progress=False)
    yield "GloVe, one epoch"
    model = wb.Model(DESIGN, train)
    yield "build a model"
    run = wb.train(model, train, dev, epochs=1, progress=False)
    yield "train, one epoch"
    model.predict(trees)
    yield "predict"
    model.evaluate(trees)
    yield "evaluate"
    model.save(out / "model.wb")
    wb.load(out / "model.wb")
    yield "save and load"
    run.save_html(out / "run.html")
    yield "save a report"
    view = model.inspect(dev[0])
    view.save_html(out / "tree.html")
    view.save_figure(out / "tree.svg")
    yield "inspect and save a tree"
    wb.analysis.integrated_gradients(model, dev[0])
    wb.analysis.occlusion(model, dev[0])
    yield "contributions"
    worst = wb.analysis.by_loss(model, trees)
    yield "by_loss"
    wb.analysis.save_table(worst, out / "losses.xlsx")
    yield "save it as a workbook"
    wb.analysis.accuracy_by(model, trees, "depth")
    yield "accuracy_by"
    wb.analysis.nearest(model, dev[0], 0, train)
    yield "nearest subtrees"
    wb.analysis.state_map(model, trees)
    yield "state_map"
    display.save_html(trees, out / "trees.html")
    yield "save a treebank's page"
    sentences = wb.read(files.table, text="sentence", label="kind")
    yield "read raw sentences (a tenth)"
    english = wb.Parser.english()
    english.parse(sentences)
    yield "parse them"
    english.trace(dev[0]).save_html(out / "trace.html")
    yield "trace and save a tree"
    wb.train(wb.Parser(dev), dev, epochs=1, progress=False)
    yield "train a parser, one epoch (a tenth)"


def command_line(files):
    def workbench(*arguments):
        command = [sys.executable, "-m", "workbench", *map(str, arguments)]
        subprocess.run(command, check=True, capture_output=True)

    subprocess.run([sys.executable, "-c", "import workbench"], check=True)
    yield "import workbench"
    workbench("--help")
    yield "--help"
    sizes = "--embedding", 64, "--hidden", 64, "--epochs", 1
    workbench("train", files.trees, "--label", "kind", *sizes, "--out", files.folder / "run")
    yield "train, one epoch"
    workbench("parse", files.table, "--text", "sentence", "--out", files.folder / "parsed.conllu")
    yield "parse raw sentences (a tenth)"


def widgets(files):
    """The kernel's side of each click. widgets.py times the page's."""

    def done(panel):
        assert "wb-error" not in panel.message.value, panel.message.value

    bench = wb.Workbench(design=DESIGN)
    yield "open"
    sources = bench.data_panel.sources
    sources.source.value, sources.paths[0].value = "File", str(files.trees)
    sources.load_button.click()
    done(bench.data_panel)
    yield "load a file"
    bench.data_panel.label.value = "kind"
    done(bench.data_panel)
    yield "choose the label"
    bench.open_tab("Compose")
    yield "open Compose"
    bench.open_tab("Train")
    trainer = bench.train_panel
    trainer.options_form.epochs.value = 1
    trainer.start_button.click()
    trainer.wait()
    assert trainer.run.status == "finished"
    yield "train, one epoch"
    bench.open_tab("Inspect")
    yield "open Inspect"
    for tool in bench.inspect_panel.tool_menu.options:
        bench.inspect_panel.tool_menu.value = tool
        bench.inspect_panel.pager.number.value += 1
        done(bench.inspect_panel)
        yield f"{tool}, and another tree"
    bench.open_tab("Trace")
    yield "open Trace"
    bench.close()


INTERFACES = {"Python": python, "command line": command_line, "widgets": widgets}
