"""Word vectors: read, write, download and train them, or take them from a pretrained encoder."""

from .official import download_vectors, vector_catalogue
from .reading import read_vectors
from .table import Vectors

__all__ = ["Vectors", "download_vectors", "read_vectors", "vector_catalogue"]
