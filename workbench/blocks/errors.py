"""The two ways in which a design fails: it does not fit together, or the data does not fit it."""

import reprlib

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel = 1
brief = _BRIEF.repr  # of one step of nested data, without all that lies below it


class BlockTypeError(TypeError):
    """A design does not fit together. `path` is the block at fault."""

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path


class DataError(ValueError):
    """An example does not fit the design. `example` and `node` count from 0."""

    def __init__(
        self, cause: str, path: str = "", example: int | None = None, node: int | None = None,
        about: str = "",
    ) -> None:  # fmt: skip
        super().__init__(f"{locate(path, example, node, about)}: {cause}" if path else cause)
        self.path, self.example, self.node = path, example, node


class Misfit(ValueError):
    """One value does not fit. Whoever catches this knows where the value came from."""


def locate(path: str, example: int | None, node: int | None, about: str = "") -> str:
    places = [f"example {example}"] if example is not None else []
    if node is not None:
        places.append(f"node {node} ({about})" if about else f"node {node}")
    return ", ".join([*places, f"block '{path}'"])


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, Misfit) else f"{type(error).__name__}: {error}"
