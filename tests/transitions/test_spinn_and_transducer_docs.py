import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "spinn-and-transducer.md"


def test_the_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)
    assert names["listener"].evaluate(names["examples"][:50])["accuracy"] > 0.9
    assert (tmp_path / "alignment.html").exists()
