"""Edit a design. Each function returns a new design, or None if nothing is left of it.

A design is a chain of blocks, and a block may have slots, each of which holds another chain. An
address alternates between the two: `(1,)` is the second block, `(1, "each")` the chain in its slot
"each", and `(1, "each", 0)` the first block of that. A prebuilt block has one slot, "inside".

>>> remove(design, (1, "inside", 0, "forget"))  # doctest: +SKIP
"""

from __future__ import annotations

import copy
import dataclasses
import keyword
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from workbench.blocks.base import Block, Composite, Named, Shared, annotation
from workbench.blocks.layers import Arithmetic
from workbench.blocks.recursion import Recursive
from workbench.blocks.structure import AllOf, Identity, OneOf, Pipe, Record, Use, Wire
from workbench.blocks.sweeps import Neighbour

Address = tuple[Any, ...]
Chain = Block | None
INSIDE = "inside"


def stages(chain: Chain) -> tuple[Block, ...]:
    """The blocks of a chain, in order."""
    return () if chain is None else chain.blocks if isinstance(chain, Pipe) else (chain,)


def chained(blocks: Sequence[Block]) -> Chain:
    return Pipe(*blocks) if len(blocks) > 1 else blocks[0] if blocks else None


def is_slot(at: Address) -> bool:
    return len(at) % 2 == 0


def fields_of(block: Block) -> dict[str, Any]:
    return {field.name: getattr(block, field.name) for field in dataclasses.fields(block)}  # type: ignore[arg-type]


def is_prebuilt(block: Block) -> bool:
    """Whether its only parts are those that it makes itself."""
    has_parts = any(isinstance(value, Block) for value in fields_of(block).values())
    return isinstance(block, Composite) and not has_parts


def slots(block: Block) -> dict[Any, Block]:
    """The chains inside a block."""
    match block:
        case AllOf():
            return dict(enumerate(block.blocks))
        case Wire():
            return dict(block.steps)
        case Record():
            return dict(block.fields)
        case OneOf():
            return dict(block.cases)
    if isinstance(block, Named) or is_prebuilt(block):
        return {INSIDE: block.parts()[0]}
    return {name: value for name, value in fields_of(block).items() if isinstance(value, Block)}


def vacancies(block: Block) -> list[str]:
    """The optional slots that are empty."""
    optional = (f.name for f in dataclasses.fields(block) if annotation(f) == "Block | None")  # type: ignore[arg-type]
    return [name for name in optional if getattr(block, name) is None]


def _refilled(block: Block, filled: Mapping[Any, Chain]) -> Chain:
    """The block with other chains in its slots. What an empty slot means depends on the block."""
    kept = {key: chain for key, chain in filled.items() if chain is not None}
    match block:
        case AllOf() | Wire() | Record() | OneOf() | Named() | Arithmetic() if not kept:
            return None
        case AllOf():
            return AllOf(*kept.values())
        case Wire():
            gone = filled.keys() - kept.keys() - {"x"}  # without a step, "x" is the input
            if not gone:
                return type(block)(**kept)
            return _refilled(block, {key: _without(step, gone) for key, step in kept.items()})
        case Record():
            return Record(kept)
        case OneOf():
            return OneOf(block.key, kept)
        case Recursive():
            return Recursive(kept.get("body", Identity()), block.name)
        case Arithmetic() if len(kept) < len(filled):
            return next(iter(kept.values()))
        case Named():
            return type(block)(kept[INSIDE], block.name)
    if is_prebuilt(block):
        # Under its old name it keeps its paths, and so its first weights and dropout patterns.
        return kept[INSIDE].named(block.title) if kept else None
    optional = {f.name for f in dataclasses.fields(block) if f.default is None}  # type: ignore[arg-type]
    emptied = {key: None if key in optional else Identity() for key in filled.keys() - kept.keys()}
    return dataclasses.replace(block, **kept, **emptied)  # type: ignore[type-var]


def _rewritten(chain: Chain, change: Callable[[Block], Chain], names: set[str]) -> Chain:
    """Change the blocks that read any of these steps. A block is dropped with all that feeds it
    and all that it feeds."""
    parts: list[Block] = []
    for block in stages(chain):
        new: Chain = block
        inner = slots(block)
        if isinstance(block, Use | Neighbour) and block.name in names:
            new = change(block)
        elif not is_prebuilt(block):
            visible = names - inner.keys() if isinstance(block, Wire) else names
            filled = {key: _rewritten(part, change, visible) for key, part in inner.items()}
            new = block if filled == inner else _refilled(block, filled)
        if new is None:
            return None
        parts += stages(new)
    return chained(parts)


def _without(chain: Chain, names: set[str]) -> Chain:
    return _rewritten(chain, lambda _: None, names)


def walk(chain: Chain, at: Address = ()) -> Iterator[tuple[Address, Block]]:
    """Every block that was put in the design: not the parts that a prebuilt one makes itself."""
    for index, block in enumerate(stages(chain)):
        yield (*at, index), block
        for key, inner in ({} if is_prebuilt(block) else slots(block)).items():
            yield from walk(inner, (*at, index, key))


def find(design: Chain, block: Block) -> Address | None:
    """Where this very object stands."""
    return next((at for at, found in walk(design) if found is block), None)


def get(design: Chain, at: Address) -> Any:
    """The block or chain at an address."""
    found: Any = design
    for depth, step in enumerate(at):
        found = slots(found)[step] if depth % 2 else stages(found)[step]
    return found


def _spliced(chain: Chain, at: Address, count: int, new: Chain) -> Chain:
    parts, index = list(stages(chain)), at[0]
    if len(at) > 1:
        filled: dict[Any, Chain] = dict(slots(parts[index]))
        filled[at[1]] = _spliced(filled[at[1]], at[2:], count, new)
        count, new = 1, _refilled(parts[index], filled)
    parts[index : index + count] = stages(new)
    return chained(parts)


def _splice(design: Chain, at: Address, count: int, new: Chain) -> Chain:
    """Put `new` in place of `count` blocks. Every use of a shared block changes alike."""
    edited = _spliced(design, at, count, new)
    for depth in reversed(range(1, len(at), 2)):
        if isinstance(before := get(design, at[:depth]), Shared):
            after = _spliced(before, (0, *at[depth:]), count, new)
            for place, block in reversed(list(walk(edited))):
                if block == before:
                    edited = _spliced(edited, place, 1, after)
    return edited


def replace(design: Chain, at: Address, new: Chain) -> Chain:
    """Put a block or chain in place of another."""
    if is_slot(at):
        return _splice(design, (*at, 0), len(stages(get(design, at))), new)
    get(design, at)  # refuses an address that is past the end
    return _splice(design, at, 1, new)


def remove(design: Chain, at: Address) -> Chain:
    """Remove a block, a branch or a step. A step takes its uses with it: without "forget",
    `Use("forget") * Children("c")` becomes `Children("c")`."""
    return replace(design, at, None)


def insert(design: Chain, at: Address, new: Block) -> Chain:
    """Put a block before the one at `at`, or at the chain's end. A lone Identity makes way."""
    if get(design, at[:-1]) == Identity():
        return replace(design, at[:-1], new)
    return _splice(design, at, 0, new)


def move(design: Chain, at: Address, to: Address) -> tuple[Chain, Address | None]:
    """Move a block to before the one now at `to`, in any chain. Also give its new address."""
    if to[: len(at)] == at and to != at:
        raise ValueError("A block cannot go inside itself.")
    if to[:-1] == at[:-1] and to[-1] - at[-1] in (0, 1):
        return design, at
    block, depth = copy.copy(get(design, at)), len(to) - 1
    if at[:depth] == to[:-1] and len(at) > depth and at[depth] >= to[-1]:
        at = (*at[:depth], at[depth] + 1, *at[depth + 1 :])
    moved = remove(insert(design, to, block), at)
    return moved, find(moved, block)


def wrap(design: Chain, at: Address, container: Block) -> Chain:
    """Nest a block, or a slot's whole chain, in the first slot of `container`."""
    filled = slots(container)
    filled[next(iter(filled))] = get(design, at)
    return replace(design, at, _refilled(container, filled))


def unwrap(design: Chain, at: Address) -> Chain:
    """Put the chain in a block's first slot in place of the block."""
    return replace(design, at, next(iter(slots(get(design, at)).values())))


def configure(design: Chain, at: Address, **settings: Any) -> Chain:
    """Change some of a block's arguments."""
    return replace(design, at, dataclasses.replace(get(design, at), **settings))


def swap(design: Chain, at: Address, new: Block) -> Chain:
    """Replace a block by another that takes over its settings, where it has the same ones."""
    old = fields_of(get(design, at))
    common = {name: old[name] for name in fields_of(new) if name in old}
    return replace(design, at, dataclasses.replace(new, **common))  # type: ignore[type-var]


def resize(design: Chain, at: Address, old: int, new: int) -> Chain:
    """Give every part of a block that has width `old` the width `new`."""
    for place, block in list(walk(get(design, at))):
        if fields_of(block).get("width") == old:
            design = configure(design, at + place[1:], width=new)
    return design


def _check_new_key(block: Block, key: Any) -> None:
    if key in slots(block):
        raise ValueError(f"{block.title} already has a part called {key!r}.")
    is_name = isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)
    if isinstance(block, Wire) and (key == "self" or not is_name):
        raise ValueError(f"A step needs a name that Python allows, such as gate_2, not {key!r}.")


def add_slot(design: Chain, at: Address, key: Any, chain: Block) -> Chain:
    """Add a branch, a case or an optional part; or a step, which goes before the last."""
    block = get(design, at)
    _check_new_key(block, key)
    filled = list(slots(block).items())
    filled.insert(len(filled) - isinstance(block, Wire), (key, chain))
    return replace(design, at, _refilled(block, dict(filled)))


def move_slot(design: Chain, at: Address, place: int) -> Chain:
    """Make a step, branch or case the one at this place among its fellows."""
    block = get(design, at[:-1])
    filled = list(slots(block).items())
    filled.insert(place, filled.pop(list(slots(block)).index(at[-1])))
    return replace(design, at[:-1], _refilled(block, dict(filled)))


def rename_slot(design: Chain, at: Address, name: Any) -> Chain:
    """Rename a case, or a step and all its uses."""
    block, old = get(design, at[:-1]), at[-1]
    _check_new_key(block, name)

    def renamed(use: Any) -> Block:
        return dataclasses.replace(use, name=name)

    filled: dict[Any, Chain] = {}
    for key, chain in slots(block).items():
        # Up to and in a step called "x", that name still means the input.
        is_used = isinstance(block, Wire) and (old != "x" or name in filled)
        filled[name if key == old else key] = (
            _rewritten(chain, renamed, {old}) if is_used else chain
        )
    return replace(design, at[:-1], _refilled(block, filled))
