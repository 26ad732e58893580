"""When a recursion over one example is given up, by the encoder and the plain evaluator alike."""

MAX_STEPS = 1_000_000
MAX_DEPTH = 100_000

CIRCULAR = "this data refers to itself, or is passed on unchanged, so the recursion would not end."
ENDLESS = (
    f"the recursion has not ended within the limits of {MAX_STEPS:,} steps and depth "
    f"{MAX_DEPTH:,}. Each call must pass a smaller part of the data."
)
