"""Train a recursive classifier over nested dicts, with 39 classes that depend on the structure.

    python tests/benchmarks/nested_dicts.py [--dev]

The data is synthetic. Each of 39 words has one of 13 topics and one of 3 tones. A branch's
relation "d" says which side it takes its topic from, and which its tone. The class is the root's
topic and tone, so the same words and relations in another arrangement have another class.
"""

import argparse
import random
import time

import workbench as wb

TOPICS, TONES, DEPTH = 13, 3, 5
# The side that gives the topic, and the side that gives the tone.
RELATIONS = {"aside": ("me", "me"), "quote": ("child", "child"), "modifier": ("me", "child")}


def grow(chance, depth):
    """A tree, and its topic and tone."""
    if depth == DEPTH or (depth and chance.random() < 0.4):
        topic, tone = chance.randrange(TOPICS), chance.randrange(TONES)
        return {"is_leaf": True, "w": f"w{topic}.{tone}"}, topic, tone
    sides = {side: grow(chance, depth + 1) for side in ("child", "me")}
    relation = chance.choice(list(RELATIONS))
    topic, tone = (sides[side][k] for k, side in enumerate(RELATIONS[relation], 1))
    node = {"is_leaf": False, "d": relation, "child": sides["child"][0], "me": sides["me"][0]}
    return node, topic, tone


def examples(count):
    """No tree occurs twice."""
    chance, found = random.Random(0), {}
    while len(found) < count:
        tree, topic, tone = grow(chance, 0)
        found[repr(tree)] = {"x": tree, "label": topic * TONES + tone}
    distinct = list(found.values())
    chance.shuffle(distinct)
    return distinct


def symbols(node):
    if node["is_leaf"]:
        return [node["w"]]
    return [node["d"], *symbols(node["child"]), *symbols(node["me"])]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dev", action="store_true", help="score on dev instead of test")
    arguments = parser.parse_args()
    data = examples(24_000)
    train, dev, test = data[:20_000], data[20_000:22_000], data[22_000:]

    # fmt: off
    encode = wb.Recursive(lambda encode: wb.OneOf(lambda node: node["is_leaf"], {
        True: wb.Embed("w", 50),
        False: wb.AllOf(wb.Get("child") >> encode, wb.Get("me") >> encode, wb.Embed("d", 16))
               >> wb.Concat() >> wb.Linear(50) >> wb.Tanh()}))
    # fmt: on
    bag = wb.Transform(symbols) >> wb.Map(wb.Embed(width=50)) >> wb.Mean()
    for name, encoder in {"recursive": encode, "bag of symbols": bag}.items():
        started = time.process_time()
        model = wb.Model(wb.Get("x") >> encoder >> wb.Classify(), train)
        run = wb.train(model, train, dev=dev, progress=False)
        accuracy = model.evaluate(dev if arguments.dev else test)["accuracy"]
        print(
            f"{name}: {accuracy:.2%} over {len(model.classes)} classes, best epoch "
            f"{run.best_epoch}, {time.process_time() - started:.0f} s of CPU"
        )


if __name__ == "__main__":
    main()
