"""Train wb.Parser with its defaults on UD treebanks, and score it from gold words alone.

    python tests/benchmarks/parsing.py $WORKBENCH_DATA/ud-english-ewt [--save FILE]

The dev set, if there is one, picks the epoch. --save writes the weights in half precision.
"""

import argparse
import time
from pathlib import Path

import torch

import workbench as wb


class Report(wb.Callback):
    def on_epoch(self, run):
        print(", ".join(f"{k} {v:.4g}" for k, v in run.history.iloc[-1].items()), flush=True)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--system")
    arguments.add_argument("--save", type=Path)
    given = arguments.parse_args()
    parts = {
        part: wb.read(path)
        for part in ("train", "dev", "test")
        for path in given.folder.glob(f"*-{part}.conllu*")
    }
    train = parts.pop("train")
    wall, cpu = time.perf_counter(), time.process_time()
    parser = wb.Parser(train, given.system, device="cpu")
    run = wb.train(parser, train, parts.get("dev"), progress=False, callbacks=[Report()])
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(run, f"{parser.components[-1].system}, projectivised {parser.projectivised}", sep="\n")
    print(f"Training: {wall:.0f} s, {cpu:.0f} CPU s, {torch.get_num_threads()} thread(s)")
    if given.save:
        parser.half().save(given.save)
        parser.float()
    for part, data in parts.items():
        for beam in (None, 8):
            scores = parser.evaluate(data, beam)
            found = ", ".join(
                f"{name.upper()} {scores[name]:.2%}" for name in ("upos", "uas", "las")
            )
            print(f"{part}, {f'beam {beam}' if beam else 'greedy'}: {found}", flush=True)


if __name__ == "__main__":
    main()
