"""Score the tokeniser on the `# text` of treebanks, against their own words.

python tests/benchmarks/tokenising.py ewt gum      # their dev sets
"""

import sys
from itertools import accumulate, pairwise

import workbench as wb
from workbench.trees.words import tokenise


def spans(words):
    return set(pairwise(accumulate((len("".join(word.split())) for word in words), initial=0)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        pairs = [(spans(tree.words), spans(tokenise(tree.text))) for tree in wb.dataset(name).dev]
        right = sum(len(gold & found) for gold, found in pairs)
        total = sum(len(gold) + len(found) for gold, found in pairs)
        whole = sum(gold == found for gold, found in pairs) / len(pairs)
        print(f"{name}: token F1 {200 * right / total:.2f}, {whole:.1%} of sentences wholly right")
