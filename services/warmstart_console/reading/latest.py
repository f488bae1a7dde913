"""Which rating stands when a user has rated an item more than once."""

import numpy as np

from warmstart.arrays import Flags, Floats, Ints


def latest_in_time_order(user: Ints, item: Ints, time: Floats | None, kept: Flags) -> Ints:
    """The kept lines that no later one replaces. Unknown times come first; ties keep their order.

    >>> user, item, time = np.array([[0, 0, 1], [5, 5, 5], [30, 10, 20]])
    >>> latest_in_time_order(user, item, time, kept=np.ones(3, bool))
    array([2, 0])
    """
    contested = _repeated(_pairs(user, item)) & kept
    order = np.arange(len(kept)) if time is None else np.argsort(np.fmax(time, -1), kind="stable")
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
    """Sorts `pair` in place, to spare a copy."""
    order = np.argsort(pair, kind="stable")
    pair.sort()
    same = np.flatnonzero(pair[1:] == pair[:-1])
    repeated = np.zeros(len(pair), np.bool_)
    repeated[order[same]] = repeated[order[same + 1]] = True
    return repeated
