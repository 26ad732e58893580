"""A piece of Python on show, to be copied or saved."""

import traitlets

from .assets import module
from .scripted import Scripted


class CodeView(Scripted):
    _esm = module("compose_code.js")
    text = traitlets.Unicode().tag(sync=True)
