"""Stacks of small symmetric matrices, which both factorisations sum over a sparse matrix."""

import math
from collections.abc import Iterator

import numpy as np

from warmstart.arrays import Floats

ROWS_AT_ONCE, RATINGS_AT_ONCE = 2000, 500_000


def blocks(rows: int, ratings: int = 1) -> Iterator[slice]:
    """Slices of the rows, so that working arrays are never held for all rows or all ratings."""
    size = min(ROWS_AT_ONCE, math.ceil(rows * RATINGS_AT_ONCE / ratings)) or 1
    return (slice(start, start + size) for start in range(0, rows, size))


def outer(vectors: Floats) -> Floats:
    """[rows, k, k], from [rows, k]."""
    return vectors[:, :, None] * vectors[:, None, :]


def times(matrices: Floats, vectors: Floats) -> Floats:
    """Each row's matrix times its vector."""
    return (matrices @ vectors[:, :, None])[:, :, 0]


def pack(symmetric: Floats) -> Floats:
    """[rows, k, k] as its upper triangles, which halves the work of summing them.

    >>> pack(np.array([[[1, 2], [2, 3]]]))
    array([[1, 2, 3]])
    """
    rows, size, _ = symmetric.shape
    upper = np.flatnonzero(np.tri(size).T)
    return symmetric.reshape(rows, size * size).take(upper, axis=1)


def unpack(packed: Floats) -> Floats:
    size = math.isqrt(2 * packed.shape[1])
    row, column = np.triu_indices(size)
    place = np.empty((size, size), dtype=np.intp)
    place[row, column] = place[column, row] = np.arange(len(row))
    return packed.take(place, axis=1)
