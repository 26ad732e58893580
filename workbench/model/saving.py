"""The saved model: one safetensors file, with the design and vocabularies as JSON in a tensor."""

from __future__ import annotations

import json
import os
import zlib
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch.overrides import TorchFunctionMode

from workbench.blocks.base import Block, as_block
from workbench.blocks.building import finish
from workbench.blocks.embeddings import Embed
from workbench.blocks.errors import DataError
from workbench.blocks.serialising import NeedsCode, TooLarge, check_count, from_json, to_json
from workbench.blocks.sites import place
from workbench.blocks.tracing import trace
from workbench.blocks.vocabulary import Vocabulary
from workbench.files import replacing
from workbench.model.model import KINDS, Model
from workbench.vectors import Vectors

FORMAT, VERSION = "tree-workbench", 1
Tensors = dict[str, torch.Tensor]
_DTYPES = ("float16", "bfloat16", "float32", "float64")
_FACTORIES = (torch.empty, torch.zeros, torch.ones, torch.full, torch.eye, torch.rand, torch.randn)


class LoadError(ValueError):
    """A file cannot be loaded as a model."""


def _describe(design: Block) -> Any:
    # Pretrained vectors are the first rows of a saved table, so they are not stored twice.
    embeds = [site for site in place(design).walk() if isinstance(site.block, Embed)]
    paths = {id(site.block.vectors): site.path for site in embeds}  # type: ignore[attr-defined]

    def reference(vectors: Vectors) -> list[Any] | None:
        # A block's `open` may make new vectors each time, and then only its code knows them.
        return [paths[id(vectors)], len(vectors.words)] if id(vectors) in paths else None

    return to_json(design, reference)


def _checksum(tensors: Tensors) -> str:
    total = 0
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {tensor.dtype} {list(tensor.shape)}".encode(), total)
        total = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy(), total)  # type: ignore[arg-type]
    return str(total)


def write(
    path: str | os.PathLike[str],
    model: Model,
    tensors: Mapping[str, torch.Tensor] | None = None,
    state: Any = None,
) -> None:
    """Save a model atomically; a checkpoint adds `tensors` and JSON `state` of its own."""
    description = {
        "kind": next(k.__name__ for k in type(model).__mro__ if k in KINDS.values()),
        "design": _describe(model.design),
        "form": model.form,
        "seed": int(model.seed),
        "dtype": str(model.weights.dtype).removeprefix("torch."),
        "vocabularies": {
            block: {key: getattr(known, key) for key in ("values", "counts", "lower", "coverage")}
            for block, known in model.vocabularies.items()
        },
        "state": state or {},
    }
    text = torch.frombuffer(bytearray(json.dumps(description).encode()), dtype=torch.uint8)
    extra = {f"extra.{name}": tensor for name, tensor in (tensors or {}).items()}
    contents = {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in {**model.state_dict(), **extra, "description": text}.items()
    }
    header = {"format": FORMAT, "version": str(VERSION), "checksum": _checksum(contents)}
    with replacing(path) as scratch:
        scratch.touch()
        usual = scratch.stat().st_mode
        save_file(contents, scratch, header)
        scratch.chmod(usual)  # safetensors makes a file that only its owner can read


def _contents(path: Path) -> Tensors:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}.")
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
            if header.get("format") != FORMAT:
                raise LoadError(f"{path} is a safetensors file, but not a Tree Workbench model.")
            version = header.get("version", "")
            number = int(version) if version.isdecimal() and len(version) < 10 else 0
            if number > VERSION:
                raise LoadError(
                    f"{path} has format version {version}, and this Tree Workbench reads up to "
                    f"version {VERSION}. Upgrade it to load the file."
                )
            # Copies, so that nothing stays mapped to a file that may be replaced.
            contents = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        checksum = _checksum(contents)
    except LoadError:
        raise
    except (
        SafetensorError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:  # or a tensor torch lacks
        raise LoadError(
            f"{path} is cut short, or is not a Tree Workbench model ({error})."
        ) from None
    if not number or checksum != header.get("checksum"):
        raise LoadError(f"{path} is damaged: its contents do not match their checksum.")
    return contents


def read(
    path: str | os.PathLike[str], design: Block | None = None, device: Any = None
) -> tuple[Model, Tensors, Any]:
    """The model, and the extra tensors and state that were written with it."""
    path = Path(path).expanduser()
    contents = _contents(path)
    extra = {name[6:]: contents.pop(name) for name in list(contents) if name.startswith("extra.")}
    try:
        description = json.loads(contents.pop("description").numpy().tobytes())
        model = _model(description, contents, design, path)
        state = description["state"]
    except LoadError:
        raise
    except NeedsCode:
        raise LoadError(
            f"The design in {path} has functions, modules or blocks of your own, and loading never "
            "runs code from a file. Build the same design and pass it: wb.load(path, design=...)."
        ) from None
    except TooLarge as error:
        raise LoadError(
            f"The design in {path} is too large to build from a file: {error}. If it is yours, "
            "build the same design and pass it: wb.load(path, design=...)."
        ) from None
    except RecursionError:
        raise LoadError(f"The description in {path} is nested too deeply.") from None
    except Exception as error:
        raise LoadError(f"{path} does not hold a model that can be built: {error}") from error
    return model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")), extra, state


def _model(description: Any, weights: Tensors, design: Block | None, path: Path) -> Model:
    vocabularies = {block: _vocabulary(v) for block, v in description["vocabularies"].items()}

    @cache  # the uses of a shared Embed must be equal, and so have the very same vectors
    def vectors(block: str, count: int) -> Vectors:
        matrix = weights[f"weights.{block}.weight"][1 : count + 1].float().numpy()
        return Vectors(vocabularies[block].values[:count], matrix)

    if design is None:
        design = from_json(description["design"], lambda reference: vectors(*reference))
        check_count(design)
        _check_sizes(design, description["form"], vocabularies, weights)
    elif json.dumps(_describe(design := as_block(design))) != json.dumps(description["design"]):
        raise LoadError(f"The model in {path} was not built from this design:\n\n  {design!r}")
    kind = KINDS[description.get("kind", "Model")]
    model = kind.assemble(design, description["form"], vocabularies, description["seed"], "cpu")
    if description["dtype"] not in _DTYPES or not isinstance(description["seed"], int):
        raise ValueError("its precision or its seed is not one that is ever saved")
    model.to(getattr(torch, description["dtype"]))
    for name, own in model.state_dict().items():
        if name in weights and weights[name].is_floating_point() != own.is_floating_point():
            raise ValueError(f"{name} has the type {weights[name].dtype}")
    model.load_state_dict(weights)
    return model


def _vocabulary(stored: dict[str, Any]) -> Vocabulary:
    known = Vocabulary(**stored)
    match known:
        case Vocabulary(list(values), list(counts), bool(), None | float() | int()) if (
            len(counts) in (0, len(values))
            and set(map(type, counts)) <= {int}
            and 0 <= min(counts, default=0) <= max(counts, default=0) < 2**63
            and set(map(type, values)) <= {str, int, float, bool}
        ):
            return known
    raise ValueError("a vocabulary is not a list of values with their counts")


def _check_sizes(
    design: Block, form: Any, vocabularies: dict[str, Vocabulary], weights: Tensors
) -> None:
    """Refuse a design that does not fit the file's weights, before its own take any memory."""
    graph = trace(place(design), form)
    finish(graph, vocabularies)
    numbers = sum(weight.numel() for weight in weights.values())
    # Twice, because a block may make a tensor on the way to its weights.
    with _Allowance(2 * numbers) as allowance:
        for path, (_, make) in graph.makers.items():
            allowance.block = path
            make(torch.Generator(), vocabularies.get(path))
    for need in graph.vocabularies:
        with suppress(DataError):  # from a block that takes its values from the data
            named, stored = need.fit(Counter()), vocabularies[need.path].values
            # The words of pretrained vectors are followed by others from the data.
            own = stored if named.coverage is None else stored[: len(named)]
            if named.values and named.values != own:
                raise ValueError(f"the vocabulary of '{need.path}' is not the one in the design")


class _Allowance(TorchFunctionMode):
    """Lets only so many numbers be made, and leaves out the slow random filling."""

    def __init__(self, numbers: int) -> None:
        super().__init__()
        self.left, self.block = numbers, ""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "") in ("normal_", "uniform_"):
            return args[0] if args else kwargs["tensor"]
        if func in _FACTORIES:
            self.left -= _numbers_made(func, *args, **kwargs)
            if self.left < 0:
                raise ValueError(f"'{self.block}' is larger than all the weights in the file")
        return func(*args, **kwargs)


def _numbers_made(factory: Any, *args: Any, **kwargs: Any) -> int:
    # Any factory but `empty` would import torch's Python kernels for "meta", which takes a second.
    if factory is torch.eye:
        args = args[0], args[-1]
    elif factory is torch.full:
        args = args[:1]
    return torch.empty(*args or [kwargs["size"]], device="meta").numel()


def load(path: str | os.PathLike[str], design: Block | None = None, device: Any = None) -> Model:
    return read(path, design, device)[0].eval()
