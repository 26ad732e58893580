"""Small data that the block and model tests share."""

import workbench as wb

OWL = wb.Tree(
    ["the", "owl", "hoots"],
    [2, 3, 0],
    relations=["det", "nsubj", "root"],
    tags=["DET", "NOUN", "VERB"],
    feats=[None, "Number=Sing", "Number=Sing|Person=3"],
    label="calm",
    node_labels=["calm", None, "calm"],
    meta={"score": 1.5, "span": (0, 2)},
)
BATS = wb.Tree(
    ["Bats", "fly", "at", "night"],
    [2, 0, 4, 2],
    relations=["nsubj", "root", "case", "obl"],
    tags=["NOUN", "VERB", "ADP", "NOUN"],
    label="busy",
    node_labels=["calm", "busy", None, "calm"],
    meta={"score": 4.0, "span": 3},
)
TREES = wb.Treebank([OWL, BATS])
PAIRS = wb.Pairs(
    [
        wb.Pair(OWL, BATS, 3.6, {"entailment": "no"}),
        wb.Pair(BATS, BATS, 5.0, {"entailment": "yes"}),
        wb.Pair(BATS, OWL, 1.0, {"entailment": "yes"}),
    ]
)
STATES = wb.Embed("word", 6) >> wb.ChildSumTreeLSTM(4)
CLASSIFIER = STATES >> wb.Root() >> wb.Classify()


def leaf(word):
    return {"is_leaf": True, "w": word}


def branch(child, me, relation="of"):
    return {"is_leaf": False, "child": child, "me": me, "d": relation}


def dict_encoder(width=4):
    def step(encode):
        sides = wb.AllOf(wb.Get("child") >> encode, wb.Get("me") >> encode, wb.Embed("d", 3))
        joined = sides >> wb.Concat() >> wb.Linear(width) >> wb.Tanh()
        return wb.OneOf("is_leaf", {True: wb.Embed("w", width), False: joined})

    return wb.Recursive(step)


DICTS = [
    {"x": branch(leaf("a"), branch(leaf("b"), leaf("c"), "to")), "label": 0},
    {"x": leaf("b"), "label": 1},
]
