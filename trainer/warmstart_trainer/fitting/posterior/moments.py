"""Sums of outer products over a sparse matrix, the costly step of both factorisations."""

import math

import numpy as np

from warmstart.arrays import Floats


def pack(symmetric: Floats) -> Floats:
    """[n, k, k] as [n, k(k+1)/2], which halves the work of summing them."""
    rows, columns = np.triu_indices(symmetric.shape[-1])
    return symmetric.reshape(len(symmetric), symmetric.shape[-1] ** 2).take(
        rows * symmetric.shape[-1] + columns, axis=1
    )


def unpack(packed: Floats) -> Floats:
    size = math.isqrt(2 * packed.shape[-1])
    rows, columns = np.triu_indices(size)
    place = np.empty((size, size), dtype=np.intp)
    place[rows, columns] = place[columns, rows] = np.arange(len(rows))
    return packed.take(place, axis=1)


def outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
