"""A piece of Python on show, to be copied or saved."""

import anywidget
import traitlets

from .assets import asset


class CodeView(anywidget.AnyWidget):
    _esm = asset("dom.js", "compose_code.js")
    text = traitlets.Unicode().tag(sync=True)
