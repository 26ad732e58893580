"""The Python that loads the same data, builds the same design and trains the same model."""

import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

import torch

import workbench
from workbench.blocks import editing
from workbench.blocks.base import BLOCKS, Block, Named, source
from workbench.blocks.sequences import Map
from workbench.blocks.structure import AllOf, Pipe, Wire
from workbench.training import Options
from workbench.trees.catalogue import Dataset
from workbench.vectors import Vectors

LINE = 96
_INDENT = "    "
_MAIN_OPTIONS = ("epochs", "batch_size", "optimizer", "lr")


def script(
    data: Dataset | None, design: Block, options: Mapping[str, Any], remark: str = ""
) -> str:
    """`options` are those of `wb.train`; their seed is the model's too."""
    imports, building = _design(design)
    loading = data.code if data is not None else 'wb.dataset("reviews")  # no data is loaded yet'
    loading = loading or "bench.data  # it came from Python: make it here as you did there"
    if helpers := [name for name in ("own_data", "relabelled") if f"{name}(" in loading]:
        imports.append(f"from workbench.widgets.splits import {', '.join(helpers)}")
    defaults = {field.name: getattr(Options(), field.name) for field in fields(Options)}
    chosen = {k: v for k, v in options.items() if k in _MAIN_OPTIONS or v != defaults.get(k)}
    seed = chosen.pop("seed", None) or 0
    seed, differs = chosen.pop("model_seed", seed), seed
    arguments = ["model", "data.train", *["dev=data.dev"] * (data is None or len(data.dev) > 0)]
    arguments += [f"{name}={source(value)}" for name, value in chosen.items()]
    arguments += [f"seed={differs}"] * (differs != seed)
    training = [
        *([f"# {remark}"] if remark else []),
        f"model = wb.Model(design, data.train, seed={seed})",
        f"run = {_call('wb.train', arguments, '', LINE - len('run = '))}",
    ]
    parts = [["import workbench as wb", *imports], [f"data = {loading}"], [building], training]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _design(design: Block) -> tuple[list[str], str]:
    """The imports that a design needs, and its assignment."""
    blocks = [block for _, block in editing.walk(design)]
    own = list(_own_code(blocks))
    if held := [thing for thing in own if not _has_a_name(thing)]:
        kinds = ", ".join(dict.fromkeys(type(thing).__name__ for thing in held))
        return [], f"design = bench.design  # it holds objects that you made in Python: {kinds}"
    text = _laid_out(design, "", LINE - len("design = "), bracketed=True)
    used = {type(block).__name__ for block in blocks if type(block) in BLOCKS.values()}
    names = sorted(used.intersection(workbench.__all__))
    line = f"from workbench import {', '.join(names)}"
    wrapped = _call("from workbench import ", names, "", 0)
    imports = [line if len(line) <= LINE else wrapped] if names else []
    imports += [
        f"import {name}" for name in ("operator", "torch") if re.search(rf"\b{name}\.", text)
    ]
    missing = []
    for thing in dict.fromkeys(thing for thing in own if "." not in source(thing)):
        module = sys.modules.get(thing.__module__)
        if thing.__module__ != "__main__" and getattr(module, thing.__name__, None) is thing:
            imports.append(f"from {thing.__module__} import {thing.__name__}")
        else:
            missing.append(thing.__name__)
    note = f"# First run your own definition of {', '.join(missing)}.\n" if missing else ""
    return imports, f"{note}design = {text}"


def _own_code(blocks: list[Block]) -> Iterator[Any]:
    """The classes, functions, modules and vectors that a design's repr only mentions."""
    for block in blocks:
        if type(block) not in BLOCKS.values():
            yield type(block)
        for value in editing.fields_of(block).values():
            if isinstance(value, Vectors) or (callable(value) and not isinstance(value, Block)):
                yield value


def _has_a_name(thing: Any) -> bool:
    """A module with weights has none: built again, it would start from others."""
    if isinstance(thing, torch.nn.Module):
        return not thing.state_dict() and source(thing).startswith("torch.nn.")
    return getattr(thing, "__name__", "").isidentifier()


def _call(name: str, arguments: list[str], indent: str, room: int) -> str:
    text = f"{name}({', '.join(arguments)})"
    if len(text) <= room and "\n" not in text:
        return text
    lines = "".join(f"{indent}{_INDENT}{argument},\n" for argument in arguments)
    return f"{name}(\n{lines}{indent})"


def _laid_out(block: Block, indent: str, room: int, bracketed: bool = False) -> str:
    """The block's repr, over several lines if it needs more than `room`."""
    if len(repr(block)) <= room:
        return repr(block)
    deeper = indent + _INDENT

    def inner(part: Block, prefix: str = "") -> str:
        return prefix + _laid_out(part, deeper, LINE - len(deeper + prefix) - 1)

    if isinstance(block, Pipe) and not bracketed:
        parts = (_laid_out(part, indent, LINE - len(indent) - 3) for part in block.blocks)
        return f"\n{indent}>> ".join(parts)
    if isinstance(block, Pipe):
        return f"(\n{deeper}{_laid_out(block, deeper, 0)}\n{indent})"
    if isinstance(block, Named):
        suffix = repr(block).removeprefix(block.block.operand())
        is_laid_out = isinstance(block.block, Pipe | Wire | AllOf | Map)
        return _laid_out(block.block, indent, 0, True) + suffix if is_laid_out else repr(block)
    if isinstance(block, Wire | AllOf | Map):
        args, keywords = block.arguments()
        parts = (*map(inner, args), *(inner(part, f"{key}=") for key, part in keywords.items()))  # type: ignore[assignment]
        return _call(type(block).__name__, list(parts), indent, 0)
    return repr(block)
