"""What the page draws of a design under edit: the diagram, and the details of the selection."""

from collections.abc import Collection, Sequence
from typing import Any

from workbench.blocks import editing
from workbench.blocks.base import Block, Named, Shared
from workbench.blocks.editing import INSIDE, Address, Chain, is_slot, slots, stages
from workbench.blocks.fitting import Fit
from workbench.blocks.layers import Arithmetic
from workbench.blocks.recursion import Again, Recursive
from workbench.blocks.structure import AllOf, OneOf, Record, Use, Wire

from . import compose_settings as settings
from .compose_palette import CONTAINERS, Palette, about

Json = dict[str, Any]
_SIGNS = {"*": "×", "-": "−", "/": "÷"}


def count(number: int | None) -> str:
    return "?" if number is None else f"{number:,}" if number else ""


class Diagram:
    """`blocks` is the design's chain as JSON. The page names a place by a key of `addresses`."""

    def __init__(self, found: Fit | None, opened: Collection[Address]) -> None:
        self.addresses: dict[str, Address] = {}
        self._opened, self._misfit = opened, found and found.misfit
        self.blocks = [] if found is None else self._chain(found, found.design, ())

    def _id(self, at: Address) -> str:
        self.addresses[repr(at)] = at
        return repr(at)

    def _chain(self, found: Fit, chain: Block, at: Address) -> list[Json]:
        return [self._block(found, block, (*at, k)) for k, block in enumerate(stages(chain))]

    def _block(self, found: Fit, block: Block, at: Address) -> Json:
        inner = slots(block)
        # A cell that has been edited folds like the prebuilt one that it was.
        folds = editing.is_prebuilt(block) or isinstance(inner.get(INSIDE), Wire)
        holds_misfit = bool(self._misfit and at == self._misfit[: len(at)] != self._misfit)
        is_open = not folds or holds_misfit or at in self._opened
        drawn: Json = {
            "id": self._id(at),
            "title": block.title,
            "summary": settings.summary(block),
            "gives": found.gives(at),
            "parameters": count(found.parameters(at)) if found.gives(at) else "",
            "misfit": at == self._misfit,
            "open": is_open if folds and not holds_misfit else None,
            "kind": "chip",
            "slots": [self._slot(found, c, (*at, k)) for k, c in inner.items() if is_open],
        }
        if isinstance(block, Use):
            return drawn | {"kind": "use", "title": block.name, "summary": ""}
        if isinstance(block, Named):
            drawn["summary"] = "shared" if isinstance(block, Shared) else ""
        if isinstance(block, Arithmetic):
            sides = (block.left, block.right)
            numbers = [None if isinstance(side, Block) else f"{side:g}" for side in sides]
            sign = _SIGNS.get(block.operator, block.operator)
            drawn |= {"kind": "sum", "sign": sign, "numbers": numbers}
        elif isinstance(block, AllOf):
            drawn["kind"] = "branches"
        inside = [part for slot in drawn["slots"] for part in slot["blocks"]]
        is_inline = drawn["kind"] != "chip" and all(part["kind"] != "card" for part in inside)
        if len(at) == 1 or (inside and not is_inline):
            drawn["kind"] = "card"
        return drawn

    def _slot(self, found: Fit, chain: Block, at: Address) -> Json:
        places = [(*at, index) for index in range(len(stages(chain)))]
        gives = found.gives(places[-1])
        return {
            "id": self._id(at),
            "name": None if at[-1] == INSIDE else slot_name(found.design, at),
            "gives": gives,
            "parameters": count(found.parameters(*places)) if gives else "",
            "blocks": self._chain(found, chain, at),
        }


def slot_name(design: Chain, at: Address) -> str:
    is_branch = isinstance(editing.get(design, at[:-1]), AllOf)
    return f"branch {at[-1] + 1}" if is_branch else str(at[-1])


def _noun(block: Block) -> str | None:
    """What the slots are called, if a block may have any number of them."""
    nouns = ((Wire, "step"), (AllOf, "branch"), (OneOf, "case"), (Record, "field"))
    return next((noun for kind, noun in nouns if isinstance(block, kind)), None)


def recursions(design: Chain, at: Address) -> dict[str, Block]:
    """The calls that can stand at an address: one for each Recursive around it."""
    around = (editing.get(design, at[:depth]) for depth in range(1, len(at), 2))
    return {f"{b.name} again": Again(b.name) for b in around if isinstance(b, Recursive)}


def details(found: Fit, at: Address, palette: Palette, columns: Sequence[str]) -> Json:
    """All that can be known of, and done to, the selected block or slot."""
    design = found.design
    if is_slot(at):
        owner = editing.get(design, at[:-1])
        noun, name = _noun(owner), slot_name(design, at)
        is_named = noun not in (None, "branch")
        rename = {"name": "name", "kind": "text", "value": name}
        return {
            "id": repr(at),
            "title": name,
            "about": f"A {noun or 'part'} of {owner.title}."
            + (" Removing it also removes its uses." if noun == "step" else ""),
            "facts": [],
            "fields": [rename] if is_named else [],
            "moves": noun is not None,
        }
    block, site = editing.get(design, at), found.sites.get(at)
    parameters = count(found.parameters(at)) if found.gives(at) else ""
    facts = [("takes", found.takes(at)), ("gives", found.gives(at)), ("parameters", parameters)]
    if site and "/" in site.path:
        facts.append(("path", site.path))
    swaps = [*palette.alternatives(block), *recursions(design, at)]
    return {
        "id": repr(at),
        "title": block.title,
        "about": "A block with a name of its own." if isinstance(block, Named) else about(block),
        "facts": [fact for fact in facts if fact[1]],
        "fields": settings.form(design, at, columns),
        "moves": True,
        "swaps": [s for s in swaps if s != "Root" or found.takes(at).startswith("Tree")],
        "containers": list(CONTAINERS),
        "unwraps": bool(slots(block)) and not editing.is_prebuilt(block),
        "adds": [noun] if (noun := _noun(block)) else editing.vacancies(block),
    }
