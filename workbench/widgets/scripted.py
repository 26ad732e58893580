"""The base of the widgets that have a script of their own."""

from typing import Any
from uuid import uuid4

import anywidget
import traitlets


class Scripted(anywidget.AnyWidget):
    """A subclass sets `_esm = module(...)`. The script needs `own_id` to outlive a slow start."""

    own_id = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        own_id = uuid4().hex
        super().__init__(model_id=own_id, own_id=own_id, **traits)
