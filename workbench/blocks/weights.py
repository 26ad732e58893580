"""The parameters and vocabularies of a design, by block path."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from workbench.blocks.vocabulary import Vocabulary

Maker = Callable[[torch.Generator, Vocabulary | None], nn.Module]

# A user's module has one `training` flag, and predictions may be asked for while it trains.
_MODE_LOCK = threading.RLock()


class Parameters(nn.Module):
    """The named tensors of one block."""

    def __init__(self, frozen: tuple[str, ...] = (), **tensors: torch.Tensor | None) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            made = None if tensor is None else nn.Parameter(tensor, name not in frozen)
            self.register_parameter(name, made)
        self.shapes = {name: tuple(made.shape) for name, made in self.named_parameters()}

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={tuple(p.shape)}" for name, p in self.named_parameters())


def glorot(generator: torch.Generator, *shape: int) -> torch.Tensor:
    return nn.init.xavier_uniform_(torch.empty(shape), generator=generator)


class Weights(nn.Module):
    """One submodule for each block that has weights, named by the block's path."""

    anchor: torch.Tensor

    def __init__(
        self,
        makers: Mapping[str, tuple[Any, Maker]],
        vocabularies: dict[str, Vocabulary],
        seed: int,
    ) -> None:
        super().__init__()
        self.vocabularies = vocabularies
        # Follows .to() and .double(), even in a design without parameters.
        self.register_buffer("anchor", torch.zeros(()), persistent=False)
        for path, (_, make) in makers.items():
            # Seeded by path, so that editing one block leaves the others' weights as they were.
            generator = torch.Generator().manual_seed(zlib.crc32(f"{seed} {path}".encode()))
            self._modules[path] = make(generator, vocabularies.get(path))

    @property
    def dtype(self) -> torch.dtype:
        return self.anchor.dtype

    @property
    def device(self) -> torch.device:
        return self.anchor.device

    def at(self, path: str) -> Any:
        return self._modules.get(path)

    def check_shapes(self) -> None:
        """Programs are compiled for the shapes that the design gave its parameters."""
        for path, module in self._modules.items():
            for name, shape in module.shapes.items() if isinstance(module, Parameters) else ():
                if (now := tuple(getattr(module, name).shape)) != shape:
                    raise ValueError(
                        f"'{path}.{name}' has shape {now}, but the design needs {shape}. "
                        "To change a size, build a model from a changed design."
                    )

    def check_trainable(self, names: Iterable[str]) -> None:
        """Gradients are found by name, so those of a tied or derived weight would be lost."""
        own = dict(self.named_parameters())
        for name in (name for name in names if name not in own):
            raise ValueError(
                f"'{name}' has been tied to another weight, pruned or parametrised, so it cannot "
                "be trained. Use .shared(name) in the design, or change a torch module before it "
                "joins the design."
            )

    def finder(self, name: str) -> Callable[[], torch.Tensor]:
        """A quick way to a parameter that still works if the parameter is replaced."""
        owner, _, attribute = name.rpartition(".")
        path, _, inside = owner.partition(".")
        module = self.at(path).get_submodule(inside)
        return lambda: (
            module._parameters[attribute]
            if attribute in module._parameters
            else getattr(module, attribute)
        )


@contextmanager
def in_mode(module: nn.Module | None, training: bool) -> Iterator[None]:
    with _MODE_LOCK:
        parts = [] if module is None else [(part, part.training) for part in module.modules()]
        for part, _ in parts:
            part.training = training
        try:
            yield
        finally:
            for part, earlier in parts:
                part.training = earlier
