"""Lower a graph of terms to stages of statements."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from graphlib import TopologicalSorter

from workbench.blocks.domains import Relation
from workbench.blocks.terms import Term, reachable
from workbench.engine.loops import Loop, downstream, find_loops
from workbench.engine.statements import (
    Access,
    Buffer,
    Call,
    Expr,
    Fill,
    Index,
    Piece,
    Product,
    Space,
    Stage,
    View,
    Write,
    apply,
    load,
    number,
)


@dataclass(frozen=True)
class Place:
    stage: Stage
    space: Space


class Lowering:
    """Only what something else must read from memory gets a buffer; the rest stays a formula."""

    def __init__(self, roots: list[Term], trainable: Collection[str]) -> None:
        self.terms, self.trainable = reachable(roots), trainable
        self.loops = find_loops(self.terms)
        self.learning = downstream([term for term in self.terms if self._learns(term)], self.terms)
        self.pieces: list[Piece] = []
        self.resets = Stage()
        self._stages: dict[tuple[int, Loop | None], Stage] = {}
        self._spaces: dict[Hashable, Space] = {}
        self._depths, self._signatures = self._find_depths(), self._find_signatures()
        self._formulas: dict[Term, Expr] = {}
        self._views: dict[tuple[Term, Place], View] = {}
        self._weights: dict[str, View] = {}
        self.states: dict[Term, View] = {}
        self._undefined: list[tuple[View, Term]] = []  # buffers whose writes are put off
        last = Stage()
        self.results = [self._result(root, last) for root in roots]
        while self._undefined:
            view, definition = self._undefined.pop()
            self._write(view, definition, self.place(definition))
        order = sorted(self._stages, key=lambda key: (key[0], key[1] is not None))
        self.stages = [*(self._stages[key] for key in order), last]

    def _learns(self, term: Term) -> bool:
        match term.op:
            case "weight":
                return term.detail in self.trainable
            case "linear":
                return term.detail[0] in self.trainable
            case "lookup":
                names = (f"{term.detail.path}.weight", term.detail.unknown)
                return any(name in self.trainable for name in names)
            case "opaque":
                return any(name.startswith(f"{term.detail.path}.") for name in self.trainable)
        return False

    def _depth(self, term: Term) -> int:
        return self._depths[self.loops.get(term, term)]

    def _find_depths(self) -> dict[Term | Loop, int]:
        """How many loops must finish, one after another, before each term or loop can start."""
        inputs: dict[Term | Loop, set[Term | Loop]] = {}
        for term in self.terms:
            key = self.loops.get(term, term)
            inputs.setdefault(key, set()).update({self.loops.get(a, a) for a in term.args} - {key})
        depths: dict[Term | Loop, int] = {}
        for key in TopologicalSorter(inputs).static_order():
            depths[key] = max((depths[a] + isinstance(a, Loop) for a in inputs[key]), default=0)
        return depths

    def _find_signatures(self) -> dict[Term, frozenset[Term]]:
        """What each term of a loop waits for. Terms that wait for the same can share waves."""
        found: dict[Term, frozenset[Term]] = {}
        for term in filter(self.loops.__contains__, self.terms):
            if term.op in ("gather", "reduce", "state"):
                found[term] = frozenset([term])
            else:
                inside = (found[a] for a in term.args if self.loops.get(a) is self.loops[term])
                found[term] = frozenset().union(*inside)
        return found

    def _space(self, term: Term, loop: Loop | None) -> Space:
        signature = self._signatures[term] if loop and not loop.clocks else None
        return self._spaces.setdefault((term.domain, loop, signature), Space(term.domain, loop))

    def place(self, term: Term) -> Place:
        loop = self.loops.get(term)
        stage = self._stages.setdefault((self._depth(term), loop), Stage(loop))
        return Place(stage, self._space(term, loop))

    def _result(self, term: Term, last: Stage) -> View:
        place = self.place(term)
        return self._stored(
            term, Place(last, self._space(term, None)) if place.stage.loop else place
        )

    def _buffer(self, term: Term, space: Space) -> View:
        return Buffer(space, term.width, term in self.learning).whole

    def _write(self, target: View, term: Term, place: Place) -> None:
        value = self.formula(term, place)
        place.stage.statements.append(Write(place.space, Access(target), "set", value, term.width))

    def formula(self, term: Term, place: Place) -> Expr:
        if term.op == "constant":
            return number(term.detail)
        if term.op == "weight":
            return load(Access(self._weight(term)))
        if term.op == "expand":
            return load(self.access(term.args[0], place))
        if term.op == "pointwise" and self.place(term) == place:
            if term not in self._formulas:
                args = (self.formula(arg, place) for arg in term.args)
                self._formulas[term] = apply(term.detail, *args)
            return self._formulas[term]
        return load(self.access(term, place))

    def access(self, term: Term, place: Place) -> Access:
        """How the rows of `place` read a term: gathers and slices only change the address."""
        links: list[Relation] = []
        start, width = 0, term.width
        while term.op in ("gather", "slice") or (term.op == "state" and term not in self.loops):
            links += [term.detail] if term.op == "gather" else []
            start += term.detail if term.op == "slice" else 0
            term = term.args[0]
        view = self._computed(term).narrow(start, width)
        space = view.buffer.space
        assert space is not None
        index = (
            Index(place.space, tuple(links), space) if links or space is not place.space else None
        )
        return Access(view, index, term.op == "state" and self.loops[term] is place.stage.loop)

    def _stored(self, term: Term, place: Place) -> View:
        """A term as consecutive rows of the place's own space, as a matrix product needs it."""
        if term.op not in ("constant", "weight", "expand"):
            access = self.access(term, place)
            if access.index is None and not access.delayed:
                return access.view
        return self._copy(term, place)

    def _copy(self, term: Term, place: Place) -> View:
        if (term, place) not in self._views:
            self._views[term, place] = view = self._buffer(term, place.space)
            self._write(view, term, place)
        return self._views[term, place]

    def _computed(self, term: Term) -> View:
        place = self.place(term)
        if term.op == "state":
            if term not in self.states:
                self.states[term] = self._buffer(term, self.place(term.args[0]).space)
                self._undefined.append((self.states[term], term.args[0]))
            return self.states[term]
        if (term, place) in self._views:
            return self._views[term, place]
        if term.op == "linear":
            self._products(term, place)
            return self._views[term, place]
        if term.op in ("pointwise", "constant", "weight", "expand"):
            return self._copy(term, place)
        self._views[term, place] = view = self._buffer(term, place.space)
        if term.op == "stored":
            self._undefined.append((view, term.args[0]))
        elif term.op == "concat":
            start = 0
            for part in term.args:
                self._write(view.narrow(start, part.width), part, place)
                start += part.width
        elif term.op == "reduce":
            self._reduce(term, view, place)
        elif term.op == "opaque":
            given = [(self._stored(arg, place), arg.shape or ()) for arg in term.args]
            place.stage.statements.append(Call(place.space, term.detail, given, view.buffer))
        else:
            place.stage.statements.append(Fill(place.space, term, view.buffer))
        return view

    def _reduce(self, term: Term, view: View, place: Place) -> None:
        (mode, links), source = term.detail, term.args[0]
        rows = Place(place.stage, self._space(source, place.stage.loop))
        target = Access(view, Index(rows.space, links, place.space))
        value = self.formula(source, rows)
        place.stage.statements.append(Write(rows.space, target, mode, value, term.width))
        start = number(-math.inf if mode == "max" else 0)
        self.resets.statements.append(Write(place.space, Access(view), "set", start, term.width))

    def _products(self, term: Term, place: Place) -> None:
        """All the linear layers that read the same input are one product with a packed weight."""
        given = term.args[0]
        layers = [t for t in self.terms if t.op == "linear" and t.args[0] is given]
        layers = [layer for layer in layers if self.place(layer) == place]
        width = sum(layer.width for layer in layers)
        result = Buffer(place.space, width, any(layer in self.learning for layer in layers))
        weight = Buffer(None, given.width, any(map(self._learns, layers)), rows=width)
        row = 0
        for layer in layers:
            (name, spans), column = layer.detail, 0
            for first, count in spans:
                self.pieces.append(
                    Piece(name, first, View(weight, column, count), row, layer.width)
                )
                column += count
            self._views[layer, place] = View(result, row, layer.width)
            row += layer.width
        product = Product(place.space, self._stored(given, place), weight, result.whole)
        place.stage.statements.append(product)

    def _weight(self, term: Term) -> View:
        if term.detail not in self._weights:
            self._weights[term.detail] = view = Buffer(None, term.width, self._learns(term)).whole
            self.pieces.append(Piece(term.detail, 0, view))
        return self._weights[term.detail]
