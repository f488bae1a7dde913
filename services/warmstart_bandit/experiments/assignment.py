"""Which policy a user gets.

A hash of experiment and user is a point on a line, and each policy owns slices of that line.
When weights change, only the excess changes hands, so no more users move than must.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from typing import TypeAlias

from xxhash import xxh3_64_intdigest

LINE = 2**32

Slices: TypeAlias = tuple[tuple[int, str], ...]
"""Where each slice ends, and its policy, in order."""


def assign(slices: Slices, experiment: str, user: str) -> str:
    point = xxh3_64_intdigest(f"{len(experiment)}:{experiment}{user}".encode()) >> 32
    return slices[bisect_right(slices, (point + 1,))][1]


def divide(slices: Slices, weights: Mapping[str, float]) -> Slices:
    """Slices in proportion to `weights`, as near to the present ones as can be.

    >>> divide((), {"b": 1, "a": 3})
    ((3221225472, 'a'), (4294967296, 'b'))
    """
    due = _quotas(weights)
    pieces: list[tuple[int, str | None]] = []
    start = 0
    for end, owner in slices:
        kept = min(end - start, due[owner])
        due[owner] -= kept
        pieces += (kept, owner), (end - start - kept, None)
        start = end

    given: list[tuple[int, str]] = []
    for size, keeper in pieces or [(LINE, None)]:
        if keeper is not None:
            given.append((size, keeper))
            continue
        for policy in due:
            taken = min(size, due[policy])
            given.append((taken, policy))
            due[policy] -= taken
            size -= taken

    runs = groupby((piece for piece in given if piece[0]), key=lambda piece: piece[1])
    sizes, owners = zip(
        *((sum(size for size, _ in run), owner) for owner, run in runs), strict=True
    )
    return tuple(zip(accumulate(sizes), owners, strict=True))


def _quotas(weights: Mapping[str, float]) -> Counter[str]:
    names = sorted(weights)
    running = list(accumulate((Fraction(weights[name]) for name in names), initial=Fraction()))
    marks = (round(LINE * total / running[-1]) for total in running)
    return Counter({n: high - low for n, (low, high) in zip(names, pairwise(marks), strict=True)})
