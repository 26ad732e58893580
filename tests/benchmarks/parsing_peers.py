"""Train spaCy and UDPipe briefly, or time them. `parsing_speed.py` runs this in their environment.

    python parsing_peers.py train FOLDER    # FOLDER holds train.conllu and test.conllu
    python parsing_peers.py time FOLDER

Their speed hardly depends on how long they train. UDPipe predicts only UPOS, as the others do,
which is faster than its default of lemmas and features too.
"""

import json
import sys
import time
from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.tokens import Doc
from spacy.training import Example
from ufal import udpipe

TAGGER = "iterations=1;" + ";".join(
    f"{use}_{column}=0" for use in ("use", "provide") for column in ("lemma", "xpostag", "feats")
)


def sentences(path):
    reader, found = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(path.read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.append(sentence)
    return found


def example(nlp, sentence):
    words = list(sentence.words)[1:]
    gold = {
        "tags": [word.upostag for word in words],
        "heads": [(word.head or word.id) - 1 for word in words],
        "deps": [word.deprel if word.head else "ROOT" for word in words],
    }
    return Example.from_dict(Doc(nlp.vocab, words=[word.form for word in words]), gold)


def train(folder):
    data = sentences(folder / "train.conllu")
    model = udpipe.Trainer.train(
        "morphodita_parsito", data, udpipe.Sentences(), "none", TAGGER, "iterations=1"
    )
    (folder / "udpipe").write_bytes(model)
    config = init_config(lang="en", pipeline=["tagger", "parser"], optimize="efficiency")
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    examples = [example(nlp, sentence) for sentence in data]
    optimizer = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 16):
        nlp.update(batch, sgd=optimizer)
    nlp.to_disk(folder / "spacy")


def measure(folder):
    """Seconds to tag and parse the test set's gold words, without loading or reading."""
    model, nlp = udpipe.Model.load(str(folder / "udpipe")), spacy.load(folder / "spacy")
    data = sentences(folder / "test.conllu")
    docs = [Doc(nlp.vocab, words=[word.form for word in list(s.words)[1:]]) for s in data]
    list(nlp.pipe([doc.copy() for doc in docs[:50]]))
    start = time.perf_counter()
    for sentence in data:
        model.tag(sentence, model.DEFAULT)
        model.parse(sentence, model.DEFAULT)
    middle = time.perf_counter()
    list(nlp.pipe(docs, batch_size=1000))
    print(json.dumps({"UDPipe": middle - start, "spaCy": time.perf_counter() - middle}))


if __name__ == "__main__":
    {"train": train, "time": measure}[sys.argv[1]](Path(sys.argv[2]))
