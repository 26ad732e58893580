"""Words per second of the bundled parser, spaCy and UDPipe, on EWT's test set and one thread.

    python tests/benchmarks/parsing_speed.py PEERS_PYTHON FOLDER

PEERS_PYTHON is a Python that has spacy and ufal.udpipe. Their models are trained on an eighth of
EWT the first time, in about two minutes, and kept in FOLDER. The passes take turns.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import torch

import workbench as wb

PASSES = 3


def main(python, folder):
    def peers(command):
        script = Path(__file__).with_name("parsing_peers.py")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        return subprocess.check_output([python, script, command, folder], env=one_thread)

    if not (folder / "spacy").exists():
        folder.mkdir(parents=True, exist_ok=True)
        data = wb.dataset("ewt")
        data.train[::8].write(folder / "train.conllu")
        data.test.write(folder / "test.conllu")
        peers("train")
    torch.set_num_threads(1)
    parser, test = wb.Parser.english("cpu"), wb.read(folder / "test.conllu")
    parser.parse(test[:50])
    passes = []
    for _ in range(PASSES):
        start = time.perf_counter()
        parser.parse(test)
        passes.append({"Workbench": time.perf_counter() - start} | json.loads(peers("time")))
    words = sum(map(len, test))
    speeds = {name: [words / each[name] for each in passes] for name in passes[0]}
    for name, found in speeds.items():
        print(f"{name}: {median(found):,.0f} words/s ({min(found):,.0f} to {max(found):,.0f})")
    ours, *theirs = map(median, speeds.values())
    print(f"{ours / max(theirs):.2f} times the faster peer")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
