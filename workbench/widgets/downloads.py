"""Buttons that make a file in the kernel and hand it to the browser."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from .assets import module
from .controls import Message
from .scripted import Scripted

Maker = Callable[[], tuple[str, bytes]]  # gives a file's name and contents
_PIECE = 2**20  # bytes; some proxies refuse larger messages


class Downloads(Scripted):
    """A button for each of `makers`. What goes wrong shows in `message`."""

    _esm = module("downloads.js")
    names = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, makers: Mapping[str, Maker], message: Message) -> None:
        super().__init__(names=list(makers))
        self.makers, self._message = makers, message
        self.on_msg(self._answer)

    def _answer(self, _: object, asked: dict[str, Any], __: object) -> None:
        name = None
        with self._message.catching():
            name, content = self.makers[asked["name"]]()
            for start in range(0, len(content), _PIECE):
                self.send({"ticket": asked["ticket"]}, [content[start : start + _PIECE]])
        self.send({"ticket": asked["ticket"], "file": name})
