"""A box to paste text into, which refuses more than one message to the kernel can carry."""

import traitlets

from .assets import module
from .scripted import Scripted

MOST_CHARACTERS = 3_000_000  # Jupyter drops the connection at 10 MB, and a letter takes up to 3


class Pasted(Scripted):
    _esm = module("pasted.js")
    value = traitlets.Unicode().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)
    most_characters = traitlets.Int(MOST_CHARACTERS).tag(sync=True)
