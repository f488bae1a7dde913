"""Rules that label the users of a group with the strategy that suits them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.neighbours import Neighbours
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting.trees import UNLABELLED

SIGMA = 0.8


@dataclass(frozen=True)
class Trial:
    """A group's members, and the list that each strategy would give them next."""

    corpus: Corpus
    neighbours: Neighbours
    members: Ints
    asked: Ints
    lists: Sequence[Ints]


LabelRule = Callable[[Trial, np.random.Generator], Ints]


def list_precision(trial: Trial) -> Floats:
    """[members, strategies]: |R ∩ T| / |R|, where R is the list and T is what the user likes."""
    likes = trial.corpus.liked[trial.members]
    return np.column_stack([likes[:, r].sum(axis=1) / max(len(r), 1) for r in trial.lists])


def above_sigma(precision: Floats, rng: np.random.Generator) -> Ints:
    """The paper's rule: try one strategy at random, and keep it if its precision exceeds σ."""
    users, strategies = precision.shape
    tried = rng.integers(strategies, size=users)
    return np.where(precision[np.arange(users), tried] > SIGMA, tried, UNLABELLED)


def most_suited(merit: Floats, rng: np.random.Generator) -> Ints:
    """The strategy under which each user stands highest in the group, by z-score.

    Raw merit would give nearly everybody the same label. Ties fall at random.
    """
    standing = (merit - merit.mean(axis=0)) / (merit.std(axis=0) + 1e-9)
    labels: Ints = (standing + 1e-6 * rng.random(merit.shape)).argmax(axis=1)
    return labels
