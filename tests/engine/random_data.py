"""Random nested records, with a field for each kind of input that a design can read."""

import workbench as wb

WORDS = ["a", "b", "c", "d", "E"]
RELATIONS = ["nsubj", "obj", "det"]


def random_tree(random):
    """A dependency forest with crossing arcs, or a tree of phrases."""
    size = random.choice([1, 2, 3, 4, 6])
    words = random.choices(WORDS, k=size)
    columns = {
        "relations": random.choices(RELATIONS, k=size),
        "feats": random.choices([None, "A=1", "A=1|B=2"], k=size),
    }
    if random.random() < 0.7:
        order = random.sample(range(1, size + 1), size)
        heads = {word: random.choice([0, *order[:k] * 4]) for k, word in enumerate(order)}
        return wb.Tree(words, [heads[word] for word in sorted(heads)], **columns)
    parents, row = [-1] * size, list(range(size))
    while len(row) > 1:
        start = random.randrange(len(row) - 1)
        stop = random.randint(start + 2, len(row))
        for child in row[start:stop]:
            parents[child] = len(parents)
        row[start:stop] = [len(parents)]
        parents.append(-1)
    return wb.Tree.from_nodes(words, parents, **columns)


def random_record(random, depth=2):
    tree = random_tree(random)
    start = random.randrange(len(tree))
    return {
        "word": random.choice([*WORDS, None]),
        "words": random.choices(WORDS, k=random.choice([0, 1, 2, 3, 5])),
        "number": random.uniform(-2, 2),
        "vector": [random.uniform(-2, 2) for _ in range(3)],
        "kind": random.randrange(3),
        "tree": tree,
        "span": (start, random.randint(start + 1, len(tree))),
        "child": random_record(random, depth - 1) if depth and random.random() < 0.5 else None,
        "children": [random_record(random, depth - 1) for _ in range(random.randint(0, depth + 1))]
        if depth
        else [],
        "label": random.randrange(3),
    }
