"""Parse the dependency grammar of the synthetic reviews. Its own header explains the notation."""

import re
from collections import defaultdict
from typing import NamedTuple

_START = r"(?P<symbol>\w+)(?: \[(?P<conditions>[^]]+)\])? "
_RULE = re.compile(_START + r"(?P<weight>\d+) -> (?P<items>.+?)(?: = (?P<strength>[012]))?")
_WORDS = re.compile(_START + r"(?P<tag>[A-Z]+) (?P<strength>[012]) : (?P<forms>.+)")


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str
    strength: int


class Item(NamedTuple):
    symbol: str
    relation: str  # "" for the rule's head
    sign: int  # -1 where the item takes the opposite polarity


class Rule(NamedTuple):
    items: tuple[Item, ...]
    strength: int | None  # None: that of its strongest item


class Grammar:
    """The ways to expand each symbol, and the conditions under which each applies."""

    def __init__(self, text: str) -> None:
        self._options: dict[str, list[tuple[str, Word | Rule]]] = defaultdict(list)
        for number, line in enumerate(text.splitlines(), 1):
            if rule := _RULE.fullmatch(line):
                self._add_rule(rule, number)
            elif words := _WORDS.fullmatch(line):
                for written in words["forms"].split():
                    form, _, lemma = written.partition("/")
                    word = Word(form, lemma or form, words["tag"], int(words["strength"]))
                    self._options[words["symbol"]].append((words["conditions"] or "", word))
            elif line.strip() and not line.startswith("#"):
                raise ValueError(f"Grammar line {number} is neither a rule nor words: {line}")

    def _add_rule(self, match: re.Match[str], number: int) -> None:
        items = []
        for written in match["items"].split():
            symbol, _, relation = written.removeprefix("~").partition(":")
            if "/" in symbol:
                form, tag, *lemma = symbol.split("/")
                self._options[symbol] = [("", Word(form, lemma[0] if lemma else form, tag, 0))]
            items.append(Item(symbol, relation, -1 if written.startswith("~") else 1))
        if sum(not item.relation for item in items) != 1:
            raise ValueError(f"Grammar line {number} needs exactly one item without a relation.")
        rule = Rule(tuple(items), int(match["strength"]) if match["strength"] else None)
        options = [(match["conditions"] or "", rule)] * int(match["weight"])
        self._options[match["symbol"]] += options

    def choices(self, *facts: str) -> dict[str, list[Word | Rule]]:
        """Return each symbol's expansions under these facts, repeated by weight."""
        return {
            symbol: [
                option
                for conditions, option in options
                if all(set(facts) & set(either.split("|")) for either in conditions.split())
            ]
            for symbol, options in self._options.items()
        }
