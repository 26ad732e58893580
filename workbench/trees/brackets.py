"""Read bracketed trees, as in the Penn Treebank and the Stanford Sentiment Treebank."""

import re

from . import limits
from .comments import PAIR_KEY, parse_comments
from .errors import quoted
from .found import Found
from .phrases import PhraseBuilder
from .source import too_many_nodes, too_many_sentences

# ASCII white space only: a no-break space can be inside a word.
_NAMED = re.compile(
    r"\(\s*+(?P<tag>[^\s()]++)\s++(?P<leaf>[^\s()]++)\s*+\)"
    r"|\(\s*+(?P<open>[^\s()]*+)|(?P<close>\))|(?P<word>[^\s()]++)",
    re.ASCII,
)
_NAMELESS = re.compile(r"\((?P<open>)|(?P<close>\))|(?P<word>[^\s()]++)", re.ASCII)
_CONTENT = re.compile(r"\S", re.ASCII)
_TREE_AT_MARGIN = re.compile(r"^[(#]", re.MULTILINE)
_REMARKS = ("#", "*x*", ";", "%")


class _BadTree(Exception):
    def __init__(self, cause: str, place: int) -> None:
        self.cause, self.place = cause, place


def read_brackets(text: str, found: Found) -> None:
    """Add the trees of a file. Balance alone ends a tree, so it may take any number of lines."""
    _Reader(text, found).read()


class _Reader:
    def __init__(self, text: str, found: Found) -> None:
        self.text, self.found = text, found
        self.counted, self.line = 0, 1
        # After a tree that never closes, the margin bounds the others: none is scanned twice.
        self.trust_margin = False
        self.margin = (0, 0)  # no tree starts at the margin between these places
        # "( ( the cat ) sat )", as in SNLI, has words where other files have names.
        nameless = not re.search(r"\([^\s()]", text) and re.search(r"\(\s++[^\s()a-z]*+[a-z]", text)
        self.tokens = _NAMELESS if nameless else _NAMED

    def read(self) -> None:
        text, place = self.text, 0
        comments: list[str] = []
        while content := _CONTENT.search(text, place):
            start = content.start()
            if text.startswith(_REMARKS, start):
                place = self._line_stop(start)
                comments += [text[start:place]] if text[start] == "#" else []
                continue
            try:
                builders, place = self._run(start)
            except _BadTree as bad:
                self.found.fail(self._line_at(bad.place), bad.cause)
                place = self._next_at_margin(max(start, bad.place))
            else:
                for opening, builder in builders:
                    meta = parse_comments(comments)
                    meta.pop(PAIR_KEY, None)  # written to CoNLL-U, it would pair the trees up
                    self.found.add(builder.tree(meta), self._line_at(opening))
            comments = []

    def _run(self, start: int) -> tuple[list[tuple[int, PhraseBuilder]], int]:
        """Read trees up to one that starts a line. A stray bracket casts doubt on them all."""
        builders = []
        limit = self._next_at_margin(start) if self.trust_margin else len(self.text)
        while True:
            builder, stop = self._tree(start, limit)
            builders.append((start, builder))
            if len(builders) > limits.MAX_SENTENCES:
                raise too_many_sentences(self.found.path)
            content = _CONTENT.search(self.text, stop)
            if not content:
                return builders, stop
            start = content.start()
            if "\n" in self.text[stop:start] and content[0] != ")":
                return builders, stop

    def _tree(self, start: int, stop: int) -> tuple[PhraseBuilder, int]:
        text, builder = self.text, PhraseBuilder()
        if text[start] == ")":
            raise _BadTree('unbalanced bracket: a ")" closes nothing', start)
        if text[start] != "(":
            stray = quoted(text[start : self._line_stop(start)])
            raise _BadTree(f'{stray} is outside the brackets. A tree starts with "(".', start)
        depth = nodes = 0
        previous = None
        for token in self.tokens.finditer(text, start, stop):
            kind = token.lastgroup
            if kind == "leaf":
                builder.word(token["leaf"], token["tag"])
            elif kind == "open":
                builder.open(token["open"])
                depth += 1
            elif kind == "word":
                builder.word(token["word"])
            elif previous == "open":
                raise _BadTree("a pair of brackets has no word inside", token.start())
            else:
                builder.close()
                depth -= 1
            if not depth:
                if not builder.words:
                    raise _BadTree("the tree has only traces (-NONE-), and no words", start)
                return builder, token.end()
            previous = kind
            nodes += kind != "close"
            if nodes > limits.MAX_NODES:
                self.trust_margin = True
                raise _BadTree(f'{too_many_nodes()}, or is missing a ")"', start)
        self.trust_margin = True
        raise _BadTree('unbalanced bracket: the tree that opens here is missing a ")"', start)

    def _line_stop(self, place: int) -> int:
        stop = self.text.find("\n", place)
        return len(self.text) if stop < 0 else stop

    def _next_at_margin(self, place: int) -> int:
        if not self.margin[0] <= place < self.margin[1]:
            match = _TREE_AT_MARGIN.search(self.text, place + 1)
            self.margin = (place, match.start() if match else len(self.text))
        return self.margin[1]

    def _line_at(self, place: int) -> int:
        self.line += self.text.count("\n", self.counted, place)
        self.counted = place
        return self.line
