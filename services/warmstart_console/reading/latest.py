"""Which rating stands when a user has rated an item more than once."""

import numpy as np

from warmstart.arrays import Flags, Floats, Ints


def latest_in_time_order(user: Ints, item: Ints, time: Floats | None, kept: Flags) -> Ints:
    """The kept lines that no later one replaces. Unknown times come first; ties keep their order.

    >>> user, item, time = np.array([[0, 0, 1], [5, 5, 5], [30, 10, 20]])
    >>> latest_in_time_order(user, item, time, kept=np.ones(3, bool)).tolist()
    [2, 0]
    """
    contested = _repeated(_pairs(user, item)) & kept
    order = np.arange(len(kept)) if time is None else _in_time_order(time)
    lines = order[contested[order]][::-1]
    _, latest = np.unique(_pairs(user[lines], item[lines]), return_index=True)
    standing = kept & ~contested
    standing[lines[latest]] = True
    return order[standing[order]]


def _pairs(user: Ints, item: Ints) -> Ints:
    pair = user.astype(np.int64)
    pair <<= 32
    pair += item
    return pair


def _repeated(pair: Ints) -> Flags:
    ordered = np.sort(pair)
    twice = np.append(ordered[1:][ordered[1:] == ordered[:-1]], np.iinfo(np.int64).max)
    del ordered
    return np.asarray(twice[np.searchsorted(twice, pair)] == pair)


def _in_time_order(time: Floats) -> Ints:
    """A stable argsort, done as a plain sort of (second, line), which is several times quicker."""
    key = (np.fmax(time, -1).clip(max=2**32 - 2) + 1).astype(np.uint64)
    key <<= 32
    key += np.arange(len(key), dtype=np.uint32)
    key.sort()
    order: Ints = key.astype(np.uint32)
    del key
    # That leaves only fractions of a second out of order, which a merge sort mends in one pass.
    return order[np.argsort(np.fmax(time[order], -1), kind="stable")]
