"""The Python that loads the same data, builds the same design and trains the same model."""

import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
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

LINE = 100
_INDENT = "    "
_SPREAD = (Pipe, Wire, AllOf, Map)  # the blocks whose parts may each take a line
_LOADERS = {"parsing": ("parsed",), "splits": ("own_data", "relabelled")}  # in `Dataset.code`
_MAIN_OPTIONS = ("epochs", "batch_size", "optimizer", "lr")


def script(
    data: Dataset | None,
    design: Block,
    options: Mapping[str, Any],
    seed: int,
    remarks: Sequence[str] = (),
) -> str:
    """`options` are those of `wb.train`, and `seed` is the model's."""
    imports, building = _design(design)
    loading = data.code if data is not None else 'wb.dataset("reviews")  # no data is loaded yet'
    supply = []
    if data is not None and not loading:
        loading = "bench.data"
        supply = _comment(
            "SUPPLY THE DATA. It was made in Python, so this script cannot load it. Outside the "
            "notebook that has `bench`, put your own examples in the next line, as "
            "wb.Session(data=...).data. That takes what the workbench was given, and splits it "
            f"the same way: {len(data.train):,} to train on and {len(data.dev):,} for dev."
        )
    for module, names in _LOADERS.items():
        if used := [name for name in names if re.search(rf"^(\w+\()*{name}\(", loading)]:
            imports.append(f"from workbench.widgets.{module} import {', '.join(used)}")
    defaults = {field.name: getattr(Options(), field.name) for field in fields(Options)}
    defaults["seed"] = seed
    chosen = {k: v for k, v in options.items() if k in _MAIN_OPTIONS or v != defaults.get(k)}
    arguments = ["model", "data.train", *["dev=data.dev"] * (data is None or len(data.dev) > 0)]
    arguments += [f"{name}={source(value)}" for name, value in chosen.items()]
    training = [
        *(line for remark in remarks for line in _comment(remark)),
        f"model = wb.Model(design, data.train, seed={seed})",
        _listing("run = wb.train", arguments),
    ]
    parts = [
        ["import workbench as wb", *imports],
        [*supply, f"data = {loading}"],
        [building],
        training,
    ]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _comment(words: str) -> list[str]:
    return textwrap.wrap(words, 76, initial_indent="# ", subsequent_indent="# ")


def _design(design: Block) -> tuple[list[str], str]:
    """The imports that a design needs, and its assignment."""
    blocks = [block for _, block in editing.walk(design)]
    own = list(_own_code(blocks))
    if held := [thing for thing in own if not _has_a_name(thing)]:
        kinds = (getattr(thing, "__name__", type(thing).__name__).strip("<>") for thing in held)
        supply = _comment(
            "SUPPLY THE DESIGN. It holds objects that were made in Python and have no source "
            f"here: {', '.join(dict.fromkeys(kinds))}. Outside the notebook that has `bench`, "
            "write it as follows, with your own objects in their places."
        )
        shape = (f"# {line}" for line in _laid_out(design, "", "design = ").splitlines())
        return [], "\n".join([*supply, *shape, "design = bench.design"])
    text = _laid_out(design, "", "design = ")
    used = {type(block).__name__ for block in blocks if type(block) in BLOCKS.values()}
    names = sorted(used.intersection(dir(workbench)))
    line = f"from workbench import {', '.join(names)}"
    wrapped = _listing("from workbench import ", names)
    imports = [line if len(line) <= LINE else wrapped] if names else []
    imports += [
        f"import {name}" for name in ("operator", "torch") if re.search(rf"\b{name}\.", text)
    ]
    missing = []
    for thing in dict.fromkeys(thing for thing in own if "." not in source(thing)):
        module, name = sys.modules.get(thing.__module__), thing.__name__
        if thing.__module__ != "__main__" and getattr(module, name, None) is thing:
            imports.append(f"from {thing.__module__} import {name}")
        else:
            missing.append(name)
    note = f"# First run your own definition of {', '.join(missing)}.\n" if missing else ""
    return imports, note + text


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


def _filled(pieces: list[str], indent: str) -> str:
    """Join pieces by spaces, with as many on each line as fit."""
    lines = pieces[:1]
    for piece in pieces[1:]:
        if len(longer := f"{lines[-1]} {piece}") + len(indent) <= LINE and "\n" not in longer:
            lines[-1] = longer
        else:
            lines.append(piece)
    return f"\n{indent}".join(lines)


def _listing(start: str, items: list[str]) -> str:
    if len(line := f"{start}({', '.join(items)})") <= LINE:
        return line
    return f"{start}(\n{_INDENT}{_filled([f'{item},' for item in items], _INDENT)}\n)"


def _laid_out(block: Block, indent: str, prefix: str = "") -> str:
    """The prefix and the block's repr, over several lines if it is long."""
    deeper = indent + _INDENT
    if len(line := f"{prefix}{block!r}") + len(indent) < LINE:
        return line
    if isinstance(block, Named) and isinstance(block.block, _SPREAD):
        naming = repr(block).removeprefix(block.block.operand())
        return _over_lines(block.block, indent, prefix) + naming
    if isinstance(block, Pipe) and indent:  # inside brackets already
        first, *rest = block.blocks
        pieces = [_laid_out(first, indent, prefix), *(_laid_out(b, deeper, ">> ") for b in rest)]
        return _filled(pieces, deeper)
    return _over_lines(block, indent, prefix) if isinstance(block, _SPREAD) else line


def _over_lines(block: Block, indent: str, prefix: str) -> str:
    """In brackets, with a line for each part."""
    deeper = indent + _INDENT
    args, keywords = block.arguments()
    if isinstance(block, Pipe):
        lines = [_laid_out(part, deeper, ">> " * (k > 0)) for k, part in enumerate(args)]
    else:
        parts = [*(("", part) for part in args), *((f"{k}=", p) for k, p in keywords.items())]
        lines = [f"{_laid_out(part, deeper, key)}," for key, part in parts]
        prefix += type(block).__name__
    return f"{prefix}(\n" + "".join(f"{deeper}{line}\n" for line in lines) + f"{indent})"
