"""The Inspect tab's tools. Each shows one of `wb.analysis` for the example or node in focus."""

from collections.abc import Callable
from typing import Any

from .accuracy import Accuracy
from .compare import Compare
from .contributions import Contributions
from .errors import Errors
from .similar import Similar
from .state_map import StateMap
from .tool import Shown, Tool
from .what_if import WhatIf

TOOLS: dict[str, Callable[[Any], Tool]] = {
    "Errors": Errors,
    "What if": WhatIf,
    "Contributions": Contributions,
    "Compare": Compare,
    "Similar": Similar,
    "Map": StateMap,
    "Accuracy": Accuracy,
}

__all__ = ["TOOLS", "Shown", "Tool"]
