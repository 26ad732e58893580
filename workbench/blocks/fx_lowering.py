"""Turn a user's torch function into graph terms, so that it is fused like any prebuilt block."""

from __future__ import annotations

from typing import Any

import torch
from torch import fx, nn

from workbench.blocks import terms
from workbench.blocks.terms import Term, pointwise
from workbench.blocks.weights import in_mode

_UNARY = {name: name for name in ("tanh", "sigmoid", "relu", "abs", "neg", "exp", "log", "sqrt")}
_BINARY = {"add": "add", "sub": "sub", "mul": "mul", "div": "div", "truediv": "div"}
_MODULES: dict[type, str] = {nn.Tanh: "tanh", nn.Sigmoid: "sigmoid", nn.ReLU: "relu"}
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")


class _Unsupported(Exception):
    pass


class _Caller(nn.Module):
    """Lets fx trace a builtin, or a module that it would treat as a leaf."""

    def __init__(self, function: Any) -> None:
        super().__init__()
        self.inner = function

    def forward(self, rows: Any) -> Any:
        return self.inner(*rows)


def lower_function(function: Any, inputs: list[Term], path: str) -> list[Term] | None:
    """The terms of the function's results, or None if it must stay an opaque operation."""
    caller = _Caller(function)
    if any(getattr(part, hooks) for part in caller.modules() for hooks in _HOOKS):
        return None
    if len([*caller.parameters()]) < len([*caller.named_parameters(remove_duplicate=False)]):
        return None  # the engine knows a weight by its name, and a tied one has two
    try:
        graphs = []
        for training in (False, True):
            with in_mode(caller, training):
                graphs.append(fx.Tracer().trace(caller, {"rows": (fx.PH,) * len(inputs)}))
    except Exception:  # fx cannot follow control flow on values, among much else
        return None
    if str(graphs[0]) != str(graphs[1]):
        return None
    try:
        return _interpret(graphs[0], caller, list(inputs), path)
    except _Unsupported:
        return None


def _interpret(graph: fx.Graph, caller: nn.Module, inputs: list[Term], path: str) -> list[Term]:
    values: dict[fx.Node, Any] = {}
    for node in graph.nodes:
        args: Any = fx.node.map_arg(node.args, values.__getitem__)
        options: Any = fx.node.map_arg(node.kwargs, values.__getitem__)
        if node.op == "placeholder":
            values[node] = inputs.pop(0)
        elif node.op == "output":
            results = list(args[0]) if isinstance(args[0], list | tuple) else [args[0]]
            _require(all(isinstance(result, Term) for result in results))
        elif node.op == "call_module":
            name = path + node.target.removeprefix("inner")
            values[node] = _module(caller.get_submodule(node.target), args, name)
        else:
            home = getattr(node.target, "__module__", None) or "torch"
            _require(node.op != "get_attr" and home.lstrip("_").startswith(("torch", "operator")))
            values[node] = _function(getattr(node.target, "__name__", node.target), args, options)
    return results


def _require(condition: Any) -> None:
    if not condition:
        raise _Unsupported


def _is_vector(value: Any) -> bool:
    return isinstance(value, Term) and len(value.shape or ()) == 1


def _module(module: nn.Module, args: Any, name: str) -> Term:
    _require(len(args) == 1 and isinstance(args[0], Term) and not getattr(module, "inplace", False))
    if type(module) is nn.Linear and _is_vector(args[0]):
        bias = None if module.bias is None else f"{name}.bias"
        return terms.affine(args[0], module.out_features, f"{name}.weight", bias)
    _require(type(module) in _MODULES)
    return pointwise(_MODULES[type(module)], args[0])


def _function(name: str, args: Any, options: dict[str, Any]) -> Any:
    options = {key: value for key, value in options.items() if (key, value) != ("inplace", False)}
    if name in _UNARY and len(args) == 1 and not options and isinstance(args[0], Term):
        return pointwise(name, args[0])
    if name in _BINARY and len(args) == 2 and not options:
        _require(all(isinstance(arg, Term | int | float) for arg in args))
        _require(len({arg.shape for arg in args if isinstance(arg, Term)}) == 1)
        return pointwise(_BINARY[name], *args)
    if name == "getitem" and isinstance(args[0], tuple) and isinstance(args[1], int):
        return args[0][args[1]]
    rest = [*args[1:], *options.values()]
    if name == "cat" and rest in ([1], [-1]) and all(map(_is_vector, args[0])):
        return terms.concat(args[0])
    _require(name == "chunk" and set(options) <= {"dim"} and rest[1:] in ([1], [-1]))
    _require(_is_vector(args[0]))
    sizes = [len(part) for part in torch.empty(args[0].width).chunk(rest[0])]
    return tuple(terms.columns(args[0], sum(sizes[:k]), (size,)) for k, size in enumerate(sizes))
