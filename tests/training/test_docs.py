import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "training.md"


def test_the_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    means = names["comparison"].table["mean"]
    assert means["Tree-LSTM"] > means["bag of words"]
    # The last model is the one trained by the user's own DataLoader loop.
    model, data = names["model"], names["data"]
    assert model.evaluate(data.dev)["accuracy"] > model.majority_score(data.train, data.dev) + 0.1
