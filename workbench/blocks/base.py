"""What every block is: an immutable description that can be traced, evaluated and printed."""

from __future__ import annotations

import dataclasses
import math
import operator
import re
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, dataclass_transform

import numpy as np
import torch

from workbench import display

if TYPE_CHECKING:
    from workbench.blocks.outline import Outline
    from workbench.blocks.plain import Evaluating
    from workbench.blocks.tracing import Tracing
    from workbench.blocks.values import Value

BLOCKS: dict[str, type[Block]] = {}  # the prebuilt blocks, which a saved design may name


@dataclass_transform(frozen_default=True)
class Block:
    """A step of a design. A subclass is a frozen dataclass with two readings of the step:

    `trace` checks its input's type and adds its operations to the graph that the engine batches.
    `evaluate` computes it for one example, and yields `at.call(...)` to run one of its parts.
    """

    # Whether the paths of this block's parts start with its own.
    encloses: ClassVar[bool] = False

    def __init_subclass__(cls, init: bool = True) -> None:
        dataclass(frozen=True, repr=False, eq=False, init=init)(cls)
        if cls.__module__.startswith("workbench."):
            BLOCKS[cls.__name__] = cls

    def __post_init__(self) -> None:
        """A torch function or module may stand wherever a field asks for a block."""
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            kind = annotation(field)
            if kind == "Block" or (kind == "Block | None" and value is not None):
                fix(self, **{field.name: as_block(value)})

    def trace(self, given: Value, at: Tracing) -> Value:
        raise NotImplementedError

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        raise NotImplementedError

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments that build this block again."""
        args: list[Any] = []
        keywords = {}
        for place, field in enumerate(dataclasses.fields(self)):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            if type(value) is type(field.default) and value == field.default:
                continue
            leading = field.default is dataclasses.MISSING or field.metadata.get("positional")
            if leading and place == len(args):
                args.append(value)
            else:
                keywords[field.name] = value
        return tuple(args), keywords

    def parts(self) -> list[Block]:
        """The blocks inside this one, in the order in which `at.call` numbers them."""
        args, keywords = self.arguments()
        return [part for part in (*args, *keywords.values()) if isinstance(part, Block)]

    @property
    def title(self) -> str:
        return type(self).__name__

    def named(self, name: str) -> Block:
        """Give this block a name in paths, and keep its value in recordings."""
        return Named(self, name)

    def shared(self, name: str) -> Block:
        """Use one set of weights wherever a block is shared under this name."""
        return Shared(self, name)

    def eval(self, given: Any, seed: int = 0) -> Any:
        """Run this block alone on one input, with fresh weights, through the plain evaluator."""
        from workbench.blocks.alone import evaluate_alone

        return evaluate_alone(self, given, seed)

    def outline(self) -> Outline:
        """The blocks of this design, with their types and parameter counts."""
        from workbench.blocks.outline import outline_without_data

        return outline_without_data(self)

    def __rshift__(self, other: Any) -> Block:
        return BLOCKS["Pipe"](self, other)  # type: ignore[call-arg]

    def __rrshift__(self, other: Any) -> Block:
        return BLOCKS["Pipe"](other, self)  # type: ignore[call-arg]

    def __add__(self, other: Block | float) -> Block:
        return _arithmetic("+", self, other)

    def __radd__(self, other: float) -> Block:
        return _arithmetic("+", other, self)

    def __sub__(self, other: Block | float) -> Block:
        return _arithmetic("-", self, other)

    def __rsub__(self, other: float) -> Block:
        return _arithmetic("-", other, self)

    def __mul__(self, other: Block | float) -> Block:
        return _arithmetic("*", self, other)

    def __rmul__(self, other: float) -> Block:
        return _arithmetic("*", other, self)

    def __truediv__(self, other: Block | float) -> Block:
        return _arithmetic("/", self, other)

    def __rtruediv__(self, other: float) -> Block:
        return _arithmetic("/", other, self)

    def __neg__(self) -> Block:
        return -1 * self

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and self.arguments() == other.arguments()

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        args, keywords = self.arguments()
        texts = [*map(source, args), *(f"{key}={source(arg)}" for key, arg in keywords.items())]
        return f"{type(self).__name__}({', '.join(texts)})"

    def operand(self) -> str:
        """The repr, bracketed if an operator or method beside it would split it."""
        return repr(self)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.mimebundle(self.outline())


def annotation(field: dataclasses.Field[Any]) -> str:
    """A field's type as text without module names, whether or not Python has evaluated it."""
    return re.sub(r"\w+\.", "", getattr(field.type, "__name__", str(field.type)))


def _arithmetic(sign: str, left: Block | float, right: Block | float) -> Block:
    return BLOCKS["Arithmetic"](sign, left, right)  # type: ignore[call-arg]


def source(value: Any) -> str:
    """An argument as Python text. A function of the user's own can only be shown by its name."""
    match value:
        case dict():
            return f"{{{', '.join(f'{key!r}: {source(part)}' for key, part in value.items())}}}"
        case list():
            return f"[{', '.join(map(source, value))}]"
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case np.generic():
            return source(value.item())
        case torch.nn.Module():
            return _module_source(value)
    if not (callable(value) and hasattr(value, "__name__")):
        return repr(value)
    homes = (torch, torch.nn.functional, operator)
    home = next((home for home in homes if vars(home).get(value.__name__) is value), None)
    return f"{home.__name__}.{value.__name__}" if home else str(value.__name__)


def _module_source(module: torch.nn.Module) -> str:
    kind = type(module)
    name = f"torch.nn.{kind.__name__}" if kind in vars(torch.nn).values() else kind.__name__
    is_chain = kind is torch.nn.Sequential
    inside = ", ".join(map(source, module.children())) if is_chain else module.extra_repr()
    return f"{name}({inside})"


def as_block(value: Block | Callable[..., Any]) -> Block:
    """Accept a torch module or function wherever a block is expected."""
    if isinstance(value, Block):
        return value
    if isinstance(value, type):
        raise TypeError(f"{value.__name__} is a class; write {value.__name__}(...) to make one.")
    if callable(value):
        return BLOCKS["Function"](value)  # type: ignore[call-arg]
    advice = {dict: " For fields, use Record({...}).", list: " For a tuple, use AllOf(...)."}
    raise TypeError(
        f"Expected a block, a torch module or a torch function, but got {reprlib.repr(value)}."
        + advice.get(list if isinstance(value, tuple) else type(value), "")
    )


def fix(block: Block, **fields: Any) -> None:
    """Set fields of a block while it is being built."""
    for name, value in fields.items():
        object.__setattr__(block, name, value)


def check_width(block: Block, width: Any, what: str = "width") -> None:
    if isinstance(width, bool) or not hasattr(width, "__index__") or width < 1:
        raise ValueError(f"{block.title} needs a whole {what} of at least 1, but got {width!r}.")


def as_shape(block: Block, shape: int | Sequence[int]) -> tuple[int, ...]:
    """A width, or the sizes of several axes, checked."""
    sizes = tuple(shape) if isinstance(shape, list | tuple) else (shape,)
    for size in sizes:
        check_width(block, size)
    return tuple(map(operator.index, sizes))


class Composite(Block):
    """A block made wholly of other public blocks. `open()` gives them, to read or to edit."""

    encloses = True

    def open(self) -> Block:
        raise NotImplementedError

    def parts(self) -> list[Block]:
        return [as_block(self.open())]

    def trace(self, given: Value, at: Tracing) -> Value:
        return at.call(0, given)

    def evaluate(self, given: Value, at: Evaluating) -> Value:
        return (yield at.call(0, given))


class Named(Composite):
    """What `block.named(name)` gives."""

    block: Block
    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise TypeError(f"A block's name must be a text, not {self.name!r}.")

    def open(self) -> Block:
        return self.block

    @property
    def title(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{self.block.operand()}.{type(self).__name__.lower()}({self.name!r})"


class Shared(Named):
    """What `block.shared(name)` gives."""


class Opened(Named):
    """How a Composite of the user's own is saved: its blocks, under the name of its class."""

    def __repr__(self) -> str:
        return repr(Named(self.block, self.name))
