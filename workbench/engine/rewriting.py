"""Rewrite a traced graph into one that does the same with less work."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from workbench.blocks import terms
from workbench.blocks.domains import Domain, Relation
from workbench.blocks.terms import Term, reachable
from workbench.engine.loops import find_loops
from workbench.engine.masks import Noise

Copy = dict[Term, Term]
Part = tuple[Term, int]  # an input of a linear layer, and its first column in the weight

_LONGEST_CHAIN = 80  # of terms; each costs the lowering up to five frames of Python's stack


def rebuild(roots: list[Term], rule: Callable[[Term, Copy], Term | None]) -> list[Term]:
    """Copy a graph. `rule` gets each term and the copies so far, and may give its replacement."""
    copy: Copy = {}
    order = reachable(roots)
    for term in order:
        args = () if term.op == "state" else tuple(copy[arg] for arg in term.args)
        copy[term] = rule(term, copy) or replace(term, args=args)
    for term in order:
        if term.op == "state":
            copy[term].args = (copy[term.args[0]],)
    return [copy[root] for root in roots]


def settle_dropout(roots: list[Term], active: Collection[str], examples: Domain) -> list[Term]:
    """Multiply by a mask at the sites that are on, and remove the others."""

    def rule(term: Term, copy: Copy) -> Term | None:
        if term.op != "dropout":
            return None
        (path, per), given = term.detail, copy[term.args[0]]
        if path not in active:
            return given
        noise = Noise(path, term)
        if per == "node":
            return terms.scale(given, Term("noise", term.domain, (), detail=noise))
        mask = Term("noise", examples if per == "tree" else term.domain, term.shape, detail=noise)
        if mask.domain is not term.domain:
            mask = terms.gather(mask, Relation(term.domain.example, examples))
        return terms.pointwise("mul", given, mask)

    return rebuild(roots, rule)


def _parts(term: Term, column: int) -> Iterator[Part]:
    if term.op != "concat":
        yield term, column
        return
    for part in term.args:
        yield from _parts(part, column)
        column += part.width


def split_products(roots: list[Term]) -> list[Term]:
    """Turn W [a; b] into W_a a + W_b b, each product taken where it has the fewest rows.

    That hoists the input's share out of a recursion, computes it once per distinct word, and
    skips the nodes whose children's sum is zero.
    """
    loops = find_loops(reachable(roots))
    joined: dict[tuple[Term, ...], Term] = {}

    def cheaper_behind(term: Term) -> bool:
        if term.op != "gather":
            return False
        source = term.args[0]
        return term.detail.shrinks or all(cheaper_behind(part) for part, _ in _parts(source, 0))

    def product(layer: Term, parts: list[Part], copy: Copy) -> Term:
        groups: dict[tuple[bool, Relation | None], list[Part]] = {}
        for term, column in (piece for part in parts for piece in _parts(*part)):
            hoisted = layer not in loops or loops.get(term) is not loops[layer]
            link = term.detail if cheaper_behind(term) else None
            groups.setdefault((hoisted, link), []).append((term.args[0] if link else term, column))
        shares = []
        # With the recurrent share first, every addition is inside the loop and is fused there.
        for (_, link), group in sorted(groups.items(), key=lambda entry: entry[0][0]):
            if link:
                shares.append(terms.gather(product(layer, group, copy), link))
                continue
            inputs = tuple(copy[term] for term, _ in group)
            given = joined.setdefault(inputs, terms.concat(inputs) if inputs[1:] else inputs[0])
            spans = tuple((column, term.width) for term, column in group)
            shares.append(
                Term("linear", given.domain, layer.shape, (given,), (layer.detail[0], spans))
            )
        return terms.total(shares)

    def rule(term: Term, copy: Copy) -> Term | None:
        if term.op != "linear":
            return None
        # A product that has been split before reads only some of its weight's columns.
        firsts = [first for first, _ in term.detail[1] or [(0, 0)]]
        inputs = term.args[0].args if firsts[1:] else term.args
        return product(term, list(zip(inputs, firsts, strict=True)), copy)

    return rebuild(roots, rule)


def cut_chains(roots: list[Term]) -> list[Term]:
    """Break long chains with "stored" terms, each of which is lowered apart from its users."""
    lengths: dict[Term, int] = {}

    def rule(term: Term, copy: Copy) -> Term | None:
        args = () if term.op == "state" else term.args
        lengths[term] = 1 + max((lengths[arg] for arg in args), default=0)
        if lengths[term] < _LONGEST_CHAIN or term.op in ("gather", "slice", "expand"):
            return None
        lengths[term] = 0
        inner = replace(term, args=tuple(copy[arg] for arg in args))
        return Term("stored", term.domain, term.shape, (inner,))

    return rebuild(roots, rule)
