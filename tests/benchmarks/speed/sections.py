"""The sections of the report. Each takes its measurements, and yields lines of Markdown."""

import sys
from tempfile import TemporaryDirectory

from . import floor, peers
from .processes import Failed, fresh
from .rows import ROWS, plain_trees

CELLS = ["Tree-LSTM", "Tree-GRU", "edited Tree-LSTM"]


def line(*cells):
    return f"| {' | '.join(cells)} |"


def header(*titles):
    return f"\n{line(*titles)}\n|---{'|--:' * (len(titles) - 1)}|"


def _peer(row, name, trees, vocabulary, options):
    """Seconds and a note, or None and the reason."""
    if reason := peers.obstacle(name, row, options.device):
        return None, reason
    try:
        return fresh("peers.measure", row, name, trees, vocabulary, options)
    except Failed as error:
        print(error, file=sys.stderr)
        return None, f"failed ({str(error).splitlines()[0][:60]})"


def _ours(row, options):
    """A title, seconds and a note for each of the row's lines."""
    if "workbench" not in options.contestants:
        return [(str(row), None, "not run")]
    if row.training:
        return [(str(row), *fresh("ours.training", row, options))]
    ready, cold = fresh("ours.prediction", row, options)
    return [(str(row), ready, ""), (f"{row}, encoding too", cold, "")]


def _speed(count, seconds, note):
    return f"{count / seconds:,.0f}" if seconds else note


def against_peers(options):
    """Trees per second, against other libraries"""
    names = [name for name in peers.PEERS if name in options.contestants]
    titles = [peers.PEERS[name][0] for name in names]
    rates, notes = fresh("floor.rates", options.device), []
    yield "A row is data-embedding-hidden-batch. The ratio is to its fastest peer; the target is 3."
    yield header("row", "workbench", *titles, "ratio", "floor", "share of floor")
    for row in options.rows:
        trees, vocabulary = plain_trees(row, options.trees)
        least = floor.operations(row, trees) / max(rates.values())
        ours = _ours(row, options)
        theirs = [_peer(row, name, trees, vocabulary, options) for name in names]
        fastest = min((seconds for seconds, _ in theirs if seconds), default=None)
        for title, seconds, note in ours:
            yield line(
                title,
                *(_speed(len(trees), *result) for result in [(seconds, note), *theirs]),
                f"**{fastest / seconds:.2f}**" if seconds and fastest else "",
                _speed(len(trees), least, ""),
                f"{least / seconds:.0%}" if seconds else "",
            )
        results = zip(["workbench", *titles], [ours[0][1:], *theirs], strict=True)
        if said := [f"{title}: {note}" for title, (seconds, note) in results if seconds and note]:
            notes.append(f"- {row}. {'; '.join(said)}")
    measured = ", ".join(f"{name} {rate / 1e9:,.0f}" for name, rate in rates.items())
    yield f"\n{floor.METHOD} in this run ({measured} GFLOP/s)."
    yield "\nThe best settings. Losses are the last epoch's, each from the library's own start.\n"
    yield from notes


def fusion(options):
    """Fused kernels against plain torch ones"""
    yield f"Seconds an epoch at {options.size}. Each gain should be within 20% of the stock cell's."
    yield header("cell", "torch", "fused", "gain", "of the stock cell's")
    gains = []
    for cell in CELLS:
        plain, fused = (
            fresh("ours.training", options.size, options, cell, kernels)[0]
            for kernels in ("torch", "fused")
        )
        gains.append(plain / fused)
        share = gains[-1] / gains[0]
        yield line(cell, f"{plain:.3f}", f"{fused:.3f}", f"{gains[-1]:.2f}", f"{share:.0%}")


def first_point(options):
    """Seconds from wb.train to the first point"""
    yield f"A new process each, at {options.size}. The targets are 5 s cold and 1 s warm."
    yield header("cell", "cold cache", "warm cache", "wb.Model, beforehand")
    for cell in CELLS[::2]:
        with TemporaryDirectory() as cache:
            (_, cold), (building, warm) = (
                fresh("ours.first_point", options.size, options, cell, WORKBENCH_CACHE=cache)
                for _ in range(2)
            )
        yield line(cell, f"{cold:.2f}", f"{warm:.2f}", f"{building:.2f}")


def busy(options):
    """Beside one busy process"""
    yield "Seconds of the median epoch. On two cores, the slowdown should be at most 2.5."
    yield header("row", "alone", "beside it", "slowdown", "torch's thread settings")
    alone, beside, kept = fresh("ours.beside_busy_process", options.size, options)
    figures = f"{alone:.3f}", f"{beside:.3f}", f"{beside / alone:.2f}"
    yield line(str(options.size), *figures, "unchanged" if kept else "**changed**")


def scaling(options):
    """Time and memory as the data grows"""
    row = ROWS[0]
    yield f"One epoch at {row}, with times in µs a node. Ten times EWT should take under 2,000 MB."
    yield "Memory is the process's peak; growth is from before the data was read."
    yield header("data", "nodes", "encode", "train", "predict", "peak MB", "growth, bytes a node")
    cases = [(f"{copies} × EWT", "ewt", copies) for copies in (1, 10)]
    cases += [(f"4 chains of depth {depth:,}", "chains", depth) for depth in (1_000, 10_000)]
    for title, source, size in cases:
        nodes, seconds, before, peak = fresh("ours.scaling", row, options, source, size)
        times = (f"{1e6 * each / nodes:.2f}" for each in seconds)
        memory = f"{peak / 1e6:,.0f}", f"{(peak - before) / nodes:,.0f}"
        yield line(title, f"{nodes:,}", *times, *memory)


SECTIONS = {
    "peers": against_peers,
    "fusion": fusion,
    "first-point": first_point,
    "busy": busy,
    "scaling": scaling,
}
