"""The genetic search over stage lengths (k1, k2, k3), each a gene of five bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import product
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from warmstart.arrays import Ints

Stages: TypeAlias = tuple[int, ...]

GENES, BITS = 3, 5
QUESTIONS, SHORTEST = 30, 4
CROSSOVER, MUTATION = 0.1, 0.05
"""The chance for each child, and for each bit."""

VALID: tuple[Stages, ...] = tuple(
    stages for stages in product(range(SHORTEST, 2**BITS), repeat=GENES) if sum(stages) == QUESTIONS
)
_PLACES = 2 ** np.arange(BITS)[::-1]


class Generation(NamedTuple):
    fittest: Stages
    best: float
    mean: float


def evolve(
    error: Callable[[Stages], float],
    rng: np.random.Generator,
    *,
    size: int,
    generations: int,
    repair: bool,
) -> list[Generation]:
    """The first generation and each that follows. `error` is called once for any one triple.

    The fittest always survives, and each other parent wins a tournament of two. Nearly every
    flipped bit breaks the sum: such a child is repaired, or else dropped so that its parent stays.

    >>> def distance(stages):
    ...     return abs(stages[0] - 4) + abs(stages[1] - 10)
    >>> history = evolve(distance, np.random.default_rng(0), size=20, generations=20, repair=True)
    >>> history[-1].fittest
    (4, 10, 16)
    """
    error = cache(error)

    def winner(population: list[Stages]) -> Stages:
        return min(population[rng.integers(size)], population[rng.integers(size)], key=error)

    def child(parent: Stages, mate: Stages) -> Stages:
        genes = breed(parent, mate, rng)
        return repaired(genes, rng) if repair else genes if genes in VALID else parent

    def summary(population: list[Stages]) -> Generation:
        fittest = min(population, key=error)
        return Generation(fittest, error(fittest), fmean(map(error, population)))

    population = [VALID[at] for at in rng.choice(len(VALID), size, replace=False)]
    history = [summary(population)]
    for _ in range(generations):
        children = [child(winner(population), winner(population)) for _ in range(size - 1)]
        population = [history[-1].fittest, *children]
        history.append(summary(population))
    return history


def breed(parent: Stages, mate: Stages, rng: np.random.Generator) -> Stages:
    """One-point crossover of the bits, and then mutation. The child may break the constraints."""
    bits = _bits(parent)
    if rng.random() < CROSSOVER:
        cut = rng.integers(1, len(bits))
        bits[cut:] = _bits(mate)[cut:]
    bits ^= rng.random(len(bits)) < MUTATION
    return tuple((bits.reshape(GENES, BITS) @ _PLACES).tolist())


def repaired(genes: Stages, rng: np.random.Generator) -> Stages:
    """One of the valid triples that the fewest added and removed questions lead to."""
    distance = np.abs(np.subtract(VALID, genes)).sum(axis=1)
    return VALID[rng.choice(np.flatnonzero(distance == distance.min()))]


def _bits(stages: Stages) -> Ints:
    return np.ravel(np.array(stages)[:, None] // _PLACES % 2)
