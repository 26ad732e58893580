"""Give every block of a design the path that errors, weights, dropout and views all use."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from workbench.blocks.base import Block, Composite, Named, Opened, Shared
from workbench.blocks.errors import BlockTypeError


@dataclass(eq=False)
class Site:
    """One place in a design. A name or a prebuilt block shares its path with what it wraps."""

    block: Block
    path: str
    parent: Site | None
    parts: list[Site] = field(default_factory=list)

    def walk(self) -> Iterator[Site]:
        yield self
        for part in self.parts:
            yield from part.walk()


def _segment(block: Block) -> str:
    return re.sub(r"[./\s]", "_", str(block.title)) or "_"


def _shared_names(design: Block) -> set[str]:
    found: dict[str, Block] = {}
    waiting = [design]
    while waiting:
        block = waiting.pop()
        waiting += block.parts()
        if isinstance(block, Shared) and found.setdefault(_segment(block), block) != block:
            raise BlockTypeError(
                f"two different blocks are shared as '{block.name}'.\n\n"
                f"  {found[_segment(block)]!r}\n  {block!r}\n\n"
                "Use the same block in both places, or give one of them another name.",
                block.name,
            )
    return set(found)


def place(design: Block) -> Site:
    def visit(block: Block, parent: Site | None, folder: str, taken: set[str]) -> Site:
        has_own_path = isinstance(block, Named) and not isinstance(block, Opened)
        wrapped = parent and isinstance(parent.block, Composite) and not has_own_path
        if isinstance(block, Shared):
            # The same paths at every use are what shares the weights.
            path, taken = _segment(block), set()
        elif parent and wrapped:
            path = parent.path
        else:
            stem = folder + _segment(block)
            choices = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
            path = next(choice for choice in choices if choice not in taken)
        taken.add(path)
        site = Site(block, path, parent)
        inside = f"{path}/" if block.encloses else folder
        site.parts = [visit(part, site, inside, taken) for part in block.parts()]
        return site

    return visit(design, None, "", _shared_names(design))
