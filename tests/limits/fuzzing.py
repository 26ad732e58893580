"""Seeded changes to valid inputs. WORKBENCH_FUZZ=100 tries a hundred times as many."""

import copy
import os
import random
import re

SCALE = int(os.environ.get("WORKBENCH_FUZZ", 1))

ODD_TEXT = [
    *"\t\n\r ()#_019-.,;|=\"'[]{}@*:\\/\0\x0b\x0c\x1c\x85\xa0²٣ı\u2028\ufeff\u0301",
    *["", "\n\n", "\r\n", "-1", "1e999", "1e+999", "nan", "ınf", "9" * 30, "9" * 5000, "|||"],
]
ODD_VALUES = [
    *[None, True, False, 0, 1, 2, -1, 3.5, 10**6, 10**12, -(10**12), 10**400, 1e308, float("nan")],
    *["", "word", "a.b", "\ud800", "\t", [], [0], [[1]], ["a", "a"], [None], {}, {"a": [1]}],
]
_FIELD = re.compile(rb"[^\s,;|()=]+")


def for_seeds(count, check):
    """Call `check(random)` with each seed, and name the seed that fails."""
    for seed in range(count * SCALE):
        try:
            check(random.Random(seed))
        except BaseException as error:
            error.add_note(f"with seed {seed}")
            raise


def encoded(pieces):
    return [piece.encode() for piece in pieces] + [b"\xff", b"\xc3"]


def mutated(chance, samples, pieces):
    """A sample with a few of its bytes, fields or lines changed."""
    data = chance.choice(samples)
    for _ in range(chance.choice([1, 1, 1, 2, 2, 3, 6])):
        data = chance.choice([_bytes, _field, _field, _lines])(chance, data, samples, pieces)
    return data


def _bytes(chance, data, samples, pieces):
    place = chance.randint(0, len(data))
    removed = chance.choice([0, 0, 1, 1, 3, 40, len(data)])
    return data[:place] + chance.choice(pieces) + data[place + removed :]


def _field(chance, data, samples, pieces):
    if not (fields := list(_FIELD.finditer(data))):
        return data
    field = chance.choice(fields)
    other = chance.choice([chance.choice(pieces), chance.choice(fields)[0], field[0] * 2])
    return data[: field.start()] + other + data[field.end() :]


def _lines(chance, data, samples, pieces):
    lines = data.split(b"\n")
    place = chance.randrange(len(lines))
    others = chance.choice([data, data, chance.choice(samples)]).split(b"\n")
    lines[place : place + chance.randint(0, 1)] = chance.choices(others, k=chance.randint(0, 2))
    return b"\n".join(lines)


def places(value):
    """Yield each (container, key) within some JSON data."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutate_json(chance, value, words=()):
    """Replace, remove, wrap or repeat one part of some JSON data, in place."""
    if not (found := list(places(value))):
        return
    owner, key = chance.choice(found)
    elsewhere, other = chance.choice(found)
    old, kind = owner[key], chance.random()
    if kind < 0.15:
        del owner[key]
    elif kind < 0.25:
        owner[key] = [old]
    elif kind < 0.3 and isinstance(owner, list):
        owner.insert(key, copy.deepcopy(old))
    elif kind < 0.45:
        owner[key] = copy.deepcopy(elsewhere[other])
    elif kind < 0.7 and type(old) is int:
        owner[key] = chance.choice([old + 1, old - 1, 30, 10**3, 10**5, 10**7, 10**12])
    elif kind < 0.7 and isinstance(old, str) and words:
        owner[key] = chance.choice(words)
    else:
        owner[key] = copy.deepcopy(chance.choice(ODD_VALUES))
