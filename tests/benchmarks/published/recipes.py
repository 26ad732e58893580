"""The designs and options of each task, all chosen on dev.

Each function takes the block that gives a word its vector, and returns named (design, options).
"""

import workbench as wb


def joined(*inputs):
    return wb.AllOf(*inputs) >> wb.Concat()


def classify(dropout):
    return wb.Dropout(dropout) >> wb.Classify()


def with_relations(words):
    return joined(words, wb.Embed("relation", 32))


def sst(words):
    design = words >> wb.NaryTreeLSTM(100, dropout=0.15) >> classify(0.3)
    return {"binary Tree-LSTM": (design, {"block_lr": {"Embed": 0.015}, "l2": 1e-4})}


def sst_from_encoder(features):
    narrowed = features >> wb.Dropout(0.1) >> wb.Linear(128, bias=False)
    tree = narrowed >> wb.NaryTreeLSTM(128, dropout=0.1) >> classify(0.2)
    # At the root this is a bag of words, whatever the tree; phrases only lend their labels.
    mean_of_words = wb.BottomUp(
        nodes=wb.Constant(1) + (wb.Children("nodes") >> wb.Sum()),
        total=wb.Use("x") + (wb.Children("total") >> wb.Sum()),
        mean=wb.AllOf(wb.Use("total"), 2 / (wb.Use("nodes") + 1)) >> wb.Scale(),
    )
    phrases = narrowed >> mean_of_words >> wb.Linear(128) >> wb.ReLU() >> classify(0.2)
    bag = features >> wb.BagOfWords() >> wb.Dropout(0.1) >> wb.Linear(128) >> wb.ReLU()
    return {
        "binary Tree-LSTM": (tree, {"epochs": 6, "lr": 0.001}),
        "mean of words, phrase labels": (phrases, {"epochs": 6, "lr": 0.001}),
        "mean of words, sentence labels": (bag >> classify(0.2), {"epochs": 12, "lr": 0.001}),
    }


def sst_dependency(words):
    design = words >> wb.ChildSumTreeLSTM(100, dropout=0.2) >> classify(0.3)
    return {"child-sum Tree-LSTM": (design, {"block_lr": {"Embed": 0.01}})}


def sick(words):
    encoder = with_relations(words) >> wb.ChildSumTreeLSTM(150) >> wb.Max()
    return {"child-sum Tree-LSTM": (wb.Map(encoder) >> wb.Similarity(), {"epochs": 10})}


def sick_from_encoder(features):
    both = wb.Map(features >> wb.Dropout(0.1) >> wb.ChildSumTreeLSTM(150) >> wb.Max())
    options = {"epochs": 10, "lr": 0.001}
    heads = wb.AllOf(wb.Similarity(), wb.Entailment(weight=0.5))
    return {
        "child-sum Tree-LSTM": (both >> wb.Similarity(), options),
        "also trained on entailment": (both >> heads, options),
    }


def sentences(words):
    states = with_relations(words) >> wb.ChildSumTreeLSTM(100, dropout=0.2)
    return {"child-sum Tree-LSTM": (states >> wb.Max() >> classify(0.3), {})}


def sentences_from_encoder(features):
    states = features >> wb.Dropout(0.1) >> wb.ChildSumTreeLSTM(100)
    return {"child-sum Tree-LSTM": (states >> wb.Max() >> classify(0.3), {"lr": 0.001})}


def gum(words):
    inputs = joined(words, wb.Embed("relation", 32), wb.Embed("xpos", 32), wb.Features(32))
    states = inputs >> wb.ChildSumTreeLSTM(100, dropout=0.2)
    return {"child-sum Tree-LSTM": (states >> wb.Root() >> classify(0.3), {})}


FROM_WORDS = {
    "sst-fine": sst,
    "sst-binary": sst,
    "sst-dependency-fine": sst_dependency,
    "sst-dependency-binary": sst_dependency,
    "sick": sick,
    "trec": sentences,
    "cr": sentences,
    "gum": gum,
}
FROM_ENCODER = {
    "sst-fine": sst_from_encoder,
    "sst-binary": sst_from_encoder,
    "sick": sick_from_encoder,
    "trec": sentences_from_encoder,
    "cr": sentences_from_encoder,
}
