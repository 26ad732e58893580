"""Time GloVe to the reference C tool's final cost. Needs EWT, GUM and SST.

    python tests/benchmarks/glove.py

The C tool (stanfordnlp/GloVe, two threads on two AMD EPYC cores) took 1.95 s to count and shuffle
this corpus and 1.05 s for each of 15 passes. Compare times only on like hardware.
"""

import time

import workbench as wb
from workbench.vectors.glove import fit_glove

C_COST, C_SECONDS = 0.023795, 1.95 + 15 * 1.05


class StopAtCost(wb.Callback):
    def on_epoch(self, run):
        if run.history["loss"].iloc[-1] <= C_COST:
            run.stop()


def main():
    trees = [tree for name in ("ewt", "gum", "sst") for tree in wb.dataset(name).train]
    began = time.perf_counter()
    vectors = fit_glove(trees, 50, 10, 2, 30, lowercase=True, callbacks=[StopAtCost()])
    seconds = time.perf_counter() - began
    print(vectors.history.to_string(index=False))
    cost = vectors.history["loss"].iloc[-1]
    print(f"{len(vectors):,} words; cost {cost:.6f} after {seconds:.1f} s, counting included")
    print(f"C tool: cost {C_COST} after {C_SECONDS:.1f} s")


if __name__ == "__main__":
    main()
