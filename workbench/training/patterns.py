"""Patterns over block paths, in which `*` is the only wildcard."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from typing import TypeVar

Value = TypeVar("Value")


def matches(pattern: str, path: str) -> bool:
    """Say whether the pattern covers the whole path."""
    # Unlike ".*" for each star, fnmatch does not backtrack. Its other wildcards are escaped.
    return fnmatchcase(path, re.sub(r"[?[]", r"[\g<0>]", pattern))


def assign(
    rules: Iterable[tuple[str, Value]], paths: Collection[str], option: str, *, inside: bool
) -> dict[str, Value]:
    """Give each path the value of the last rule that matches it.

    With `inside`, a pattern that names a block also covers the blocks within it.
    """
    assigned = {}
    for pattern, value in rules:
        forms = [pattern, f"{pattern}/*"] if inside else [pattern]
        found = [path for path in paths if any(matches(form, path) for form in forms)]
        if not found:
            choices = "".join(f"\n  {path}" for path in dict.fromkeys(paths))
            raise ValueError(
                f"{option}: the pattern {pattern!r} matches nothing. "
                + (f"It can match:{choices}" if choices else "This design has no such blocks.")
            )
        assigned.update(dict.fromkeys(found, value))
    return assigned
