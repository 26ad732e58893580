"""Comment lines such as `# sent_id = 7`, and the `meta` that they stand for."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

COLUMNS_KEY = "global.columns"
LABEL_KEY = "label"
NODE_LABEL_KEY = "Label"  # in MISC
# What CoNLL-U has no place for travels as JSON in these two comments.
NODES_KEY = "workbench.nodes"
PAIR_KEY = "workbench.pair"

_WITH_COLON = re.compile(r"#\s*(\w+):\s(.*)")
_LINE_BREAKS = re.compile(r"[\r\n\0]+")


def parse_comments(comments: Iterable[str]) -> dict[str, Any]:
    """Return the keys and values of `# key = value` and `# key: value` comments."""
    meta = {}
    for comment in comments:
        key, equals, value = comment[1:].partition("=")
        if equals:
            meta[key.strip()] = value.strip()
        elif match := _WITH_COLON.match(comment):
            meta[match[1]] = match[2].strip()
    return meta


def updated_comments(comments: Iterable[str], meta: Mapping[str, Any]) -> list[str]:
    """Return comments that stand for `meta`, leaving alone those that already do."""
    comments = list(comments)
    before = parse_comments(comments)
    pending = {key: value for key, value in meta.items() if value is not None}
    changed = {key for key in before if key not in pending or str(pending[key]) != before[key]}
    lines = []
    for comment in comments:
        key = next(iter(parse_comments([comment])), None) if changed else None
        if key not in changed:
            lines.append(comment)
        elif key in pending:
            lines.append(_comment(key, pending.pop(key)))
    return lines + [_comment(key, value) for key, value in pending.items() if key not in before]


def _comment(key: Any, value: Any) -> str:
    return _LINE_BREAKS.sub(" ", f"# {str(key).replace('=', '_')} = {value}")
