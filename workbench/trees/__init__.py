"""Trees and treebanks: reading, writing, labelling and converting them."""

from .errors import ReadError
from .pair import Pair
from .pairs import Pairs
from .reading import read, read_text
from .tree import Tree
from .treebank import Treebank

__all__ = ["Pair", "Pairs", "ReadError", "Tree", "Treebank", "read", "read_text"]
