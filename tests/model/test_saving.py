import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import workbench as wb
from tests.blocks.examples import CLASSIFIER, DICTS, PAIRS, STATES, TREES, dict_encoder
from workbench.model import saving

SAVED = Path(__file__).parent / "saved"
VECTORS = wb.Vectors(["owl", "bats", "hawk"], np.arange(6).reshape(3, 2))
SHARED_WORDS = wb.Embed("word", vectors=VECTORS, freeze=True).shared("words")
LABELS = [{"w": w, "label": w} for w in ("1", 2, 2.5, False, "é\ud800\n", "None")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.wb"


def shaken(design, data):
    """A model whose weights its seed would not give again."""
    model = wb.Model(design, data, kernels="torch")
    for parameter in model.parameters():
        parameter.data += parameter.requires_grad * torch.rand_like(parameter)
    return model


def assert_same_model(loaded, model, data):
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    loaded.kernels = model.kernels
    assert loaded.predict(data).equals(model.predict(data))
    assert (repr(loaded.design), loaded.trainable()) == (repr(model.design), model.trainable())


@pytest.mark.parametrize(
    ("design", "data"),
    [
        (CLASSIFIER, TREES),
        (wb.Map(STATES >> wb.Root()) >> wb.AllOf(wb.Similarity(), wb.Entailment()), PAIRS),
        (wb.Get("x") >> dict_encoder() >> wb.Classify(), DICTS),
        (wb.Get("x") >> dict_encoder() >> wb.Classify(), DICTS[1:]),
        (wb.Characters(2) >> wb.DTRNN(2).open() >> wb.Span() >> wb.Regress("score"), TREES),
        (wb.Embed("word", vectors=VECTORS) >> wb.BiLSTM(2) >> wb.Classify(), TREES),
        (SHARED_WORDS * SHARED_WORDS >> wb.Fractal(wb.Linear(2), 2) >> wb.Classify(), TREES),
        (wb.Embed("w", 2) >> wb.Classify(), LABELS),
    ],
)
def test_a_model_comes_back_as_it_was(design, data, path):
    model = shaken(design, data)
    model.save(path)
    wb.load(path).save(path)
    loaded = wb.load(path)
    assert_same_model(loaded, model, data)
    assert not loaded.training
    assert list(map(repr, loaded.classes)) == list(map(repr, model.classes))
    assert loaded.coverage == model.coverage
    assert loaded.loss(data).requires_grad


def test_precision_and_a_checkpoints_extras_are_kept(path):
    model, extra = (
        shaken(CLASSIFIER, TREES).double(),
        {"step": torch.tensor(3), "no": torch.ones(0)},
    )
    saving.write(path, model, extra, {"epoch": 2})
    loaded, tensors, state = saving.read(path)
    assert_same_model(loaded, model, TREES)
    torch.testing.assert_close(tensors, extra)
    assert state == {"epoch": 2}


def own_design(width=3):
    return STATES >> wb.Root() >> torch.nn.Linear(4, width) >> (lambda x: x.sin()) >> wb.Classify()


def test_a_design_with_ones_own_code_is_loaded_by_passing_it(path):
    model = shaken(own_design(), TREES)
    model.save(path)
    with pytest.raises(wb.LoadError, match="design="):
        wb.load(path)
    assert_same_model(wb.load(path, design=own_design()), model, TREES)
    with pytest.raises(wb.LoadError, match="not built from this design"):
        wb.load(path, design=CLASSIFIER)
    with pytest.raises(wb.LoadError, match="size mismatch"):
        wb.load(path, design=own_design(width=5))


class Residual(wb.Composite):
    def open(self):
        return wb.Identity() + (wb.Linear(4) >> wb.Tanh())


class Deeper(wb.Composite):
    def open(self):
        return Residual()


class Plain(wb.Cell):
    def open(self):
        return wb.BottomUp(h=self.candidate(wb.Use("x"), wb.Children("h") >> wb.Sum()))


@pytest.mark.parametrize(
    "own", [Plain(4), Residual() >> Residual(), Deeper(), Plain(4).named("a"), Deeper().shared("b")]
)
def test_ones_own_class_of_prebuilt_blocks_loads_without_the_class(own, path):
    model = shaken(design := STATES >> own >> wb.Classify(), TREES)
    model.save(path)
    wb.load(path).save(path)
    loaded = wb.load(path)
    loaded.kernels = model.kernels
    assert loaded.predict(TREES).equals(model.predict(TREES))
    assert list(loaded.record(TREES)) == list(model.record(TREES))
    assert_same_model(wb.load(path, design=design), model, TREES)


class OwnTrace(Residual):
    def trace(self, given, at):
        return super().trace(given, at)


class FreshVectors(wb.Composite):
    def open(self):
        return wb.Embed("word", vectors=wb.Vectors(VECTORS.words, VECTORS.matrix))


@pytest.mark.parametrize("own", [STATES >> OwnTrace(), FreshVectors()])
def test_a_class_that_is_more_than_its_blocks_still_needs_the_design(own, path):
    model = shaken(design := own >> wb.Classify(), TREES)
    model.save(path)
    with pytest.raises(wb.LoadError, match="design="):
        wb.load(path)
    assert_same_model(wb.load(path, design=design), model, TREES)


def test_a_failed_save_leaves_the_earlier_file(path, monkeypatch):
    def run_out_of_space(tensors, scratch, header):
        Path(scratch).write_bytes(b"half")
        raise OSError("No space left on device")

    wb.Model(CLASSIFIER, TREES).save(path)
    before = path.read_bytes()
    monkeypatch.setattr(saving, "save_file", run_out_of_space)
    with pytest.raises(OSError, match="No space"):
        shaken(CLASSIFIER, TREES).save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_saved_file_has_the_permissions_of_any_new_file(path):
    wb.Model(CLASSIFIER, TREES).save(path)
    (other := path.with_name("other")).touch()
    assert path.stat().st_mode == other.stat().st_mode


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_foreign_files_are_refused_and_never_run(path):
    trap = Trap(path.with_name("sprung"))
    for write in (
        lambda: path.write_bytes(b""),
        lambda: path.write_text("1\tOwls\n"),
        lambda: path.write_bytes(pickle.dumps(trap)),
        lambda: torch.save(trap, path),
        lambda: save_file({"weight": torch.ones(1)}, path),
    ):
        write()
        with pytest.raises(wb.LoadError, match=r"model\.wb .*not a Tree Workbench model"):
            wb.load(path)
    assert not trap.path.exists()
    with pytest.raises(FileNotFoundError, match="absent"):
        wb.load(path.with_name("absent"))


def test_a_newer_file_asks_for_an_upgrade(path):
    with safe_open(SAVED / "version-1.wb", "pt") as file:
        header = file.metadata() | {"version": str(saving.VERSION + 1)}
    save_file(load_file(SAVED / "version-1.wb"), path, header)
    with pytest.raises(wb.LoadError, match="Upgrade"):
        wb.load(path)


def test_a_block_that_this_version_lacks_is_named(path, monkeypatch):
    monkeypatch.delitem(wb.blocks.base.BLOCKS, "Root")
    with pytest.raises(wb.LoadError, match="block 'Root'"):
        wb.load(SAVED / "version-1.wb")


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_unless_the_damage_changes_nothing(path, random):
    contents = bytearray((SAVED / "version-1.wb").read_bytes())
    header_size = 8 + int.from_bytes(contents[:8], "little")
    place = random.randrange(random.choice([header_size, len(contents)]))
    length, insert = random.choice([(1, 1), (1, 1), (1, 0), (0, 1), (len(contents), 0)])
    contents[place : place + length] = random.choices([*b'0123FI", ', *range(0, 256, 32)], k=insert)
    path.write_bytes(contents)
    try:
        loaded = wb.load(path)
    except wb.LoadError as error:
        assert str(path) in str(error)
    else:
        assert_same_model(loaded, wb.load(SAVED / "version-1.wb"), TREES)


def test_a_changed_tensor_type_is_noticed(path):
    path.write_bytes((SAVED / "version-1.wb").read_bytes().replace(b"F32", b"I32", 1))
    with pytest.raises(wb.LoadError, match="damaged"):
        wb.load(path)


@pytest.mark.parametrize("version", range(1, saving.VERSION + 1))
def test_a_file_of_each_format_version_predicts_the_same_for_ever(version):
    """The file uses every prebuilt cell, so this also holds their paths and equations fixed."""
    expected = json.loads((SAVED / f"version-{version}.json").read_text(encoding="utf-8"))
    trees = [wb.Tree(**arguments) for arguments in expected["trees"]]
    table = wb.load(SAVED / f"version-{version}.wb").predict(trees)
    assert list(table) == list(expected["predictions"])
    for name, column in expected["predictions"].items():
        assert table[name].tolist() == pytest.approx(column, abs=1e-5)


def test_loading_leaves_torchs_compiler_unimported():
    code = (
        "import sys, workbench as wb; wb.Parser.english(); sys.exit('torch._dynamo' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
