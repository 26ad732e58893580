from workbench.bundled import bundled


def test_the_quick_start_runs_and_the_tree_beats_the_bag_of_words(require, tmp_path):
    nbclient, nbformat = require("nbclient"), require("nbformat")
    notebook = nbformat.read(bundled("notebooks") / "00-quick-start.ipynb", as_version=4)
    last = "print(model.evaluate(data.test)['accuracy'], bag.evaluate(data.test)['accuracy'])"
    notebook.cells.append(nbformat.v4.new_code_cell(last))
    nbclient.execute(notebook, cwd=tmp_path, timeout=300, store_widget_state=False)

    tree, bag = map(float, notebook.cells[-1].outputs[0].text.split())
    assert tree >= 0.95
    assert tree - bag >= 0.15
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    pictures = [output.get("data", {}).get("image/svg+xml", "") for output in outputs]
    assert sum("Dev accuracy" in picture for picture in pictures) == 2
    assert any("paler is less sure" in picture for picture in pictures)
