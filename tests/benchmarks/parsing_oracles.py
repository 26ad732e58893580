"""Check that each oracle rebuilds every dependency tree under a folder that it should.

python -m tests.benchmarks.parsing_oracles $WORKBENCH_DATA
"""

import sys
from collections import Counter
from pathlib import Path

import workbench as wb
from tests.transitions.samples import rebuilt
from workbench.trees.shape import is_projective

SYSTEMS = [wb.ArcStandard(), wb.ArcHybrid(), wb.Swap(), wb.Swap(lazy=True)]


def treebanks(folder):
    for path in sorted(folder.rglob("*.conll*")):
        yield path, wb.read(path)
    for path in sorted(folder.rglob("a.parents")):
        pairs = wb.read(path.parent)
        yield path.parent, pairs.a + pairs.b


def failures(system, trees):
    found, start, wrong = rebuilt(system, trees), 0, 0
    for tree in trees:
        words = slice(start, start := start + len(tree))
        wrong += (found["heads"][words], found["relation"][words]) != (tree.heads, tree.relations)
    return wrong


def main(folder):
    tried, failed = Counter(), Counter()
    for path, trees in treebanks(folder):
        rooted = trees.filter(lambda tree: tree.heads.count(0) == 1)
        projective = rooted.filter(lambda tree: is_projective(tree.heads))
        print(
            f"{path.relative_to(folder)}: {len(trees):,} trees, {len(trees) - len(rooted)} with "
            f"several roots, {1 - len(projective) / len(rooted):.1%} non-projective"
        )
        for system in SYSTEMS:
            buildable = projective if system.projective else rooted
            tried[system.name] += len(buildable)
            failed[system.name] += failures(system, buildable)
    for name, count in tried.items():
        print(f"{name}: rebuilt {count - failed[name]:,} of {count:,}")
    return bool(failed.total())


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
