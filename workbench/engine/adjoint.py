"""Derive the backward pass from the forward statements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from workbench.engine.statements import (
    Access,
    Buffer,
    Call,
    CallGradient,
    Expr,
    Product,
    Space,
    Stage,
    Statement,
    View,
    WeightGradient,
    Write,
    apply,
    in_order,
    load,
    number,
)

# For each argument: its gradient, from the result's gradient g, the result y and the arguments.
# Those are called for, so that a forward value is stored only if a derivative needs it.
DERIVATIVES: dict[str, tuple[Callable[..., Expr], ...]] = {
    "add": (lambda g, y, a, b: g, lambda g, y, a, b: g),
    "sub": (lambda g, y, a, b: g, lambda g, y, a, b: -g),
    "mul": (lambda g, y, a, b: g * b(), lambda g, y, a, b: g * a()),
    "div": (lambda g, y, a, b: g / b(), lambda g, y, a, b: -g * y() / b()),
    "neg": (lambda g, y, a: -g,),
    "exp": (lambda g, y, a: g * y(),),
    "log": (lambda g, y, a: g / a(),),
    "sqrt": (lambda g, y, a: g / (2 * y()),),
    "tanh": (lambda g, y, a: g * (1 - y() * y()),),
    "sigmoid": (lambda g, y, a: g * (1 - y()) * y(),),
    "relu": (lambda g, y, a: apply("unless", apply("equal", y(), 0), g),),
    "abs": (lambda g, y, a: g * apply("sign", a()),),
}


def differentiate(forward: list[Stage], seeded: list[Buffer]) -> list[Stage]:
    """The backward stages. The forward ones gain a write for each value that these read.

    The caller adds the gradients of the results into the adjoints of `seeded`, after the first
    stage, which clears the adjoints that are added to.
    """
    backward = []
    for stage in reversed(forward):
        before, during, after = Stage(), Stage(stage.loop), Stage()
        writes: dict[tuple[Space, int], list[Write]] = defaultdict(list)
        for statement in stage.statements:
            if not any(access.view.buffer.learns for access in statement.writes()):
                continue
            if isinstance(statement, Write):
                writes[statement.space, statement.width].append(statement)
            elif isinstance(statement, Call):
                during.statements.append(CallGradient(statement.space, statement))
            elif isinstance(statement, Product):
                _through_product(statement, during, after)
        for same_rows in writes.values():
            during.statements += _through_writes(same_rows, stage, before)
        backward += [before, during, after]
    return [_clearing(backward, seeded), *backward]


def _through_product(product: Product, during: Stage, after: Stage) -> None:
    space, given, result = product.space, product.given, product.result
    if given.buffer.learns:
        back = Product(space, result.adjoint, product.weight, given.adjoint, True, "add")
        during.statements.append(back)
    if product.weight.learns:
        after.statements.append(WeightGradient(space, product))


def _through_writes(writes: list[Write], forward: Stage, before: Stage) -> list[Statement]:
    space, width = writes[0].space, writes[0].width
    stored = {w.value: w.target for w in writes if w.mode == "set"}

    def kept(expr: Expr) -> Expr:
        if expr.op in ("load", "number"):
            return expr
        if expr not in stored:
            stored[expr] = Access(Buffer(space, width).whole)
            forward.statements.append(Write(space, stored[expr], "set", expr, width))
        return load(stored[expr])

    gradients: dict[Expr, Expr] = {}

    def send(expr: Expr, gradient: Expr) -> None:
        gradients[expr] = gradients[expr] + gradient if expr in gradients else gradient

    for write in writes:
        gradient = load(write.target.adjoint)
        if write.mode == "max":
            # The rows that tie for the maximum share its gradient equally, as in torch.amax.
            wins = apply("equal", kept(write.value), load(write.target))
            ties = Access(Buffer(write.target.view.buffer.space, width).whole, write.target.index)
            before.statements.append(Write(space, ties, "add", wins, width))
            gradient = gradient / load(ties) * wins
        send(write.value, gradient)

    order = in_order(write.value for write in writes)
    learning: set[Expr] = set()
    for expr in order:
        if expr.detail.view.buffer.learns if expr.op == "load" else learning & set(expr.args):
            learning.add(expr)
    backward: list[Statement] = []
    for expr in (expr for expr in reversed(order) if expr in learning):
        if expr.op == "load":
            backward.append(Write(space, expr.detail.adjoint, "add", gradients[expr], width))
            continue
        values = [lambda value=value: kept(value) for value in (expr, *expr.args)]
        for arg, derivative in zip(expr.args, DERIVATIVES[expr.op], strict=True):
            if arg in learning:
                send(arg, derivative(gradients[expr], *values))
    return backward


def _written_once(writers: list[tuple[Statement, Access]], buffer: Buffer) -> bool:
    """Whether these statements between them reach every element of a buffer exactly once."""
    column = 0
    for statement, access in sorted(writers, key=lambda writer: writer[1].view.start):
        whole_rows = isinstance(statement, Product) or (
            isinstance(statement, Write) and statement.width == access.view.width
        )
        exact = access.index is None or all(link.exact for link in access.index.links)
        if not (whole_rows and exact and access.view.start == column):
            return False
        column += access.view.width
    return column == buffer.width


def _clearing(backward: list[Stage], seeded: list[Buffer]) -> Stage:
    """Zero each buffer that gradients are added into, unless they can simply be written."""
    writers: dict[Buffer, list[tuple[Statement, Access]]] = defaultdict(list)
    for statement in (statement for stage in backward for statement in stage.statements):
        for access in statement.writes():
            writers[access.view.buffer].append((statement, access))
    adjoints = [buffer.adjoint for buffer in seeded]
    clear = Stage()
    for buffer in dict.fromkeys([*writers, *adjoints]):
        if buffer.space is None:
            continue
        if buffer not in adjoints and _written_once(writers[buffer], buffer):
            for statement, _ in writers[buffer]:
                assert isinstance(statement, Write | Product)
                statement.mode = "set"
        else:
            whole = Access(View(buffer, 0, buffer.width))
            clear.statements.append(Write(buffer.space, whole, "set", number(0), buffer.width))
    return clear
