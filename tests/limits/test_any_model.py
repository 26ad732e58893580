"""Any saved model or checkpoint loads and works, or gives our own error."""

import json
import traceback
from functools import cache

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import workbench as wb
from tests.blocks.examples import DICTS, PAIRS, STATES, TREES, dict_encoder
from tests.transitions.samples import random_trees
from workbench.blocks.base import BLOCKS
from workbench.model import saving

from .capped import check
from .fuzzing import ODD_TEXT, encoded, for_seeds, mutate_json, mutated

pytestmark = pytest.mark.filterwarnings("ignore")

PLAIN = {"kernels": "torch", "device": "cpu"}
SENTENCES = random_trees(4, longest=4)
PHRASES = wb.read_text("(1 (0 a) (1 b))\n(0 (0 (1 b) (0 c)) (1 a))")
SEQUENCES = [([*"abc"], [*"xy"]), ([*"ba"], [*"y"])]
VECTORS = wb.Vectors(["owl", "bats"], np.eye(2))
WORDS = wb.Embed("word", 2)


def model_of(design, data):
    return wb.Model(design, data, **PLAIN), data


MODELS = {
    "classifier": lambda: model_of(
        wb.Embed("word", vectors=VECTORS) >> wb.ChildSumTreeLSTM(2) >> wb.Root() >> wb.Classify(),
        TREES,
    ),
    "phrases": lambda: model_of(
        WORDS >> wb.NaryTreeLSTM(2, arity=3) >> wb.Fractal(wb.Linear(2), 1) >> wb.Classify(),
        PHRASES,
    ),
    "pairs": lambda: model_of(wb.Map(STATES >> wb.Root()) >> wb.Similarity(high=6), PAIRS),
    "dicts": lambda: model_of(wb.Get("x") >> dict_encoder() >> wb.Classify(), DICTS),
    "parser": lambda: (wb.Parser(SENTENCES, width=2, **PLAIN), SENTENCES),
    "spinn": lambda: (wb.SPINN(PHRASES, 2, tracker=2, transitions="predicted", **PLAIN), PHRASES),
    "transducer": lambda: (wb.Transducer(SEQUENCES, 2, embedding=2, block=2, **PLAIN), SEQUENCES),
}


def opened(path):
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    return json.loads(tensors.pop("description").numpy().tobytes()), tensors


def seal(path, description, tensors):
    """Write a file whose checksum is right, whatever it holds."""
    text = description if isinstance(description, str) else json.dumps(description)
    contents = tensors | {"description": torch.tensor(list(text.encode()), dtype=torch.uint8)}
    header = {"format": saving.FORMAT, "version": "1", "checksum": saving._checksum(contents)}
    save_file(contents, path, header)


def mutate_tensor(chance, tensors, prefix=""):
    names = [name for name in tensors if name.startswith(prefix)]
    name = chance.choice(sorted(names))
    old = tensors.pop(name)
    changes = [
        old.reshape(-1)[1:],
        old[None],
        old.to(chance.choice([torch.int64, torch.bool, torch.float16, torch.float8_e4m3fn])),
        torch.zeros(0, 10**12),
        torch.zeros_like(old),
        tensors[chance.choice(sorted(tensors))],
    ]
    tensors[chance.choice([name] * 5 + [name + "x"])] = chance.choice(changes).clone()


def is_ours(error):
    last = traceback.extract_tb(error.__traceback__)[-1]
    return last.filename.startswith(wb.__path__[0]) and last.line.startswith("raise ")


@cache
def block_names():
    # A Pretrained block would go to the network for its encoder.
    return sorted(
        name
        for name, kind in BLOCKS.items()
        if kind.__module__.startswith("workbench.") and name != "Pretrained"
    )


@pytest.mark.parametrize("kind", MODELS)
def test_any_contents_with_a_right_checksum(kind, tmp_path):
    path, (model, data) = tmp_path / "any.wb", MODELS[kind]()
    model.save(sound := tmp_path / "sound.wb")
    assert type(wb.load(sound)) is type(model)
    words = [*block_names(), "Model", "Parser", "SPINN", "Transducer", "tree", "trees"]

    def check_one(chance):
        description, tensors = opened(sound)
        if chance.random() < 0.15:
            mutate_tensor(chance, tensors)
        else:
            parts = [description, description["design"], description["design"], description["form"]]
            mutate_json(chance, chance.choice(parts) if chance.random() < 0.8 else parts[0], words)
        seal(path, description, tensors)
        try:
            loaded = wb.load(path, device="cpu")
        except wb.LoadError as error:
            assert str(path) in str(error)
            return
        loaded.kernels = "torch"
        try:
            assert len(loaded.predict(data))
        except (ValueError, TypeError) as error:  # it may now be a model of other data
            assert is_ours(error)

    for_seeds(40, check_one)


def test_any_header(tmp_path):
    MODELS["classifier"]()[0].save(path := tmp_path / "any.wb")
    sound = path.read_bytes()
    stop = 8 + int.from_bytes(sound[:8], "little")
    words = ["F4", "F8_E8M0", "C64", "BOOL", "U32", "I32", "9" * 5000, "0", "2"]

    def check_one(chance):
        header = json.loads(sound[8:stop])
        mutate_json(chance, chance.choice([header, header["__metadata__"]]), words)
        text = json.dumps(header).encode()
        text = mutated(chance, [text], encoded(ODD_TEXT)) if chance.random() < 0.2 else text
        path.write_bytes(len(text).to_bytes(8, "little") + text + sound[stop:])
        try:
            assert wb.load(path).classes
        except wb.LoadError as error:
            assert str(path) in str(error)

    for_seeds(300, check_one)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_any_checkpoint_resumes_or_is_refused(optimizer, tmp_path):
    def run(path, epochs):
        model = wb.Model(WORDS >> wb.Sum() >> wb.Classify(), TREES, **PLAIN)
        options = {"optimizer": optimizer, "average": 0.9, "max_change": 0.3, "resume": True}
        return wb.Run(model, TREES, TREES, epochs=epochs, checkpoint=path, **options)

    run(sound := tmp_path / "sound.wb", 1).fit()

    def check_one(chance):
        description, tensors = opened(sound)
        if chance.random() < 0.3:
            mutate_tensor(chance, tensors, "extra.")
        else:
            state = description["state"]
            mutate_json(chance, chance.choice([state, state["run"], state["run"], description]))
        seal(path := tmp_path / "any.wb", description, tensors)
        try:
            resumed = run(path, 2)
        except ValueError as error:
            assert isinstance(error, wb.LoadError) or "is from another run" in str(error)
        else:
            resumed.fit()
            assert resumed.history["epoch"].iloc[-1] == 2

    for_seeds(60, check_one)


def block(name, *args, **named):
    return {"block": [name, list(args), list(map(list, named.items()))]}


def test_a_small_file_that_describes_a_huge_model_is_refused_under_a_memory_cap(tmp_path):
    wb.Model(WORDS >> wb.Linear(7) >> wb.Classify(), TREES).save(tmp_path / "sound.wb")
    description, tensors = opened(tmp_path / "sound.wb")
    text, layer = json.dumps(description), json.dumps(block("Linear", 7))
    fractal = block("Linear", 2)
    for _ in range(6):
        fractal = block("Fractal", fractal, 5)
    layers = {
        "wide": (block("Linear", 10**12), "limit of 3,000,000"),
        "square": (block("LSTM", 50_000), "larger than all the weights in the file"),
        "arity": (block("NaryTreeLSTM", 2, arity=10**6), "limit of 32"),
        "ngrams": (block("NGrams", 10**6), "limit of 10,000"),
        "fractal": (fractal, "limit of 20,000 blocks"),
        "nested": ("[" * 100_000 + "]" * 100_000, "nested too deeply"),
    }
    cases = {}
    for name, (other, words) in layers.items():
        changed = text.replace(layer, other if isinstance(other, str) else json.dumps(other))
        seal(tmp_path / name, changed, tensors)
        cases[f"wb.load({name!r})"] = ("LoadError", words)
    (tmp_path / "header").write_bytes((10**12).to_bytes(8, "little") + b"{}")
    cases["wb.load('header')"] = ("LoadError", "not a Tree Workbench model")
    check(cases, tmp_path, setup="wb.load('sound.wb')")
