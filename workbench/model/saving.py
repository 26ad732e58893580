"""The saved model: one safetensors file, with the design and vocabularies as JSON in a tensor."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from workbench.blocks.base import Block, as_block
from workbench.blocks.embeddings import Embed
from workbench.blocks.serialising import NeedsCode, from_json, to_json
from workbench.blocks.sites import place
from workbench.blocks.vocabulary import Vocabulary
from workbench.files import replacing
from workbench.model.model import KINDS, Model
from workbench.vectors import Vectors

FORMAT, VERSION = "tree-workbench", 1
Tensors = dict[str, torch.Tensor]


class LoadError(ValueError):
    """A file cannot be loaded as a model."""


def _describe(design: Block) -> Any:
    # Pretrained vectors are the first rows of a saved table, so they are not stored twice.
    embeds = [site for site in place(design).walk() if isinstance(site.block, Embed)]
    paths = {id(site.block.vectors): site.path for site in embeds}  # type: ignore[attr-defined]
    return to_json(design, lambda vectors: [paths[id(vectors)], len(vectors.words)])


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
            if version.isdecimal() and int(version) > VERSION:
                raise LoadError(
                    f"{path} has format version {version}, and this Tree Workbench reads up to "
                    f"version {VERSION}. Upgrade it to load the file."
                )
            # Copies, so that nothing stays mapped to a file that may be replaced.
            contents = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise LoadError(
            f"{path} is cut short, or is not a Tree Workbench model ({error})."
        ) from None
    if not (version.isdecimal() and int(version)) or _checksum(contents) != header.get("checksum"):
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
    except Exception as error:
        raise LoadError(f"{path} does not hold a model that can be built: {error}") from error
    return model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")), extra, state


def _model(description: Any, weights: Tensors, design: Block | None, path: Path) -> Model:
    vocabularies = {block: Vocabulary(**v) for block, v in description["vocabularies"].items()}

    @cache  # the uses of a shared Embed must be equal, and so have the very same vectors
    def vectors(block: str, count: int) -> Vectors:
        matrix = weights[f"weights.{block}.weight"][1 : count + 1].float().numpy()
        return Vectors(vocabularies[block].values[:count], matrix)

    if design is None:
        design = from_json(description["design"], lambda reference: vectors(*reference))
    elif json.dumps(_describe(design := as_block(design))) != json.dumps(description["design"]):
        raise LoadError(f"The model in {path} was not built from this design:\n\n  {design!r}")
    kind = KINDS[description.get("kind", "Model")]
    model = kind.assemble(design, description["form"], vocabularies, description["seed"], "cpu")
    dtypes = {"float64": torch.float64, "float16": torch.float16, "bfloat16": torch.bfloat16}
    model.to(dtypes.get(description["dtype"], torch.float32)).load_state_dict(weights)
    return model


def load(path: str | os.PathLike[str], design: Block | None = None, device: Any = None) -> Model:
    return read(path, design, device)[0].eval()
