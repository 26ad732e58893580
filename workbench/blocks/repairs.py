"""Find the single edits that mend a misfit, by trying the likely ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from workbench.blocks import editing
from workbench.blocks.base import Block
from workbench.blocks.editing import Address, Chain, chained, slots, stages
from workbench.blocks.embeddings import Embed
from workbench.blocks.errors import BlockTypeError, DataError
from workbench.blocks.fitting import Fit, fit
from workbench.blocks.heads import Classify, Head, Regress
from workbench.blocks.inputs import Binarise
from workbench.blocks.layers import Concat, Linear
from workbench.blocks.recipes import Compare
from workbench.blocks.sequences import Broadcast, Map, Mean, Root, Sum
from workbench.blocks.structure import Use, Wire
from workbench.blocks.values import terms_in

MOST_REPAIRS = 3
EXAMPLES_TRIED = 100
Edits = Iterator[tuple[str, Callable[[], Chain]]]


def repairs(found: Fit) -> dict[str, Block]:
    """Mended designs, by what was done to them. If none fits, those that fit further along."""
    at = found.misfit
    if at is None or not isinstance(found.error, BlockTypeError | DataError):
        return {}
    examples = []
    if isinstance(found.error, DataError):
        failing = 0 if found.is_sample else found.error.example or 0
        examples = [*found.examples[:EXAMPLES_TRIED], found.examples[failing]]
    left = len(stages(found.design)) - at[0]
    whole, partly = {}, {}
    for words, edit in _edits(found, at):
        with suppress(ValueError):  # a block may refuse the new part
            if (mended := edit()) is None:
                continue
            misfit = fit(mended, examples, found.form).misfit
            if misfit is None:
                whole[words] = mended
            elif len(stages(mended)) - misfit[0] < left and not words.startswith("Remove"):
                partly[words] = mended
    return dict(islice((whole or partly).items(), MOST_REPAIRS))


def _edits(found: Fit, at: Address) -> Edits:
    design, block = found.design, editing.get(found.design, at)
    outer = at  # the block with any names around it, through which its input comes unchanged
    while outer[-2:] == (editing.INSIDE, 0):
        outer = outer[:-2]
    moved = editing.get(design, outer)
    if isinstance(found.error, DataError):
        yield "Start with Binarise", partial(editing.insert, design, (0,), Binarise())
    labels = (getattr(example, "label", None) for example in found.examples[:1])
    if isinstance(block, Classify) and any(isinstance(label, float) for label in labels):
        yield "Swap it for Regress", partial(editing.swap, design, at, Regress())
    pooling = Compare() if found.form == "trees" else Mean()
    for new in (Embed("word", 128), Root(), Concat(), pooling):
        yield f"Add {new.title} before it", partial(editing.insert, design, outer, new)
    if outer[-1]:
        before = (*outer[:-1], outer[-1] - 1)
        words = f"Move {moved.title} before {editing.get(design, before).title}"
        yield words, lambda: editing.move(design, outer, before)[0]
    if at[-1]:
        yield from _of_slots(found, (*at[:-1], at[-1] - 1))
    yield from _of_slots(found, at)
    yield from _of_steps(design, at)
    if found.form == "trees" and at[0] == 0:
        *encoder, last = stages(design)
        if encoder:
            both = Map(chained(encoder)) >> Compare() >> last  # type: ignore[arg-type]
            yield "Apply the design to both trees, and compare them", lambda: both
    if not isinstance(block, Head):
        yield f"Remove {block.title}", partial(editing.remove, design, at)


def _of_steps(design: Block, at: Address) -> Edits:
    """Pool a step that the misfit's chain reads."""
    chain = editing.get(design, at[:-1])
    used = {block.name for _, block in editing.walk(chain) if isinstance(block, Use)}
    for depth in range(1, len(at), 2):
        if isinstance(cell := editing.get(design, at[:depth]), Wire):
            for name in (name for name in cell.steps if name in used):
                end = (*at[:depth], name, len(stages(cell.steps[name])))
                yield f"End the step {name} with Sum()", partial(editing.insert, design, end, Sum())


def _of_slots(found: Fit, at: Address) -> Edits:
    """Make the results of a block's branches or sides agree."""
    block = editing.get(found.design, at)
    if editing.is_prebuilt(block):
        return
    ends = {key: len(stages(chain)) for key, chain in slots(block).items()}
    sites = (found.sites.get((*at, key, end - 1)) for key, end in ends.items())
    results = (found.graph.types.get(site) for site in sites if site)
    widths = sorted({term.width for value in results for _, term in terms_in(value) if term.shape})
    for key, end in ends.items() if len(ends) <= MOST_REPAIRS else ():
        side = f"branch {key + 1}" if isinstance(key, int) else f"the {key} part"
        for new in (Broadcast(), Sum(), *map(Linear, reversed(widths))):
            yield (
                f"End {side} with {new!r}",
                partial(editing.insert, found.design, (*at, key, end), new),
            )
