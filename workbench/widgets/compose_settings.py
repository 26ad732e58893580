"""A block's arguments as the fields of a form, and what is typed there as arguments again."""

import ast
import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from workbench.blocks import editing
from workbench.blocks.base import Block, Named, source
from workbench.blocks.editing import Address, Chain
from workbench.blocks.embeddings import Embed
from workbench.blocks.inputs import Column
from workbench.blocks.layers import Arithmetic, Linear
from workbench.blocks.recursion import Again, Recursive
from workbench.blocks.structure import AllOf, Use, Wire
from workbench.blocks.sweeps import Neighbour, Node

from .markup import shorten

LARGEST_NUMBER = 100_000
LONGEST_TEXT = 10_000
_COMMON_WIDTH = "all widths"
_PER = ("element", "node", "tree")
_CHOICES = {"per": _PER, "dropout_per": _PER, "operator": ("+", "-", "*", "/")}


def _values(block: Block) -> dict[str, Any]:
    if isinstance(block, AllOf | Recursive | Again):
        return {}
    vacant = editing.vacancies(block)
    values = {
        name: value
        for name, value in editing.fields_of(block).items()
        if name not in vacant and not isinstance(value, Block | Mapping)
    }
    if isinstance(block, Wire | Named):
        widths = Counter(b.width for _, b in editing.walk(block) if isinstance(b, Linear))
        if widths:
            values[_COMMON_WIDTH] = max(widths, key=widths.__getitem__)
    if isinstance(block, Embed) and block.vectors is None:
        del values["vectors"], values["freeze"]
    return values


def _annotation(block: Block, name: str) -> str:
    types = {field.name: field.type for field in dataclasses.fields(block)}  # type: ignore[arg-type]
    kind = types.get(name, "int")
    return kind.__name__ if isinstance(kind, type) else str(kind)


def _steps_in_reach(design: Chain, at: Address) -> list[str]:
    names, reads_neighbour = ["x"], isinstance(editing.get(design, at), Neighbour)
    for depth in range(1, len(at), 2):
        if isinstance(cell := editing.get(design, at[:depth]), Wire):
            steps = list(cell.steps)
            names += steps if reads_neighbour else steps[: steps.index(at[depth])]
    return names


def _written(value: Any) -> str | None:
    """A value as it would be typed, or None if it cannot be."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return repr(value) if literal(repr(value)) == value else None
    except ValueError:
        return None


def literal(text: str) -> Any:
    """A number, list or other constant as Python writes it; anything else is a text."""
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"A setting can have up to {LONGEST_TEXT:,} characters.")
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text.strip()


def form(design: Chain, at: Address, columns: Sequence[str]) -> list[dict[str, Any]]:
    """What the page needs to draw each field. `columns` are those of the data."""
    block, fields = editing.get(design, at), []
    for name, value in _values(block).items():
        choices = _CHOICES.get(name, ()) if isinstance(value, str) else ()
        if isinstance(block, Use | Neighbour):
            choices = tuple(dict.fromkeys([*_steps_in_reach(design, at), value]))
        names_column = name == "column" or (
            isinstance(block, Embed | Column | Node) and name in ("key", "name")
        )
        field: dict[str, Any] = {"name": name, "kind": "text", "value": _written(value)}
        if isinstance(value, bool) and _annotation(block, name) == "bool":
            field |= {"kind": "tick", "value": value}
        elif _annotation(block, name) == "bool | None":
            field |= {"kind": "choice", "choices": ["", "True", "False"]}
        elif value in choices:
            field |= {"kind": "choice", "choices": list(choices)}
        elif field["value"] is None:
            field |= {"kind": "fixed", "value": shorten(source(value), 60)}
        elif names_column:
            field["hints"] = list(columns)
        fields.append(field)
    return fields


def _parsed(block: Block, name: str, typed: Any) -> Any:
    annotation = _annotation(block, name)
    if isinstance(typed, bool):
        return typed
    if not typed.strip() and ("None" in annotation or annotation == "Any"):
        return None
    if annotation.startswith("str"):
        return typed
    value = literal(typed)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if annotation in ("int", "int | None") and not (is_number and isinstance(value, int)):
        raise ValueError(f"{name} must be a whole number, not {typed!r}.")
    if (annotation == "float" or isinstance(block, Arithmetic)) and not is_number:
        raise ValueError(f"{name} must be a number, such as 0.5, not {typed!r}.")
    if annotation.startswith("Sequence") and not isinstance(value, list | tuple):
        raise ValueError(f'{name} must be a list, such as ["good", "bad"], not {typed!r}.')
    sizes = value if isinstance(value, tuple) else (value,)
    if any(isinstance(size, int | float) and abs(size) > LARGEST_NUMBER for size in sizes):
        raise ValueError(f"{name} can be at most {LARGEST_NUMBER:,} here.")
    return value


def apply(design: Chain, at: Address, name: str, typed: str | bool) -> Chain:
    """The design with one field of a block set to what was typed."""
    block = editing.get(design, at)
    value = _parsed(block, name, typed)
    if name == _COMMON_WIDTH:
        return editing.resize(design, at, _values(block)[name], value)
    return editing.configure(design, at, **{name: value})


def summary(block: Block) -> str:
    """The arguments that tell this block from others of its kind, in brief."""
    if isinstance(block, Arithmetic | Named | Recursive | Again) or not _values(block):
        return ""
    args, keywords = block.arguments()

    def shown(value: Any) -> str:
        return value if isinstance(value, str) else source(value)

    texts = [shown(arg) for arg in args if not isinstance(arg, Block | Mapping)]
    texts += [f"{key}={shown(arg)}" for key, arg in keywords.items() if not isinstance(arg, Block)]
    return "" if texts == [block.title] else shorten(", ".join(texts), 48)
