import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "transitions.md"


def test_the_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    assert names["mine"].labels == ["good", "bad"]
    assert names["other"]["parser"].steps[1].forced
    assert names["run"].history["loss"].is_monotonic_decreasing
