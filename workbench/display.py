"""How objects below `widgets/` display themselves, without importing it until they are shown."""

import os
from typing import Any


def mimebundle(obj: object) -> dict[str, Any]:
    """Return what `_repr_mimebundle_` should for a tree, inspection, run and so on."""
    from workbench.widgets.bundles import bundle

    return {"text/plain": repr(obj), **bundle(obj)}


def save_html(obj: object, path: str | os.PathLike[str], **extras: Any) -> None:
    """Save a view of `obj` as one HTML file that needs neither a kernel nor a network.

    A run's report takes `scores={"test": model.evaluate(test)}` and a `title`.
    """
    from workbench.files import replacing
    from workbench.widgets.pages import page

    text = page(obj, **extras)
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
