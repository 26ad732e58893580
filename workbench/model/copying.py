"""How a model is copied and pickled, although its graph and kernels cannot be."""

import copy
from typing import Any

from torch import nn

from workbench.blocks.building import finish
from workbench.blocks.torch_modes import lasting_tensors


class Copyable(nn.Module):
    """A base of Model, whose `_trace` and `_adopt` make the attributes in `_rebuilt` again."""

    def __getstate__(self: Any) -> dict[str, Any]:
        kept = ["dropout", "class_weights", "_modules", "_parameters", "_buffers"]
        added = vars(self).keys() - self._rebuilt  # by a subclass, or by the user
        kept += [name for name in added if not hasattr(type(self), name)]
        return {
            "origin": (self.design, self.form, self.seed, self.kernels),
            "attributes": {name: vars(self)[name] for name in kept},
            "training": self.training,
        }

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        nn.Module.__init__(self)
        self._trace(*state["origin"])
        weights = state["attributes"]["_modules"]["weights"]
        finish(self.graph, weights.vocabularies)
        self._adopt(weights, weights.device)
        vars(self).update(state["attributes"])
        self.train(state["training"])

    @lasting_tensors()
    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        state = self.__getstate__()
        memo |= {id(fixed): fixed for fixed in (state["origin"], self.vocabularies)}
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(state, memo))
        return twin

    def __copy__(self) -> Any:
        return copy.deepcopy(self)
